/* Drives the plan and its engine with made-up suites, whose tests pass or fail by what ran before them. */
#include "daemon/engine/groups.h"
#include "daemon/plan/plan.h"
#include "proto/clock.h"
#include "proto/text.h"
#include "tests/test.h"

enum { MOST_CLASSES = 256, LANES = 4, NEVER = -1 };

struct host {
    bool live, stopped, serial, crowded;
    id_vec tests;
    size_t next;
    bool ran[MOST_CLASSES];
};

/* Test T of class C is "C<C>.t<T>". OUTCOME_CRASHED ends the host. */
typedef enum outcome behaviour(const struct host *host, unsigned class, unsigned test);

static struct world {
    struct suite suite;
    struct settings settings;
    struct request request;
    struct plan_setup setup;
    struct plan *plan;
    behaviour *behave;
    unsigned per_class;
    bool (*reverses)(const struct host *host);
    bool interleaves; /* unless serial, a host runs every class's first test, then every second */
    int stop_after_hosts;

    struct host hosts[LANES];
    int64_t now_ms, wake_ms;
    bool done;
    int launches, stale_launches, passes[N_PASS_KINDS], open_passes, most_open, most_live;
    VEC(struct run_event) told;
    struct arena arena;
} world;

static void forget(void)
{
    plan_drop(&world.plan);
    suite_drop(&world.suite);
    arena_drop(&world.arena);
    for (size_t lane = 0; lane < LANES; lane++)
        free(world.hosts[lane].tests.items);
    free(world.told.items);
    free(world.request.flags.items);
    free(world.request.host_arguments.items);
    free(world.settings.flag_filters.items);
}

static void make(unsigned classes, unsigned per_class, behaviour *behave)
{
    forget();
    world = (struct world){
        .settings = settings_default(), .behave = behave, .per_class = per_class, .stop_after_hosts = NEVER
    };
    for (unsigned id = 0; id < classes * per_class; id++) {
        struct test *test = suite_add(&world.suite, NULL);
        const char *class = arena_printf(&world.arena, "C%u", id / per_class);
        suite_name_test(&world.suite, test, class,
                        arena_printf(&world.arena, "%s.t%u", class, id % per_class));
    }
    world.setup = (struct plan_setup){ .engine = { &world.suite, &world.settings, LANES, -1, -1 },
                                       .sweep = true,
                                       .target = "suite",
                                       .request = &world.request };
}

static void note(struct run_event event)
{
    world.open_passes += (event.type == EVENT_PASS_STARTED) - (event.type == EVENT_PASS_FINISHED);
    world.most_open = world.open_passes > world.most_open ? world.open_passes : world.most_open;
    if (event.type == EVENT_PASS_STARTED)
        world.passes[event.pass_kind]++;
    if (event.type != EVENT_FINDING && event.type != EVENT_NOTICE && event.type != EVENT_RUN_STOPPING &&
        event.type != EVENT_RETRY_SCHEDULED)
        return;
    event.reason = arena_strdup(&world.arena, event.reason);
    event.command = arena_strdup(&world.arena, event.command);
    event.message = arena_strdup(&world.arena, event.message);
    VEC_PUSH(&world.told, event);
}

static int compare_in_host(const void *a, const void *b, void *user)
{
    const struct host *host = user;
    int left = (int)*(const uint32_t *)a, right = (int)*(const uint32_t *)b, per_class = (int)world.per_class;
    if (world.interleaves && !host->serial && left % per_class != right % per_class)
        return left % per_class - right % per_class;
    return world.reverses && world.reverses(host) ? right - left : left - right;
}

static void launch(const struct order *order)
{
    struct host *host = &world.hosts[order->lane];
    ck_assert(!host->live);
    free(host->tests.items);
    *host = (struct host){ .live = true, .serial = order->serial };
    for (size_t i = 0; i < order->tests.count; i++)
        VEC_PUSH(&host->tests, order->tests.items[i]);
    qsort_r(must_have(host->tests.items), host->tests.count, sizeof(uint32_t), compare_in_host, host);
    world.launches++;
    world.stale_launches += !order->fresh_lane;
    int live = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        live += world.hosts[lane].live;
    for (size_t lane = 0; lane < LANES; lane++)
        world.hosts[lane].crowded |= live > 1;
    world.most_live = live > world.most_live ? live : world.most_live;
}

static void tell(struct fact fact)
{
    const struct step *step = plan_step(world.plan, &fact, world.now_ms);
    VEC_EACH (event, &step->events)
        note(*event);
    VEC_EACH (order, &step->orders)
        if (order->type == ORDER_START_HOST)
            launch(order);
        else
            world.hosts[order->lane].stopped = true;
    world.wake_ms = step->wake_ms;
    world.done = step->done;
}

static void end_host(int lane, enum batch_ending ending)
{
    if (ending == BATCH_FINISHED)
        tell((struct fact){ .type = FACT_HOST_ANSWERED, .lane = lane });
    world.hosts[lane].live = false;
    tell((struct fact){ .type = FACT_HOST_ENDED, .lane = lane, .ending = ending, .output = "" });
}

static void work(int lane)
{
    struct host *host = &world.hosts[lane];
    if (host->stopped || host->next == host->tests.count) {
        end_host(lane, host->stopped ? BATCH_STOPPED : BATCH_FINISHED);
        return;
    }
    if (host->next == 0)
        tell((struct fact){ .type = FACT_HOST_RUNNING, .lane = lane });
    uint32_t test = host->tests.items[host->next++];
    tell((struct fact){ .type = FACT_TEST_STARTED, .lane = lane, .test = test });
    enum outcome outcome = world.behave(host, test / world.per_class, test % world.per_class);
    host->ran[test / world.per_class] = true;
    if (outcome == OUTCOME_CRASHED)
        end_host(lane, BATCH_DIED);
    else
        tell((struct fact){ .type = FACT_TEST_FINISHED, .lane = lane, .test = test, .outcome = outcome });
}

/* Every test takes a millisecond, and so does the end of a host. */
static void play(void)
{
    groups_assign(&world.suite, &world.settings);
    world.plan = plan_new(&world.setup);
    while (!world.done) {
        while (world.wake_ms <= world.now_ms && !world.done)
            tell((struct fact){ .type = FACT_TICK });
        if (world.stop_after_hosts != NEVER && world.launches >= world.stop_after_hosts) {
            world.stop_after_hosts = NEVER;
            tell((struct fact){ .type = FACT_STOP, .stop = STOP_CANCELLED, .reason = "enough" });
        }
        if (++world.now_ms > 100000)
            ck_abort_msg("the plan does not end");
        for (int lane = 0; lane < LANES; lane++)
            if (world.hosts[lane].live)
                work(lane);
    }
}

static int count_told(enum event_type type)
{
    int count = 0;
    VEC_EACH (event, &world.told)
        count += event->type == type;
    return count;
}

static const struct run_event *told(enum event_type type, const char *name)
{
    VEC_EACH (event, &world.told)
        if (event->type == type && text_equal(event->name, name))
            return event;
    ck_abort_msg("no %s for %s", event_type_name(type), name ? name : "the run");
    abort();
}

static const struct run_event *assert_finding(const char *name, enum finding_kind kind, const char *cause)
{
    const struct run_event *finding = told(EVENT_FINDING, name);
    ck_assert_msg(finding->finding == kind, "%s: %s", finding_kind_names[finding->finding], finding->reason);
    ck_assert_pstr_eq(finding->cause, cause);
    return finding;
}

static enum outcome fails_if(bool condition)
{
    return condition ? OUTCOME_FAILED : OUTCOME_PASSED;
}

/* Declares a behaviour, which need not use all that it is given. */
#define UNUSED __attribute__((unused))
#define BEHAVIOUR(name)                                                                                      \
    static enum outcome name(UNUSED const struct host *host, UNUSED unsigned class, UNUSED unsigned test)

static unsigned culprit, tries;

BEHAVIOUR(all_pass)
{
    return OUTCOME_PASSED;
}

TEST(a_clean_sweep_takes_the_serial_time_and_a_host_for_each_group)
{
    make(30, 10, all_pass);
    play();
    ck_assert_uint_eq(world.told.count, 0);
    ck_assert_int_eq(world.launches, 31);
    ck_assert_int_eq(world.stale_launches, 0);
    ck_assert_int_le(world.now_ms, 303);
    ck_assert_int_le(world.most_open, 2 * LANES);
}

BEHAVIOUR(last_is_broken)
{
    return fails_if(class == 63 && test == 1 && host->ran[culprit]);
}

BEHAVIOUR(last_is_needy)
{
    return fails_if(class == 63 && test == 1 && !host->ran[culprit]);
}

TEST_EACH(one_cause_among_64_classes_takes_at_most_16_more_hosts, 2)
{
    for (culprit = 0; culprit < 63; culprit++) {
        make(64, 2, _i ? last_is_needy : last_is_broken);
        play();
        const char *cause = arena_printf(&world.arena, "C%u", culprit);
        const struct run_event *finding =
            assert_finding("C63.t1", _i ? FINDING_ORDER_DEPENDENT : FINDING_INTERFERENCE_VICTIM, cause);
        ck_assert_str_eq(finding->command,
                         _i ? "bobcatctl run suite --filter ClassName=C63"
                            : arena_printf(&world.arena,
                                           "bobcatctl run suite --filter 'ClassName=%s|ClassName=C63'",
                                           cause));
        ck_assert_uint_eq(world.told.count, 1);
        ck_assert_int_le(world.launches, 65 + 16);
        ck_assert_int_eq(world.stale_launches, 0);
    }
}

/* The cause acts first and is reported last, as when two quick classes run side by side. */
BEHAVIOUR(second_needs_a_later_class)
{
    bool beside = false;
    VEC_EACH (other, &host->tests)
        beside |= *other == culprit;
    return fails_if(class == 1 && !beside);
}

TEST(a_cause_is_pinned_even_if_it_is_reported_after_its_effect)
{
    for (culprit = 2; culprit < 8; culprit++) {
        make(8, 1, second_needs_a_later_class);
        play();
        assert_finding("C1.t0", FINDING_ORDER_DEPENDENT, arena_printf(&world.arena, "C%u", culprit));
    }
}

BEHAVIOUR(two_classes_break_many)
{
    return fails_if(class >= 10 && host->ran[class % 2 ? 3 : 7]);
}

TEST(victims_of_one_cause_share_its_search)
{
    make(50, 2, two_classes_break_many);
    play();
    ck_assert_int_eq(count_told(EVENT_FINDING), 80);
    VEC_EACH (finding, &world.told)
        assert_finding(finding->name, FINDING_INTERFERENCE_VICTIM, finding->test / 2 % 2 ? "C3" : "C7");
    assert_has(told(EVENT_FINDING, "C49.t0")->command, "'ClassName=C3|ClassName=C49'");
    ck_assert_int_le(world.launches, 51 + 2 * 16);
}

BEHAVIOUR(red_and_contended)
{
    return fails_if(class == 1 || (class == 2 && host->crowded) ||
                    (class == 3 && host->crowded && host->ran[0]));
}

TEST(contention_and_plain_failures_are_not_blamed_on_order)
{
    make(20, 1, red_and_contended);
    play();
    ck_assert_str_eq(assert_finding("C1.t0", FINDING_FAILED_IN_BOTH, NULL)->command,
                     "bobcatctl run suite --filter ClassName=C1");
    assert_finding("C2.t0", FINDING_ENVIRONMENT_SENSITIVE, NULL);
    assert_finding("C3.t0", FINDING_ENVIRONMENT_SENSITIVE, NULL);
    ck_assert_int_eq(world.passes[PASS_BISECT], 0);
}

static uint64_t dice;

BEHAVIOUR(one_flakes)
{
    dice = dice * 6364136223846793005U + 1442695040888963407U;
    return fails_if(class == 12 && (dice >> 33) % 10 < culprit);
}

TEST(a_flake_at_any_rate_is_hardly_ever_blamed_on_order)
{
    int blamed = 0, flakes = 0;
    for (unsigned round = 0; round < 9000; round++) {
        culprit = 1 + round % 9;
        make(16, 1, one_flakes);
        play();
        VEC_EACH (finding, &world.told) {
            blamed += finding->finding == FINDING_ORDER_DEPENDENT ||
                      finding->finding == FINDING_INTERFERENCE_VICTIM;
            flakes += finding->finding == FINDING_ENVIRONMENT_SENSITIVE;
        }
    }
    ck_assert_int_le(blamed, 30);
    ck_assert_int_ge(flakes, 3000);
}

BEHAVIOUR(two_together_break_it)
{
    return fails_if(class == 63 && host->ran[1] && host->ran[culprit]);
}

TEST(two_causes_together_are_named_as_no_single_cause)
{
    for (culprit = 2; culprit < 63; culprit++) {
        make(64, 1, two_together_break_it);
        play();
        const struct run_event *finding = assert_finding("C63.t0", FINDING_INTERFERENCE_VICTIM, NULL);
        assert_has(finding->reason, arena_printf(&world.arena, "with C1 and C%u; no single cause", culprit));
        assert_has(finding->command,
                   arena_printf(&world.arena, "'ClassName=C1|ClassName=C%u|ClassName=C63'", culprit));
    }
}

static bool with_few(const struct host *host)
{
    return host->tests.count <= 2 * (size_t)world.per_class;
}

static bool with_half(const struct host *host)
{
    return host->tests.count == 32;
}

TEST(a_class_that_ran_later_is_not_cleared)
{
    culprit = 5;
    make(64, 2, last_is_broken);
    world.reverses = with_half;
    play();
    assert_finding("C63.t1", FINDING_INTERFERENCE_VICTIM, "C5");
}

TEST(an_order_that_cannot_be_had_again_is_said)
{
    culprit = 5;
    make(64, 2, last_is_broken);
    world.reverses = with_few;
    play();
    const struct run_event *finding = assert_finding("C63.t1", FINDING_INTERFERENCE_VICTIM, NULL);
    assert_has(finding->reason, "would not run");
    assert_has(finding->command, "ClassName=C5|");
}

TEST_EACH(classes_that_run_side_by_side_are_put_in_a_row_where_the_framework_can, 2)
{
    static const char *const serial[] = { "--parallel", "none" };
    culprit = 40;
    make(64, 2, last_is_broken);
    world.interleaves = true;
    world.setup.serial_arguments = (struct string_list){ serial, _i ? LENGTH(serial) : 0 };
    play();
    const struct run_event *finding = assert_finding("C63.t1", FINDING_INTERFERENCE_VICTIM, "C40");
    ck_assert(text_ends(finding->command, _i ? "C63' -- --parallel none" : "C63'"));
    ck_assert_int_le(world.launches, 65 + 16);
}

BEHAVIOUR(needs_its_sibling)
{
    return fails_if(class == 2 && test == 1 && !host->ran[2]);
}

TEST(each_test_finds_a_need_inside_a_class)
{
    make(4, 2, needs_its_sibling);
    play();
    ck_assert_uint_eq(world.told.count, 0);
    make(4, 2, needs_its_sibling);
    world.request.each = EACH_TEST;
    play();
    ck_assert_int_eq(world.passes[PASS_SOLO], 8);
    ck_assert_str_eq(assert_finding("C2.t1", FINDING_ORDER_DEPENDENT, "C2")->command,
                     "bobcatctl run suite --filter DisplayName=C2.t1");
}

BEHAVIOUR(a_crash_between_a_need_and_its_provider)
{
    return class == 1 ? OUTCOME_CRASHED : fails_if(class == 2 && !host->ran[0]);
}

TEST(a_crash_is_no_failure_and_hides_no_other_finding)
{
    make(4, 1, a_crash_between_a_need_and_its_provider);
    play();
    assert_finding("C2.t0", FINDING_ORDER_DEPENDENT, "C0");
    ck_assert_int_eq(count_told(EVENT_FINDING), 1);
    assert_has(told(EVENT_RUN_STOPPING, NULL)->reason, "1 test (C1.t0) unswept");
}

TEST(a_stop_at_any_point_keeps_what_is_confirmed_and_nothing_else)
{
    culprit = 5;
    for (int hosts = 1; hosts < 76; hosts++) {
        make(64, 2, last_is_broken);
        world.stop_after_hosts = hosts;
        play();
        ck_assert_int_eq(count_told(EVENT_FINDING), hosts > 66);
        if (hosts == 66)
            assert_has(told(EVENT_NOTICE, NULL)->message, "1 test (C63.t1) suspected");
        if (hosts > 66)
            assert_has(assert_finding("C63.t1", FINDING_INTERFERENCE_VICTIM, NULL)->reason, "cut short");
    }
}

TEST(the_command_keeps_what_matters_and_holds_no_environment_value)
{
    make(3, 2, red_and_contended);
    world.setup.target = "my suite's";
    world.setup.framework = "net8.0";
    world.settings.file = "/bobcat.json";
    world.settings.retries = 2;
    world.suite.tests.items[3].excluded = EXCLUDED_BY_FLAG_FILTER;
    const struct filter *filter;
    struct error err;
    ck_assert_int_eq(filter_parse(&world.arena, "Name!=t1", &filter, &err), 0);
    VEC_PUSH(&world.settings.flag_filters, filter);
    VEC_PUSH(&world.request.flags, (struct flag){ "out", "reports" });
    VEC_PUSH(&world.request.flags, (struct flag){ "env", "TOKEN=secret" });
    VEC_PUSH(&world.request.flags, (struct flag){ "no-build", "true" });
    VEC_PUSH(&world.request.flags, (struct flag){ "lane-setup", "make db$BOBCAT_LANE" });
    VEC_PUSH(&world.request.host_arguments, "--seed");
    play();
    ck_assert_str_eq(
        told(EVENT_FINDING, "C1.t0")->command,
        "bobcatctl run 'my suite'\\''s' --filter ClassName=C1 --filter 'Name!=t1' --retries 0 "
        "--framework net8.0 --env TOKEN=\"${TOKEN?}\" --no-build --lane-setup 'make db$BOBCAT_LANE' "
        "-- --seed");
}

BEHAVIOUR(fails_the_tenth_time)
{
    return fails_if(++tries == 10);
}

static void repeat(unsigned times, behaviour *behave)
{
    make(1, 1, behave);
    tries = 0;
    world.setup.sweep = false;
    world.settings.repeat = times;
    world.settings.retries = 2;
    play();
}

TEST(repeats_fill_the_lanes_without_retries)
{
    repeat(1000, fails_the_tenth_time);
    ck_assert_uint_eq(tries, 1000);
    ck_assert_int_eq(world.passes[PASS_REPEAT], 1000);
    ck_assert_int_eq(count_told(EVENT_RETRY_SCHEDULED), 0);
    ck_assert_int_eq(world.most_live, LANES);
    ck_assert_int_le(world.most_open, LANES);
    ck_assert_int_le(world.now_ms, 2 * 1000 / LANES + 2);
}

TEST(until_failure_starts_nothing_after_a_failure)
{
    repeat(REPEAT_UNTIL_FAILURE, fails_the_tenth_time);
    ck_assert_uint_ge(tries, 10);
    ck_assert_uint_lt(tries, 10 + LANES);
}

BEHAVIOUR(all_skip)
{
    return OUTCOME_SKIPPED;
}

TEST(until_failure_ends_when_nothing_can_fail)
{
    repeat(REPEAT_UNTIL_FAILURE, all_skip);
    ck_assert_int_le(world.launches, LANES);
}
