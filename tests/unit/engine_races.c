/* Orders of events that real processes produce only now and then. Tests are letters, and a class is a run of
 * them. Each call returns what the engine did, in a few words. */
#include "daemon/engine/engine.h"
#include "daemon/engine/groups.h"
#include "tests/test.h"

static struct suite suite;
static struct settings settings;
static struct engine *engine;
static struct buffer said;
static int64_t now_ms;
static unsigned room; /* at the start, if it is less than the lanes */

static void clean_up(void)
{
    engine_drop(&engine);
    suite_drop(&suite);
    buffer_drop(&said);
    free(settings.rules.items);
    free(settings.resources.items);
}

__attribute__((constructor)) static void set_up(void)
{
    test_fixture(NULL, clean_up);
}

static void say(const char *word, struct id_list tests)
{
    buffer_printf(&said, "%s%s%s", said.length ? "; " : "", word, tests.count ? " " : "");
    for (size_t i = 0; i < tests.count; i++)
        buffer_printf(&said, "%c", 'a' + tests.items[i] % 26);
}

static void say_event(const struct run_event *event)
{
    if (event->type == EVENT_TESTS_SETTLED) {
        say(verdict_names[event->verdict], event->tests);
    } else if (event->type == EVENT_CRASH_RESOLVED) {
        say(crash_cause_names[event->crash_cause], event->tests);
        buffer_printf(&said, "%s", event->tolerated ? " and tolerated" : "");
    } else if (event->type >= EVENT_RESULTS_VOIDED || event->type == EVENT_NOTICE) {
        say(event_type_name(event->type), event->tests);
    }
}

static const char *tell(struct fact fact)
{
    static const char *const verbs[] = { "start", "stop", "restart" };
    buffer_clear(&said);
    const struct step *step = engine_step(engine, &fact, now_ms);
    VEC_EACH (event, &step->events)
        say_event(event);
    VEC_EACH (order, &step->orders) {
        say(order->stalled ? "dump" : verbs[order->type], order->tests);
        buffer_printf(&said, " @%d", order->lane);
    }
    if (step->done)
        say("done", (struct id_list){ 0 });
    return buffer_text(&said);
}

static struct test *test_named(char letter)
{
    return &suite.tests.items[letter - 'a'];
}

/* "ab c" is two classes. */
static void given(const char *classes)
{
    char class_name[] = "A";
    for (const char *at = classes; *at; at++) {
        if (*at == ' ')
            class_name[0]++;
        else
            suite_name_test(&suite, suite_add(&suite, NULL), class_name, (char[]){ *at, 0 });
    }
    VEC_EACH (test, &suite.tests)
        test->expected_ms = 10;
    settings = (struct settings){ .retry_budget = 25, .stall_after_ms = 1000, .max_stall_kills = 3 };
}

static const char *begin(unsigned lanes)
{
    AUTO_FREE uint32_t *ids = xcalloc(suite.tests.count, sizeof *ids);
    for (uint32_t id = 0; id < suite.tests.count; id++)
        ids[id] = id;
    groups_assign(&suite, &settings);
    engine = engine_new(&(struct engine_setup){ &suite, &settings, lanes, 100, -1 });
    engine_add_pass(engine, &(struct pass_spec){ .tests = { ids, suite.tests.count }, .retries = true });
    return tell((struct fact){ .type = room ? FACT_ROOM : FACT_TICK, .room = room });
}

static void starts(int lane, char test)
{
    tell((struct fact){ .type = FACT_HOST_RUNNING, .lane = lane });
    tell((struct fact){ .type = FACT_TEST_STARTED, .lane = lane, .test = (uint32_t)(test - 'a') });
}

static const char *reports(int lane, char test, enum outcome outcome)
{
    return tell((struct fact){
        .type = FACT_TEST_FINISHED, .lane = lane, .test = (uint32_t)(test - 'a'), .outcome = outcome });
}

static const char *ends(int lane, enum batch_ending ending)
{
    return tell((struct fact){ .type = FACT_HOST_ENDED, .lane = lane, .ending = ending });
}

static const char *passes_all(int lane, const char *tests)
{
    for (; *tests; tests++)
        reports(lane, *tests, OUTCOME_PASSED);
    return ends(lane, BATCH_FINISHED);
}

static const char *at(int64_t ms)
{
    now_ms = ms;
    return tell((struct fact){ .type = FACT_TICK });
}

#define CANCEL ((struct fact){ .type = FACT_STOP, .stop = STOP_CANCELLED })

TEST(a_retry_waits_for_its_group_and_then_for_its_delay)
{
    given("ab c");
    settings.retries = 1;
    VEC_PUSH(&settings.rules, (struct rule){ .delay_ms = 50 });
    ck_assert_str_eq(begin(2), "start ab @0; start c @1");
    ck_assert_str_eq(reports(0, 'a', OUTCOME_FAILED), "retry_scheduled");
    ck_assert_str_eq(passes_all(1, "c"), "passed c");
    ck_assert_str_eq(passes_all(0, "b"), "passed b");
    ck_assert_str_eq(at(49), "");
    ck_assert_str_eq(at(50), "start a @0");
    ck_assert_str_eq(passes_all(0, "a"), "flaky a; done");
}

TEST(a_result_that_arrives_during_the_dump_stands)
{
    given("ab");
    settings.on_stall = ON_STALL_KILL;
    begin(1);
    starts(0, 'a');
    ck_assert_str_eq(at(999), "");
    ck_assert_str_eq(at(1000), "stall; stall_killed; dump @0");
    reports(0, 'a', OUTCOME_FAILED);
    ck_assert_str_eq(ends(0, BATCH_STOPPED), "failed a; start b @0");
}

TEST(a_host_that_the_dump_kills_has_not_crashed)
{
    given("ab");
    settings.on_stall = ON_STALL_KILL;
    begin(1);
    starts(0, 'a');
    at(1000);
    ck_assert_str_eq(ends(0, BATCH_DIED), "start b @0");
    ck_assert_str_eq(passes_all(0, "b"), "passed b; start a @0");
    ck_assert_str_eq(passes_all(0, "a"), "passed a; done");
}

TEST(an_abort_lets_the_dump_run_and_a_cancel_does_not)
{
    given("ab");
    settings.on_stall = ON_STALL_ABORT;
    begin(1);
    starts(0, 'a');
    ck_assert_str_eq(at(1000), "stall; stall_killed; run_stopping; indeterminate a; not-run b; dump @0");
    ck_assert_str_eq(tell(CANCEL), "stop @0");
    ck_assert_str_eq(reports(0, 'a', OUTCOME_PASSED), "");
    ck_assert_str_eq(ends(0, BATCH_STOPPED), "done");
}

TEST(a_cancel_during_a_hunt_leaves_the_crash_unresolved)
{
    given("a b");
    settings.retries = 1;
    begin(1);
    starts(0, 'a');
    ck_assert_str_eq(ends(0, BATCH_DIED), "crash; start a @0");
    ck_assert_str_eq(passes_all(0, "a"), "start b @0");
    ck_assert_str_eq(tell(CANCEL), "run_stopping; indeterminate a; not-run b; stop @0");
    ck_assert_str_eq(ends(0, BATCH_FINISHED), "done");
}

TEST(a_crash_that_vanishes_needs_the_budget)
{
    given("ab");
    settings.retries = 1;
    settings.retry_budget = 0;
    begin(1);
    starts(0, 'a');
    ends(0, BATCH_DIED);
    ck_assert_str_eq(passes_all(0, "ab"), "vanished; passed b; indeterminate a; done");
}

TEST(pinning_one_test_does_not_excuse_a_crash_that_fits_none)
{
    given("a bc");
    test_named('a')->quarantined = true;
    begin(1);
    starts(0, 'a');
    ck_assert_str_eq(ends(0, BATCH_DIED), "crash; start a @0");
    ck_assert_str_eq(ends(0, BATCH_DIED), "crash; start bc @0");
    ck_assert_str_eq(ends(0, BATCH_DIED), "crash; start b @0");
    ck_assert_str_eq(passes_all(0, "b"), "passed b; start c @0");
    ck_assert_str_eq(passes_all(0, "c"), "unexplained; passed c; indeterminate a; done");
}

TEST(launches_are_bounded_when_every_host_dies)
{
    char many[1001] = { 0 };
    given(memset(many, 'a', sizeof many - 1));
    begin(1);
    int deaths = 1;
    for (; !strstr(ends(0, BATCH_DIED), "done"); deaths++)
        assert_lacks(buffer_text(&said), "passed");
    assert_has(buffer_text(&said), "unexplained");
    ck_assert_int_le(deaths, 200);
}

TEST(failures_from_before_a_restart_ask_for_no_other)
{
    given("ab cd");
    settings.retries = 1;
    VEC_PUSH(&settings.resources, (struct resource_spec){ .name = "broker" });
    VEC_PUSH(&settings.rules, (struct rule){ .restart = 1 });
    begin(2);
    ck_assert_str_eq(reports(0, 'a', OUTCOME_FAILED), "retry_scheduled; stop @0; stop @1");
    ck_assert_str_eq(ends(0, BATCH_STOPPED), "");
    ck_assert_str_eq(reports(1, 'c', OUTCOME_FAILED), "retry_scheduled");
    ck_assert_str_eq(ends(1, BATCH_STOPPED), "restart @-1");
    ck_assert_str_eq(tell((struct fact){ .type = FACT_RESOURCE_DOWN, .lane = NO_LANE }), "");
    ck_assert_str_eq(tell((struct fact){ .type = FACT_RESTARTED, .lane = NO_LANE }),
                     "start a @0; start c @1");
}

TEST(a_lanes_own_resource_stops_only_that_lane)
{
    given("ab c");
    VEC_PUSH(&settings.resources, (struct resource_spec){ .name = "cache", .per_lane = true });
    begin(2);
    ck_assert_str_eq(tell((struct fact){ .type = FACT_RESOURCE_DOWN, .lane = 0 }), "stop @0");
    ck_assert_str_eq(ends(0, BATCH_STOPPED), "restart @0");
    ck_assert_str_eq(passes_all(1, "c"), "passed c; start ab @1");
}

TEST(a_late_failure_after_restart_host_voids_the_pass_before_it)
{
    given("abc");
    VEC_PUSH(&settings.rules, (struct rule){ .action = RULE_FAIL, .restart_host = true });
    begin(1);
    reports(0, 'a', OUTCOME_PASSED);
    ck_assert_str_eq(reports(0, 'b', OUTCOME_FAILED), "stop @0");
    reports(0, 'c', OUTCOME_FAILED);
    reports(0, 'a', OUTCOME_ERROR);
    ck_assert_str_eq(ends(0, BATCH_FINISHED), "failed b; start ac @0");
}

TEST(hosts_wait_for_memory_and_say_so_once)
{
    given("a b c");
    VEC_EACH (test, &suite.tests)
        test->isolated = true;
    begin(2);
    ck_assert_str_eq(tell((struct fact){ .type = FACT_ROOM, .room = 1 }), "");
    ck_assert_str_eq(passes_all(0, "a"), "passed a; notice");
    ck_assert_str_eq(passes_all(1, "b"), "passed b; start c @0");
}

TEST(hosts_that_are_never_planned_for_lack_of_memory_are_told_of_too)
{
    given("a b c d");
    room = 2;
    ck_assert_str_eq(begin(4), "notice; start ac @0; start bd @1");
}

TEST(a_lack_of_memory_pins_a_test_only_with_the_other_lanes_idle)
{
    const struct fact killed = { .type = FACT_HOST_ENDED, .ending = BATCH_DIED, .out_of_memory = true };
    given("a b");
    begin(2);
    ck_assert_str_eq(tell(killed), "crash");
    ck_assert_str_eq(passes_all(1, "b"), "passed b; start a @0");
    ck_assert_str_eq(tell(killed), "crash; pinned; indeterminate a; done");
}

TEST(a_serial_collection_needs_idle_lanes_only_where_there_are_others)
{
    given("a b c");
    test_named('a')->not_parallel = true;
    ck_assert_str_eq(begin(1), "start abc @0");
    engine_drop(&engine);
    ck_assert_str_eq(begin(3), "start b @0; start c @1");
    ck_assert_str_eq(passes_all(0, "b"), "passed b");
    ck_assert_str_eq(passes_all(1, "c"), "passed c; start a @0");
}

TEST(a_group_that_failed_last_time_is_asked_for_first)
{
    given("ab c");
    test_named('c')->failed_last = true;
    ck_assert_str_eq(begin(1), "start cab @0");
}
