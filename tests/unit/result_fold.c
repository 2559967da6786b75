#include "daemon/result/timing.h"
#include "tests/test.h"
#include "tests/unit/harness_story.h"

static void begin(struct string_list names, enum pass_kind kind)
{
    story_begin((struct run_event){ 0 });
    story_tests(names);
    story_pass(0, kind);
    story_batch(0, 0, PURPOSE_FIRST);
}

static const char *outcomes_of(uint32_t test)
{
    static struct buffer text;
    buffer_clear(&text);
    RESULT_EACH_ATTEMPT (attempt, story, test)
        buffer_printf(&text, "%s%s", text.length > 0 ? " " : "",
                      outcome_names[attempt->outcome] ?: "running");
    return buffer_text(&text);
}

TEST(the_rows_of_a_batch_are_one_attempt_and_the_worst_stands)
{
    begin(NAMES("A.rows"), PASS_MAIN);
    story_result(0, 0, OUTCOME_PASSED, NULL);
    TELL(EVENT_TEST_FINISHED, .outcome = OUTCOME_FAILED, .row = "rows(2)", .error = "two", .duration_ms = 5);
    TELL(EVENT_TEST_FINISHED, .outcome = OUTCOME_ERROR, .row = "rows(3)", .error = "three",
         .duration_ms = -1);
    story_result(0, 0, OUTCOME_SKIPPED, "not today");
    ck_assert_str_eq(outcomes_of(0), "error");
    const struct result_failure *failure = result_first_trouble(story, 0)->failure;
    ck_assert_str_eq(failure->row, "rows(2)");
    ck_assert_str_eq(failure->next->error, "three");
    ck_assert_ptr_null(failure->next->next);
    ck_assert_double_eq(result_first_duration_ms(story, 0), 25);
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FAILED);
}
END_TEST

TEST(a_superseded_result_is_an_attempt_of_its_own_and_no_retry)
{
    begin(NAMES("A.a"), PASS_MAIN);
    story_start(0, 0);
    TELL(EVENT_TEST_FINISHED, .outcome = OUTCOME_FAILED, .superseded = true, .error = "\n first \nsecond");
    ck_assert_str_eq(outcomes_of(0), "failed running");
    story_result(0, 0, OUTCOME_PASSED, NULL);
    ck_assert_str_eq(outcomes_of(0), "failed passed");
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FLAKY);
    ck_assert_int_eq(result_totals(story).retries_performed, 0);
    int length;
    const char *line = result_first_error(story, 0, &length);
    ck_assert_int_eq(length, 6);
    ck_assert_mem_eq(line, "first ", 6);
}
END_TEST

TEST(a_framework_retry_of_one_row_does_not_lift_another_rows_failure)
{
    begin(NAMES("A.rows"), PASS_MAIN);
    story_result(0, 0, OUTCOME_FAILED, "for good");
    TELL(EVENT_TEST_FINISHED, .outcome = OUTCOME_FAILED, .superseded = true, .error = "once");
    story_result(0, 0, OUTCOME_PASSED, NULL);
    ck_assert_str_eq(outcomes_of(0), "failed failed");
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FAILED);
}
END_TEST

TEST(voided_results_and_tests_left_in_flight_are_interrupted)
{
    begin(NAMES("A.voided", "A.left"), PASS_MAIN);
    story_result(0, 0, OUTCOME_FAILED, "after the fault");
    story_start(0, 1);
    TELL(EVENT_RESULTS_VOIDED, .tests = IDS(0));
    story_batch_ends(0);
    story_batch(1, 0, PURPOSE_RESUME);
    story_result(1, 0, OUTCOME_PASSED, NULL);
    ck_assert_str_eq(outcomes_of(0), "interrupted passed");
    ck_assert_str_eq(outcomes_of(1), "interrupted");
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_PASSED);
    ck_assert_int_eq(result_verdict(story, 1), VERDICT_NOT_RUN);
    ck_assert_ptr_null(result_first_trouble(story, 0));
}
END_TEST

TEST(only_retries_that_ran_to_their_end_were_performed)
{
    begin(NAMES("A.a", "A.b"), PASS_MAIN);
    story_result(0, 0, OUTCOME_FAILED, "a");
    story_result(0, 1, OUTCOME_FAILED, "b");
    TELL(EVENT_RETRY_SCHEDULED, .test = 0);
    TELL(EVENT_RETRY_SCHEDULED, .test = 1);
    story_batch(1, 0, PURPOSE_RETRY);
    story_start(1, 0);
    story_batch_ends(1);
    ck_assert_int_eq(result_totals(story).retries_performed, 0);
    story_batch(1, 0, PURPOSE_RESUME);
    story_result(1, 0, OUTCOME_PASSED, NULL);
    ck_assert_int_eq(result_totals(story).retries_performed, 1);
}
END_TEST

TEST(overlapping_repetitions_keep_their_own_attempts_and_the_worst_verdict)
{
    begin(NAMES("A.a"), PASS_REPEAT);
    story_pass(1, PASS_REPEAT);
    story_pass(2, PASS_REPEAT);
    story_batch(1, 1, PURPOSE_FIRST);
    story_start(0, 0);
    story_start(1, 0);
    story_result(0, 0, OUTCOME_FAILED, "boom");
    story_result(1, 0, OUTCOME_PASSED, NULL);
    ck_assert_str_eq(outcomes_of(0), "failed passed");
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FAILED);
    story_settle(1, VERDICT_PASSED, IDS(0));
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FAILED);
    story_settle(0, VERDICT_FAILED, IDS(0));
    story_settle(2, VERDICT_NOT_RUN, IDS(0));
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_FAILED);
    ck_assert_uint_eq(story->tests.items[0].runs, 2);
    ck_assert_uint_eq(story->tests.items[0].failures, 1);
}
END_TEST

TEST(a_sweeps_evidence_gives_no_verdict)
{
    begin(NAMES("A.a"), PASS_BASELINE);
    story_pass(1, PASS_SOLO);
    story_batch(1, 1, PURPOSE_FIRST);
    story_result(1, 0, OUTCOME_FAILED, "alone");
    story_settle(1, VERDICT_FAILED, IDS(0));
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_NOT_RUN);
    story_result(0, 0, OUTCOME_PASSED, NULL);
    ck_assert_int_eq(result_verdict(story, 0), VERDICT_PASSED);
}
END_TEST

TEST(a_stop_remembers_what_was_in_flight)
{
    begin(NAMES("A.done", "A.hangs"), PASS_MAIN);
    story_batch(1, 0, PURPOSE_FIRST);
    story_takes(0, 0, 5);
    story_start(0, 1);
    struct run_event heartbeat = result_heartbeat_event(story, story->started_at_ms + story->wall_ms + 500);
    ck_assert_str_eq(heartbeat.name, "A.hangs");
    ck_assert_double_eq(heartbeat.in_flight_ms, 500);
    ck_assert_int_eq(heartbeat.count, 1);
    TELL(EVENT_RUN_STOPPING, .stop = STOP_CANCELLED, .reason = "SIGINT");
    story_batch_ends(0);
    story_batch_ends(1);
    const flight_vec *flights = &story->stopped_in_flight;
    ck_assert_uint_eq(flights->count, 2);
    ck_assert(flights->items[0].test == NO_ID && flights->items[0].pid == 101);
    ck_assert(flights->items[1].test == 1 && flights->items[1].lane == 0 && flights->items[1].pid == 100);
}
END_TEST

TEST(a_kill_joins_the_stall_that_announced_it)
{
    begin(NAMES("A.a"), PASS_MAIN);
    TELL(EVENT_STALL, .pid = 100, .in_flight_ms = 500);
    TELL(EVENT_STALL_KILLED, .pid = 100, .in_flight_ms = 600);
    TELL(EVENT_STALL, .pid = 101, .in_flight_ms = 500);
    ck_assert_uint_eq(story->stalls.count, 2);
    ck_assert(story->stalls.items[0].killed && !story->stalls.items[1].killed);
}
END_TEST

static void sample(int64_t megabytes)
{
    TELL(EVENT_MEMORY, .pid = 100, .bytes = megabytes * 1000 * 1000);
}

TEST(growth_belongs_only_to_a_test_that_had_the_host_to_itself)
{
    begin(NAMES("A.leaks", "A.one", "A.two", "A.three"), PASS_MAIN);
    sample(50);
    story_start(0, 0);
    sample(70);
    story_result(0, 0, OUTCOME_PASSED, NULL);
    sample(100);
    sample(200); /* in a fixture */
    story_takes(0, 1, 1);
    story_start(0, 2);
    sample(300); /* one after another */
    story_start(0, 3);
    sample(400); /* side by side */
    story_result(0, 2, OUTCOME_PASSED, NULL);
    sample(500);
    sample(510);

    struct result_growth growths[MEMORY_GROWTHS];
    ck_assert_uint_eq(result_largest_growths(story, growths), 2);
    ck_assert_uint_eq(result_attempt(story, growths[0].attempt)->test, 0);
    ck_assert_int_eq(growths[0].bytes, 50000000);
    ck_assert_uint_eq(result_attempt(story, growths[1].attempt)->test, 3);
    ck_assert_int_eq(growths[1].bytes, 10000000);
    ck_assert_int_eq(story->peak_bytes, 510000000);
}
END_TEST

TEST(a_long_runs_samples_are_thinned_and_its_peak_is_not)
{
    begin(NAMES("A.a"), PASS_MAIN);
    for (int i = 0; i < 60000; i++) {
        story_wait(250);
        sample(i == 59001 ? 900 : 10);
    }
    ck_assert_uint_lt(story->samples.count, 17000);
    ck_assert_uint_gt(story->samples.count, 4000);
    ck_assert_int_eq(story->peak_bytes, 900000000);
}
END_TEST

TEST(the_text_of_failures_is_bounded_and_says_what_was_cut)
{
    enum { BYTES = 100000 };
    AUTO_FREE char *error = memset(xcalloc(BYTES + 1, 1), 'x', BYTES);
    begin(NAMES("A.a"), PASS_REPEAT);
    for (int i = 0; i < 1000; i++) {
        story_batch(0, 0, PURPOSE_FIRST);
        result_fold(story, &(struct run_event){
                               .type = EVENT_TEST_FINISHED, .outcome = OUTCOME_FAILED, .error = error });
    }
    ck_assert_uint_lt(story->kept_bytes, 13 * 1024 * 1024);
    assert_has(VEC_LAST(&story->attempts)->failure->error, "xxx\n[99880 more bytes");
}
END_TEST

TEST(a_lent_suite_is_read_in_place)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    suite_name_test(&suite, suite_add(&suite, "u0"), "A", "a");
    SCOPED(result_drop) struct result *result = result_new(&suite);
    ck_assert_uint_eq(result->tests.count, 0);
    result_fold(result, &(struct run_event){ .type = EVENT_TEST_DISCOVERED, .test = 0 });
    result_fold(result, &(struct run_event){ .type = EVENT_TEST_DISCOVERED, .test = 1 });
    ck_assert_uint_eq(result->tests.count, 1);
    ck_assert_ptr_eq(result->suite, &suite);
}
END_TEST

TEST(a_test_whose_discovery_was_lost_still_counts)
{
    story_begin((struct run_event){ 0 });
    TELL(EVENT_TEST_DISCOVERED, .test = 1, .name = "A.b");
    TELL(EVENT_TESTS_PLANNED);
    story_settle(0, VERDICT_PASSED, IDS(1));
    ck_assert_int_eq(story_finish(), EXIT_UNKNOWN);
    ck_assert_int_eq(result_totals(story).verdicts[VERDICT_NOT_RUN], 1);
}
END_TEST

static void run_groups(int64_t lanes, int64_t first_ms)
{
    story_begin((struct run_event){ .lanes = lanes });
    story_tests(NAMES("A.a", "B.b", "C.c", "D.d"));
    story_pass(0, PASS_MAIN);
    story_batch(0, 0, PURPOSE_FIRST);
    for (int test = 0; test < 4; test++)
        story_takes(0, test, test == 0 ? first_ms : 1000);
    story_batch_ends(0);
}

TEST(the_largest_group_sets_the_ceiling)
{
    run_groups(2, 9000);
    struct timing timing = result_timing(story);
    ck_assert_double_eq(timing.test_ms, 12000);
    ck_assert_double_eq(timing.floor_ms, 9000);
    ck_assert_double_eq_tol(timing.ceiling, 12.0 / 9, 1e-9);
    ck_assert_str_eq(timing.floor_class, "A");
    ck_assert_uint_eq(timing.slowest[0].test, 0);
    ck_assert_int_eq(timing.more_lanes, UNMEASURED);
}
END_TEST

TEST(even_groups_ask_for_more_lanes)
{
    run_groups(1, 1000);
    struct timing timing = result_timing(story);
    ck_assert_int_eq(timing.more_lanes, 4);
    ck_assert_double_eq_tol(timing.more_lanes_ms, 1000, 50);
}
END_TEST

TEST(lanes_are_not_advised_for_time_that_every_host_must_pay)
{
    story_begin((struct run_event){ .lanes = 1 });
    story_tests(NAMES("A.a", "B.b"));
    story_pass(0, PASS_MAIN);
    story_batch(0, 0, PURPOSE_FIRST);
    story_wait(20000);
    story_takes(0, 0, 1000);
    story_takes(0, 1, 1000);
    story_batch_ends(0);
    struct timing timing = result_timing(story);
    ck_assert_double_eq_tol(timing.start_ms, 20000, 10);
    ck_assert_int_eq(timing.more_lanes, UNMEASURED);
}
END_TEST
