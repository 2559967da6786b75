/* Tests and fixtures that hang, on the scripted host. A loaded machine may make any test look stalled for a
 * moment, so the limit is generous wherever one stall too many would change the outcome. */
#include "tests/e2e/harness.h"

#define RUN "run ./suite --out out "
#define KILL RUN "--stall-after 2s --on-stall kill "

static bool was_killed(int stall)
{
    return node_at(report(), printed("stalls.%d.killed", stall))->truth;
}

TEST(a_stall_is_reported_once_while_others_in_its_host_keep_finishing)
{
    sim("suite", "option parallel 2\nclass A\ntest slow: wait go\n"
                 "class B: unless-file go sleep 50ms\ntests 2000\n");
    struct job *job = ctl_start(RUN "--stall-after 500ms --json");
    const struct json *stall = await_event(job, "stall", "A.slow");
    ck_assert_int_eq(int_at(stall, "pid"), await_start("suite", "A.slow", 1).pid);
    ck_assert_int_eq(int_at(stall, "lane"), 0);
    ck_assert_int_lt(count_events(job->out, "test_finished", ""), 2000);
    write_file("go", "");
    assert_exit(job, 0);
    ck_assert_int_eq(count_events(job->out, "stall", "A.slow"), 1);
    ck_assert(!was_killed(0));
}

TEST(a_killed_test_gets_a_solo_attempt_outside_the_budget)
{
    sim("suite", "class A\ntest a\ntest stuck: unless-alone hang\ntest c\n");
    struct job *job = assert_exit(
        ctl(KILL "--before-kill 'kill -0 $BOBCAT_PID && echo \"$BOBCAT_TEST $BOBCAT_PID\" >dumped'"), 0);
    assert_count("passed", 3);
    ck_assert(was_killed(0));
    ck_assert_str_eq(read_file("dumped"),
                     printed("A.stuck %d\n", happenings("suite", "start", "A.stuck").items[0].pid));
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
    ck_assert_int_eq(int_at(report(), "retries.performed"), 0);
    ck_assert_int_eq(length_at(report(), "crashes"), 0);
    assert_has(job->out, "A.stuck");
}

TEST(a_kill_fails_the_run_under_fail_on_flaky)
{
    sim("suite", "class A\ntest stuck: first 1 hang\n");
    assert_exit(ctl(KILL "--fail-on-flaky"), 1);
    assert_verdict("A.stuck", "passed");
}

TEST_EACH(failed_repeats_a_run_only_if_its_kill_made_it_red, 2)
{
    sim("suite", "class A\ntest stuck: first 1 hang\n");
    assert_exit(ctl(KILL "%s", _i ? "--fail-on-flaky" : ""), _i);
    const struct job *again = assert_exit(ctl("run ./suite --failed --json"), 0);
    ck_assert_int_eq(count_events(again->out, "test_finished", ""), _i);
}

TEST(a_second_stall_fails_and_is_not_retried)
{
    sim("suite", "class A\ntest stuck: hang\ntest b\n");
    assert_exit(ctl(KILL "--retries 2"), 1);
    assert_verdict("A.stuck", "failed");
    assert_verdict("A.b", "passed");
    ck_assert_int_eq(times_started("suite", "A.stuck"), 2);
}

TEST_EACH(an_abort_names_the_hung_test_and_those_not_reached, 2)
{
    sim("suite", "class A\ntests 2\ntest stuck: hang\ntest d\ntest e\n");
    assert_exit(ctl(_i ? KILL "--max-stall-kills 0" : RUN "--stall-after 2s --on-stall abort"), 2);
    assert_count("passed", 2);
    assert_verdict("A.stuck", "indeterminate");
    assert_count("notRun", 2);
    assert_has(text_at(report(), "abortReason"), "A.stuck");
    assert_has(read_file(find_file("out/*/junit.xml")), "<error");
    assert_no_process_left();
}

TEST(after_max_stall_kills_the_next_stall_aborts)
{
    sim("suite", "class A: hang\ntests 2\n");
    assert_exit(ctl(KILL "--max-stall-kills 1"), 2);
    ck_assert_int_eq(length_at(report(), "stalls"), 2);
    assert_has(text_at(report(), "abortReason"), "max-stall-kills");
}

TEST(the_reports_of_an_abort_come_before_the_dump)
{
    sim("suite", "class A\ntest stuck: hang\n");
    assert_exit(
        ctl(RUN "--stall-after 300ms --on-stall abort --before-kill 'cp out/*/report.json early.json'"), 2);
    assert_has(text_at(parse_json(read_file("early.json")), "abortReason"), "stalled");
}

TEST(a_result_that_comes_during_before_kill_stands)
{
    sim("suite", "class A\ntest slow: wait dumping; fail late\n");
    assert_exit(ctl(KILL "--before-kill 'touch dumping; while kill -0 $BOBCAT_PID; do sleep 0.05; done'"), 1);
    ck_assert_int_eq(times_started("suite", "A.slow"), 1);
}

TEST(a_stuck_fixture_fails_only_its_own_class)
{
    sim("suite", "class A\ntest a\nclass B\non setup: hang\ntests 2\nclass C\ntest c\n");
    assert_exit(ctl(KILL), 1);
    assert_count("passed", 2);
    assert_verdict("B.t1", "failed");
    assert_verdict("B.t2", "failed");
    ck_assert_int_eq(length_at(report(), "stalls"), 2);
    ck_assert_str_eq(text_at(report(), "stalls.0.test"), "");
}

TEST_EACH(a_quarantined_test_that_hangs_never_aborts_the_run, 2)
{
    sim("suite", "class Q\ntest stuck: hang\nclass A\ntest a\n");
    assert_exit(ctl(KILL "--quarantine Name=stuck %s", _i ? "--on-stall abort" : "--max-stall-kills 0"), 0);
    assert_verdict("Q.stuck", "failed");
    assert_verdict("A.a", "passed");
}
