#include "daemon/report/report.h"
#include "tests/test.h"
#include "tests/unit/harness_story.h"

static struct buffer all, quiet;

static void add_line(void *user, enum level level, const char *line)
{
    (void)user;
    buffer_printf(&all, "%s\n", line);
    if (level != LEVEL_INFO)
        buffer_printf(&quiet, "%s\n", line);
}

static const char *summary(void)
{
    story_finish();
    report_summary(story, add_line, NULL);
    return buffer_text(&all);
}

static void begin(struct run_event header, struct string_list names, enum pass_kind kind)
{
    story_begin(header);
    story_tests(names);
    story_pass(0, kind);
    story_batch(0, 0, PURPOSE_FIRST);
}

TEST(a_quick_green_run_is_one_line)
{
    begin((struct run_event){ 0 }, NAMES("A.a", "A.b"), PASS_MAIN);
    story_settle(0, VERDICT_PASSED, IDS(0));
    story_settle(0, VERDICT_SKIPPED, IDS(1));
    ck_assert_str_eq(summary(), "PASSED shop: 1 passed, 1 skipped in 10 ms\n");
}
END_TEST

TEST(quiet_keeps_the_names_that_the_files_filter_removed)
{
    begin((struct run_event){ .shard = "1/2" }, NAMES("A.a", "-A.forgotten", "/B.elsewhere"), PASS_MAIN);
    story_settle(0, VERDICT_PASSED, IDS(0));
    assert_has(summary(), "Excluded: 1 in other shards\n");
    assert_lacks(all.bytes, "B.elsewhere");
    assert_has(quiet.bytes, "excluded 1 test:\n  A.forgotten\nPASSED shop (shard 1/2): 1 passed");
}
END_TEST

TEST(every_kind_of_trouble_has_its_line)
{
    begin((struct run_event){ 0 }, NAMES("A.flaky", "A.fails", "A.kills", "!A.known", "A.hung"), PASS_MAIN);
    story_result(0, 0, OUTCOME_FAILED, "first error\nsecond line");
    story_result(0, 1, OUTCOME_FAILED, "wrong sum");
    story_result(0, 2, OUTCOME_CRASHED, NULL);
    story_result(0, 3, OUTCOME_FAILED, "as ever");
    TELL(EVENT_STALL_KILLED, .test = 4, .pid = 100, .in_flight_ms = 5000);
    TELL(EVENT_CRASH, .crash = 1, .pid = 100, .signal = 6, .names = NAMES("A.kills"));
    TELL(EVENT_CRASH_RESOLVED, .crash = 1, .crash_cause = CRASH_PINNED, .tolerated = true,
         .names = NAMES("A.kills"));
    TELL(EVENT_RETRY_REFUSED, .test = 1, .reason = "the budget is spent");
    TELL(EVENT_RESOURCE_RESTARTED, .resource = "rabbit", .lane = NO_LANE, .reason = "a rule asked");
    TELL(EVENT_NOTICE, .level = LEVEL_WARNING, .message = "2 processes were left");
    story_batch(1, 0, PURPOSE_RETRY);
    story_result(1, 0, OUTCOME_PASSED, NULL);
    story_result(1, 4, OUTCOME_PASSED, NULL);
    summary();
    ck_assert_str_eq(
        quiet.bytes,
        "[FAILED] A.fails: wrong sum\n"
        "[INDETERMINATE] A.kills: its host died\n"
        "[FLAKY] A.flaky (passed on attempt 2): first error\n"
        "[QUARANTINED] A.known (failed): as ever\n"
        "Not retried: A.fails: the budget is spent\n"
        "[STALL-KILLED] A.hung: in flight for 5.0 s (lane 0, pid 100); it then passed alone\n"
        "[CRASH] a host died with SIGABRT (lane 0, pid 100); caused by A.kills\n"
        "[RESTARTED] rabbit: a rule asked\n"
        "Warning: 2 processes were left\n"
        "INCONCLUSIVE shop: 1 passed, 1 flaky, 2 failed (1 quarantined), 1 indeterminate in 25 ms\n");
}
END_TEST

TEST(a_cancelled_run_names_what_was_in_flight)
{
    begin((struct run_event){ 0 }, NAMES("A.hangs"), PASS_MAIN);
    story_start(0, 0);
    story_wait(1999);
    TELL(EVENT_RUN_STOPPING, .stop = STOP_CANCELLED, .reason = "SIGINT");
    assert_has(summary(), "Cancelled: SIGINT\n  in flight: A.hangs (lane 0, pid 100, for 2.0 s)\n"
                          "CANCELLED shop: 0 passed, 1 not run");
}
END_TEST

TEST(a_run_that_fails_on_a_flake_says_so)
{
    begin((struct run_event){ .fail_on_flaky = true }, NAMES("A.a"), PASS_MAIN);
    story_settle(0, VERDICT_FLAKY, IDS(0));
    assert_has(summary(), "Error: fail-on-flaky is set");
}
END_TEST

TEST(an_error_after_the_end_is_still_told)
{
    begin((struct run_event){ 0 }, NAMES("A.a"), PASS_MAIN);
    story_settle(0, VERDICT_PASSED, IDS(0));
    story_finish();
    TELL(EVENT_NOTICE, .level = LEVEL_ERROR, .message = "no report");
    assert_has(summary(), "Error: no report\nPASSED shop");
}
END_TEST

TEST(the_group_that_caps_the_speed_up_is_named)
{
    begin((struct run_event){ .lanes = 4 }, NAMES("Big.a", "Big.b", "Small.c"), PASS_MAIN);
    story_takes(0, 0, 6000);
    story_takes(0, 1, 2000);
    story_takes(0, 2, 100);
    story_batch_ends(0);
    assert_has(summary(), "Time: 8.1 s of tests in 8.1 s on 4 lanes (1.0x)\n"
                          "  Slowest   6.0 s  74%  Big.a\n"
                          "            2.0 s  25%  Big.b\n"
                          "  One group caps the speed-up at 1.0x: Big takes 8.0 s");
}
END_TEST

TEST(repeats_give_a_rate_and_the_distinct_errors)
{
    static const char *const errors[] = { "timeout", NULL, "deadlock\ndetail", "timeout", NULL };
    begin((struct run_event){ 0 }, NAMES("A.a"), PASS_REPEAT);
    for (int pass = 0; pass < (int)LENGTH(errors); pass++) {
        story_pass(pass, PASS_REPEAT);
        story_batch(0, pass, PURPOSE_FIRST);
        story_result(0, 0, errors[pass] ? OUTCOME_FAILED : OUTCOME_PASSED, errors[pass]);
        story_settle(pass, errors[pass] ? VERDICT_FAILED : VERDICT_PASSED, IDS(0));
    }
    assert_has(summary(), "[FAILED] A.a: failed 3 of 5 runs (60%)\n  2x timeout\n  1x deadlock\n"
                          "FAILED shop: 0 passed, 1 failed over 5 repetitions");
}
END_TEST

TEST(a_sweep_gives_cause_and_command_and_says_whether_lanes_are_safe)
{
    begin((struct run_event){ .sweep = true }, NAMES("A.needs", "B.seeds"), PASS_BASELINE);
    story_settle(0, VERDICT_PASSED, IDS(0, 1));
    TELL(EVENT_FINDING, .test = 0, .finding = FINDING_ORDER_DEPENDENT, .cause = "B",
         .command = "bobcatctl run x");
    assert_has(summary(), "[ORDER-DEPENDENT] A.needs: needs B\n  reproduce: bobcatctl run x\n"
                          "Swept 2 tests in 2 groups: 1 finding\nNot safe for lanes");
}
END_TEST

TEST_EACH(only_a_finished_sweep_is_called_safe, 2)
{
    begin((struct run_event){ .sweep = true }, NAMES("A.a", "B.b"), PASS_BASELINE);
    story_settle(0, VERDICT_PASSED, _i ? IDS(0, 1) : IDS(0));
    assert_has(summary(), _i ? "Swept 2 tests in 2 groups: 0 findings\nSafe for lanes"
                             : "Swept 1 of 2 tests in 2 groups: 0 findings\nWhether the suite is safe");
}
END_TEST

TEST(a_wait_for_another_run_is_not_held_against_the_tests)
{
    story_begin((struct run_event){ .lanes = 1 });
    TELL(EVENT_RUN_WAITING, .resource = "the repository");
    story_wait(7000);
    TELL(EVENT_PHASE_STARTED, .phase = PHASE_TESTS);
    story_tests(NAMES("A.a"));
    story_takes(0, 0, 3000);
    assert_has(summary(), "Time: 3.0 s of tests in 3.0 s on 1 lane (1.0x), after 7.0 s of waiting");
}
END_TEST

TEST(a_sweep_of_one_shard_speaks_only_for_its_tests)
{
    begin((struct run_event){ .sweep = true }, NAMES("A.a", "/B.b"), PASS_BASELINE);
    story_settle(0, VERDICT_PASSED, IDS(0));
    assert_has(summary(), "Safe for lanes, as far as the swept tests go");
}
END_TEST

/* So many that comparing each with each would not end. */
TEST(any_number_of_crashes_is_summed_up)
{
    begin((struct run_event){ 0 }, NAMES("A.a"), PASS_MAIN);
    for (int64_t number = 1; number <= 200000; number++) {
        for (int death = 0; death < 2; death++)
            result_fold(story, &(struct run_event){ .type = EVENT_CRASH, .crash = number, .signal = 6 });
        result_fold(story, &(struct run_event){ .type = EVENT_CRASH_RESOLVED,
                                                .crash = number,
                                                .crash_cause = CRASH_PINNED,
                                                .names = NAMES(number > 1 ? "A.a" : "A.b") });
    }
    const char *text = summary();
    assert_has(text, "caused by A.b; 2 hosts died in all");
    assert_has(text, "caused by A.a; 399998 hosts died in all");
}
END_TEST
