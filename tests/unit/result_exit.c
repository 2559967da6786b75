/* Each way of earning an exit code. */
#include "tests/test.h"
#include "tests/unit/harness_story.h"

/* A.a has passed, A.b is open, and so is the quarantined A.q. */
static void begin(struct run_event header)
{
    story_begin(header);
    story_tests(NAMES("A.a", "A.b", "!A.q", "-A.excluded"));
    story_pass(0, header.sweep ? PASS_BASELINE : PASS_MAIN);
    story_settle(0, VERDICT_PASSED, IDS(0));
}

static void begin_green(struct run_event header)
{
    begin(header);
    story_settle(0, VERDICT_PASSED, IDS(1, 2));
}

static const struct {
    enum verdict verdict;
    enum exit_code plain, strict_on_flakes;
} verdicts[] = {
    { VERDICT_PASSED, 0, 0 }, { VERDICT_SKIPPED, 0, 0 }, { VERDICT_FLAKY, 0, 1 },
    { VERDICT_FAILED, 1, 1 }, { VERDICT_NOT_RUN, 2, 2 }, { VERDICT_INDETERMINATE, 2, 2 },
    { VERDICT_NONE, 2, 2 },
};

TEST_EACH(a_verdict_counts_unless_it_is_quarantined, LENGTH(verdicts))
{
    for (int strict = 0; strict < 2; strict++) {
        begin((struct run_event){ .fail_on_flaky = strict });
        story_settle(0, verdicts[_i].verdict, IDS(1));
        ck_assert_int_eq(story_finish(), strict ? verdicts[_i].strict_on_flakes : verdicts[_i].plain);

        begin((struct run_event){ .fail_on_flaky = strict });
        story_settle(0, VERDICT_PASSED, IDS(1));
        story_settle(0, verdicts[_i].verdict, IDS(2));
        ck_assert_int_eq(story_finish(), EXIT_PASSED);
    }
}
END_TEST

TEST(a_stray_error_fails_the_run)
{
    begin_green((struct run_event){ 0 });
    TELL(EVENT_STRAY_ERROR, .error = "clean-up");
    ck_assert_int_eq(story_finish(), EXIT_FAILED);
}
END_TEST

static const struct {
    enum crash_cause cause;
    bool tolerated, fail_on_flaky;
    enum exit_code code;
    int64_t retries;
} crashes[] = {
    { CRASH_OPEN, false, false, 2, 0 },        { CRASH_VANISHED, false, false, 2, 0 },
    { CRASH_VANISHED, true, false, 0, 1 },     { CRASH_VANISHED, true, true, 1, 1 },
    { CRASH_UNEXPLAINED, false, false, 2, 0 }, { CRASH_PINNED, true, false, 0, 0 },
};

TEST_EACH(a_crash_must_be_resolved_and_tolerated, LENGTH(crashes))
{
    begin_green((struct run_event){ .fail_on_flaky = crashes[_i].fail_on_flaky });
    TELL(EVENT_CRASH, .crash = 1);
    TELL(EVENT_CRASH, .crash = 1);
    if (crashes[_i].cause != CRASH_OPEN)
        TELL(EVENT_CRASH_RESOLVED, .crash = 1, .crash_cause = crashes[_i].cause,
             .tolerated = crashes[_i].tolerated);
    ck_assert_int_eq(story_finish(), crashes[_i].code);
    ck_assert_int_eq(result_totals(story).retries_performed, crashes[_i].retries);
}
END_TEST

TEST(fail_on_flaky_counts_a_stall_kill_but_not_a_quarantined_tests)
{
    begin_green((struct run_event){ .fail_on_flaky = true });
    TELL(EVENT_STALL, .test = 1);
    TELL(EVENT_STALL_KILLED, .test = 2);
    TELL(EVENT_STALL_KILLED, .test = NO_TEST, .place = STALL_IN_EXIT);
    TELL(EVENT_PASS_FINISHED);
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_PASSED);
    TELL(EVENT_STALL_KILLED, .test = 1);
    ck_assert_int_eq(story_finish(), EXIT_FAILED);
}
END_TEST

TEST(max_failures_is_a_partial_failure)
{
    begin((struct run_event){ 0 });
    story_settle(0, VERDICT_FAILED, IDS(0));
    TELL(EVENT_RUN_STOPPING, .stop = STOP_MAX_FAILURES, .reason = "1 test failed");
    story_settle(0, VERDICT_NOT_RUN, IDS(1, 2));
    ck_assert_int_eq(story_finish(), EXIT_FAILED);
    ck_assert(result_totals(story).partial);
}
END_TEST

TEST_EACH(any_other_stop_leaves_the_truth_unknown, 3)
{
    begin_green((struct run_event){ 0 });
    TELL(EVENT_RUN_STOPPING, .stop = (enum stop_cause)(STOP_CANCELLED + _i), .reason = "why");
    ck_assert_int_eq(story_finish(), EXIT_UNKNOWN);
    ck_assert_str_eq(result_finished_event(story).reason, "why");
}
END_TEST

TEST(a_journal_that_was_cut_short_is_never_green)
{
    begin_green((struct run_event){ 0 });
    TELL(EVENT_PASS_FINISHED);
    result_cut_short(story, "killed");
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_UNKNOWN);
    ck_assert_int_eq(story->stop, STOP_INTERRUPTED);
}
END_TEST

TEST(a_recorded_exit_code_outlasts_the_loss_of_its_reason)
{
    begin_green((struct run_event){ 0 });
    TELL(EVENT_GAP, .reason = "the disk was full");
    TELL(EVENT_PASS_FINISHED);
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_PASSED);
    TELL(EVENT_RUN_FINISHED, .exit_code = EXIT_FAILED);
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_FAILED);
}
END_TEST

TEST(selecting_nothing_is_unknown_unless_it_was_allowed)
{
    story_begin((struct run_event){ 0 });
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_UNKNOWN);
    story_tests(NAMES("-A.a"));
    ck_assert_int_eq(result_totals(story).exit_code, EXIT_UNKNOWN);
    TELL(EVENT_TESTS_PLANNED, .empty_allowed = true);
    ck_assert_int_eq(story_finish(), EXIT_PASSED);
}
END_TEST

TEST_EACH(findings_fail_only_a_strict_sweep, 2)
{
    begin((struct run_event){ .sweep = true, .strict = _i });
    story_settle(0, VERDICT_FAILED, IDS(1, 2));
    TELL(EVENT_FINDING, .test = 1, .finding = FINDING_INTERFERENCE_VICTIM);
    ck_assert_int_eq(story_finish(), _i ? EXIT_FAILED : EXIT_PASSED);
}
END_TEST

TEST(a_sweep_that_learnt_nothing_of_a_test_alone_is_unknown)
{
    begin_green((struct run_event){ .sweep = true });
    story_pass(1, PASS_SOLO);
    story_settle(1, VERDICT_INDETERMINATE, IDS(1));
    ck_assert_int_eq(story_finish(), EXIT_UNKNOWN);
}
END_TEST

TEST(a_sweep_that_was_stopped_is_unknown)
{
    begin_green((struct run_event){ .sweep = true });
    TELL(EVENT_RUN_STOPPING, .stop = STOP_MAX_FAILURES);
    ck_assert_int_eq(story_finish(), EXIT_UNKNOWN);
}
END_TEST
