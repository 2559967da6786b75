/* Hosts that die, on the scripted host. Without a `flush`, a crash takes the latest updates with it. */
#include "tests/e2e/harness.h"

#define RUN "run ./suite --out out "

static int hosts_asked(void)
{
    return (int)happenings("suite", "run", NULL).count;
}

TEST_EACH(the_test_that_kills_its_host_is_pinned_and_its_neighbours_are_clean, 2)
{
    sim("suite", printed("class A\ntest a\ntest b: eprint last words; %sexit 7\ntest c\ntest d\n",
                         _i ? "flush; " : ""));
    struct job *job = assert_exit(ctl(RUN), 2);
    assert_verdict("A.b", "indeterminate");
    assert_count("passed", 3);
    assert_has(text_at(test_in(report(), "A.b"), printed("attempts.%d.error", attempts_of("A.b") - 1)),
               "exit status 7");
    ck_assert_int_eq(int_at(report(), "crashes.0.exitCode"), 7);
    assert_has(text_at(report(), "crashes.0.output"), "last words");
    assert_has(job->out, "last words");
    ck_assert_int_le(hosts_asked(), 6);
    assert_has(read_file(find_file("out/*/junit.xml")), "<error");
}

TEST(the_test_seen_running_may_be_innocent)
{
    sim("suite", "class A\ntest innocent: flush\ntest guilty: crash\n");
    assert_exit(ctl(RUN), 2);
    assert_verdict("A.innocent", "passed");
    assert_verdict("A.guilty", "indeterminate");
}

TEST(finished_tests_are_not_repeated_and_no_request_is_empty)
{
    sim("suite", "classes 2 2\nclass Z\ntest a\ntest last: flush; crash\n");
    assert_exit(ctl(RUN), 2);
    assert_count("passed", 5);
    ck_assert_int_eq(times_started("suite", "C1.t1"), 1);
    ck_assert_int_eq(times_started("suite", "Z.a"), 1);
    ck_assert_int_eq(hosts_asked(), 2);
}

TEST(neighbours_cost_no_budget_and_a_pinned_test_is_retried)
{
    sim("suite", "class A\ntest a: flush; first 3 crash\ntests 5\n");
    assert_exit(ctl(RUN "--retries 1 --retry-budget 1"), 0);
    assert_verdict("A.a", "flaky");
    assert_count("passed", 5);
    ck_assert_int_eq(int_at(report(), "retries.performed"), 1);
}

TEST_EACH(a_crash_that_does_not_come_back_is_forgiven_only_with_retries, 3)
{
    static const char *const flags[] = { "--retries 1", "--retries 1 --fail-on-flaky", "" };
    sim("suite", "class A\ntest a\ntest b: flush; first 1 crash\ntest c\n");
    assert_exit(ctl(RUN "%s", flags[_i]), _i);
    assert_verdict("A.b", _i < 2 ? "flaky" : "indeterminate");
    assert_count("passed", 2);
    ck_assert_int_eq(int_at(report(), "retries.performed"), _i < 2);
    ck_assert_str_eq(text_at(report(), "crashes.0.tests.0"), "A.b");
}

TEST(a_crash_with_no_suspect_is_still_not_green)
{
    sim("suite", "option batch 60s\nclass A\ntest a: first 1 crash\ntest b\n");
    assert_exit(ctl(RUN), 2);
    assert_count("passed", 2);
    assert_has(read_file(find_file("out/*/junit.xml")), "<error");
}

TEST(a_crash_that_needs_two_tests_is_unexplained_even_with_retries)
{
    sim("suite", "option batch 60s\nclass A\ntest a\ntest b: if-ran A.a crash\n");
    assert_exit(ctl(RUN "--retries 2"), 2);
    ck_assert_int_eq(length_at(report(), "crashes"), 2);
}

TEST(a_pass_before_a_crash_between_rows_does_not_stand)
{
    sim("suite", "class A\ntest theory: row passed; flush; first 1 crash; fail second row\ntest b\n");
    assert_exit(ctl(RUN "--retries 1"), 1);
    assert_verdict("A.theory", "failed");
    assert_verdict("A.b", "passed");
}

TEST(a_failure_before_a_crash_stands)
{
    sim("suite", "class A\ntest a: first 1 fail boom\ntest b: flush; crash\n");
    assert_exit(ctl(RUN), 2);
    assert_verdict("A.a", "failed");
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
}

TEST(a_crash_in_a_clean_up_after_every_result_is_not_green)
{
    sim("suite", "class A\ntests 3\nclass B\ntests 3\non cleanup: flush; crash\n");
    assert_exit(ctl(RUN "--retries 2"), 2);
    assert_count("passed", 6);
    ck_assert_int_le(hosts_asked(), 4);
}

TEST(a_clean_up_that_always_crashes_is_not_forgiven_because_the_rest_then_pass)
{
    sim("suite", "class A\ntests 3\non cleanup: flush; crash\nclass B\ntests 3\n");
    assert_exit(ctl(RUN "--retries 2"), 2);
    assert_count("passed", 6);
    ck_assert_int_eq(hosts_asked(), 3);
}

TEST(a_dozen_crashing_tests_leave_their_neighbours_real_verdicts)
{
    SCOPED(buffer_drop) struct buffer script = { 0 };
    buffer_printf(&script, "class A\n");
    for (int i = 0; i < 36; i++)
        buffer_printf(&script, "test t%d%s\n", i, i % 3 == 1 ? ": crash" : "");
    sim("suite", buffer_text(&script));
    assert_exit(ctl(RUN "--lanes 2"), 2);
    assert_count("indeterminate", 12);
    assert_count("passed", 24);
}

TEST(a_quarantined_test_may_kill_its_host)
{
    sim("suite", "class A\ntest a: trait Category=Sick; crash\ntest b\n");
    assert_exit(ctl(RUN "--quarantine Category=Sick"), 0);
    assert_verdict("A.a", "indeterminate");
    assert_verdict("A.b", "passed");
}

TEST(hosts_that_stop_starting_end_the_run_and_blame_no_test)
{
    sim("suite", "on start: if-file broken eprint no runtime; if-file broken exit 3\n"
                 "class A\ntest a: trait Isolated=true; touch broken\ntest b: trait Isolated=true\n");
    assert_exit(ctl(RUN "--retries 1"), 2);
    assert_verdict("A.a", "passed");
    assert_verdict("A.b", "not-run");
    ck_assert_int_eq(length_at(report(), "crashes"), 3);
    assert_has(text_at(report(), "abortReason"), "no runtime");
}
