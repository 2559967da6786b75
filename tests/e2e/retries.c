/* Retries, rules, traits, quarantine and max-failures, on the scripted host. */
#include "tests/e2e/harness.h"

#define RUN "run ./suite --out out "

static int64_t retries(const char *key)
{
    return int_at(json_get(report(), "retries"), key);
}

static const char *attempt_of(const char *test, const char *path)
{
    return text_at(json_get(test_in(report(), test), "attempts"), path);
}

static int events(const char *type, const char *part)
{
    return count_events(read_file(find_file("out/*/events.ndjson")), type, part);
}

TEST(every_report_lists_all_tests_after_retries)
{
    sim("suite", "class A\ntest a\ntest b\ntest once: first 1 fail first error\ntest always: fail boom\n");
    struct job *job = assert_exit(ctl(RUN "--retries 2"), 1);
    assert_has(job->out, "[FLAKY]");
    assert_count("passed", 2);
    assert_verdict("A.once", "flaky");
    assert_verdict("A.always", "failed");
    ck_assert_str_eq(attempt_of("A.once", "0.error"), "first error");
    ck_assert_int_eq(attempts_of("A.always"), 3);
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
    ck_assert_int_eq(retries("performed"), 3);
    ck_assert_int_eq(retries("refused"), 0);
    ck_assert_int_eq(count_text(read_file(find_file("out/*/junit.xml")), "<testcase "), 4);
    ck_assert_int_eq(count_text(read_file(find_file("out/*/results.trx")), "<UnitTest "), 4);
}

TEST(nothing_is_retried_or_refused_by_default)
{
    sim("suite", "class A\ntest a: first 1 fail boom\n");
    assert_exit(ctl(RUN), 1);
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
    ck_assert_int_eq(retries("refused"), 0);
}

TEST(a_flake_exits_0_unless_fail_on_flaky)
{
    sim("suite", "class A\ntest a: if-ran A.b fail boom\ntest b\ntest c: unless-alone fail boom\n");
    assert_exit(ctl(RUN "--retries 1"), 0);
    assert_exit(ctl(RUN "--retries 1 --fail-on-flaky"), 1);
    assert_verdict("A.c", "flaky");
}

TEST(the_budget_bounds_the_run_and_a_refusal_says_why)
{
    sim("suite", "class A: first 1 fail boom\ntests 5\n");
    struct job *job = assert_exit(ctl(RUN "--retries 3 --retry-budget 2"), 1);
    assert_count("flaky", 2);
    assert_count("failed", 3);
    ck_assert_int_eq(retries("refused"), 3);
    assert_has(all_output(job), "retry-budget of 2 is spent");
}

TEST(a_retry_runs_while_the_first_tries_go_on)
{
    sim("suite", "class A\ntest a: first 1 fail boom; touch retried\nclass B\ntest b: wait retried\n");
    assert_exit(ctl(RUN "--lanes 2 --retries 1"), 0);
    assert_verdict("A.a", "flaky");
}

TEST(the_last_of_several_retries_has_the_other_lanes_idle)
{
    sim("suite", "class A\ntest a: after 1 touch twice; first 2 fail boom\n"
                 "class B\ntest b: wait twice; sleep 300ms\n");
    assert_exit(ctl(RUN "--lanes 2 --retries 2"), 0);
    ck_assert_int_gt(await_start("suite", "A.a", 3).at_us, happenings("suite", "end", "B.b").items[0].at_us);
}

TEST(rules_are_an_allow_list_and_the_first_match_decides)
{
    write_config("{'retries': 1, 'on-failure': [{'error': 'fatal', 'do': 'fail'},"
                 "{'error': 'broker.*down', 'do': 'retry'}, {'tests': 'Category=Timing', 'do': 'retry'}]}");
    sim("suite", "class A\n"
                 "test message: first 1 fail BROKER is Down\n"
                 "test stack: trace at Broker.GoDown(); first 1 fail boom\n"
                 "test trait: trait Category=Timing; first 1 fail boom\n"
                 "test denied: first 1 fail fatal: broker down\n"
                 "test unlisted: first 1 fail boom\n");
    assert_exit(ctl(RUN), 1);
    assert_count("flaky", 3);
    assert_verdict("A.denied", "failed");
    assert_verdict("A.unlisted", "failed");
    ck_assert_int_eq(events("retry_refused", "no on-failure rule matches"), 1);
}

TEST(one_rows_excuse_does_not_cover_another_rows_failure)
{
    write_config("{'retries': 1, 'on-failure': [{'error': 'broker', 'do': 'retry'}]}");
    sim("suite", "class A\ntest a: first 1 row failed broker down; first 1 fail wrong sum\n");
    assert_exit(ctl(RUN), 1);
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
}

TEST(a_rule_delays_its_retry)
{
    write_config("{'retries': 1, 'on-failure': [{'do': 'retry', 'error': 'boom', 'delay': '600ms'}]}");
    sim("suite", "class A\ntest a: first 1 fail boom\n");
    assert_exit(ctl(RUN), 0);
    happening_vec starts = happenings("suite", "start", "A.a");
    ck_assert_int_ge(starts.items[1].at_us - starts.items[0].at_us, 590000);
}

TEST(restart_host_voids_what_came_after_the_failure)
{
    write_config("{'retries': 1, 'on-failure': [{'error': 'in use', 'do': 'retry', 'restart-host': true}]}");
    sim("suite", "class A\ntest before\ntest poison: first 1 fail address in use\n"
                 "test after: if-ran A.poison fail poisoned\n");
    assert_exit(ctl(RUN), 0);
    assert_verdict("A.poison", "flaky");
    assert_verdict("A.after", "passed");
    ck_assert_int_eq(times_started("suite", "A.before"), 1);
    ck_assert_int_eq(retries("performed"), 1);
}

TEST(a_rule_aborts_the_run_and_keeps_its_results)
{
    write_config("{'on-failure': [{'error': 'disk full', 'do': 'abort'}]}");
    sim("suite", "class A\ntest a\ntest b: row failed boom; fail disk full\ntest c: hang\n");
    assert_exit(ctl(RUN), 2);
    assert_verdict("A.a", "passed");
    assert_verdict("A.b", "failed");
    assert_verdict("A.c", "not-run");
    assert_has(text_at(report(), "abortReason"), "A.b");
}

TEST(traits_narrow_retries_and_never_widen_them)
{
    sim("suite", "class A: fail boom\ntest never: trait Retry=1\ntest once: trait retry=2\n"
                 "test greedy: trait Retry=9\ntest odd: trait Retry=many\n");
    assert_exit(ctl(RUN "--retries 2"), 1);
    ck_assert_int_eq(attempts_of("A.never"), 1);
    ck_assert_int_eq(attempts_of("A.once"), 2);
    ck_assert_int_eq(attempts_of("A.greedy"), 3);
    ck_assert_int_eq(attempts_of("A.odd"), 3);
    assert_exit(ctl(RUN), 1);
    ck_assert_int_eq(attempts_of("A.greedy"), 1);
    ck_assert_int_eq(events("retry_refused", "Retry=9 asks for it, but retries is 0"), 1);
}

TEST(traits_act_as_rules_after_the_files)
{
    write_config("{'retries': 1, 'on-failure': [{'error': 'fatal', 'do': 'fail'}]}");
    sim("suite", "class A\ntest plain\n"
                 "test isolated: trait Isolated=true; unless-alone fail shared; first 1 fail boom\n"
                 "test asked: trait Retry=2; first 1 fail boom\n"
                 "test overruled: trait Retry=2; first 1 fail fatal\n");
    assert_exit(ctl(RUN), 1);
    assert_verdict("A.isolated", "flaky");
    ck_assert_str_eq(attempt_of("A.isolated", "0.error"), "boom");
    assert_verdict("A.asked", "flaky");
    assert_verdict("A.overruled", "failed");
}

#define BROKER                                                                                               \
    "'resources': {'broker': {'start': 'true', 'restart': 'touch up', 'ready': {'command': 'true'}}}"

TEST(recycle_on_retry_restarts_what_it_names_or_says_why_not)
{
    write_config("{'retries': 1, " BROKER "}");
    sim("suite", "class A\ntest typo: trait RecycleOnRetry=brokre; fail boom\n"
                 "test a: trait RecycleOnRetry=BROKER; unless-file up fail down\n");
    assert_exit(ctl(RUN), 1);
    assert_verdict("A.a", "flaky");
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
    ck_assert_int_eq(attempts_of("A.typo"), 1);
    ck_assert_int_eq(events("retry_refused", "brokre"), 1);
}

TEST(twenty_failures_on_one_dead_broker_cause_one_restart)
{
    write_config("{'retries': 1, " BROKER
                 ", 'on-failure': [{'error': 'down', 'do': 'retry', 'restart': ['broker']}]}");
    sim("suite",
        "class A: unless-file up fail down\ntests 10\nclass B: unless-file up fail down\ntests 10\n");
    assert_exit(ctl(RUN "--lanes 2"), 0);
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
    ck_assert_int_eq(count_of("flaky") + count_of("passed"), 20);
}

TEST(a_quarantined_test_runs_once_and_never_fails_the_run)
{
    write_config("{'on-failure': [{'error': 'boom', 'do': 'abort'}]}");
    sim("suite", "class A\ntest a: trait Category=Sick; fail boom\ntest b\n");
    assert_exit(ctl(RUN "--retries 2 --max-failures 1 --quarantine Category=Sick"), 0);
    assert_verdict("A.a", "failed");
    ck_assert_int_eq(times_started("suite", "A.a"), 1);
}

TEST(max_failures_stops_at_once_and_leaves_the_rest_not_run)
{
    sim("suite", "class A\ntest a: fail boom\ntest b\ntest c: fail boom\ntest d: hang\ntest e\n");
    ck_assert_int_eq(count_text(assert_exit(ctl(RUN "--max-failures 2"), 1)->out, "in flight:"), 0);
    assert_count("failed", 2);
    assert_count("passed", 1);
    assert_count("notRun", 2);
}

TEST(max_failures_does_not_count_a_failure_that_a_retry_may_lift)
{
    sim("suite", "class A: first 1 fail boom\ntests 2\n");
    assert_exit(ctl(RUN "--max-failures 1 --retries 1"), 0);
    assert_count("flaky", 2);
}

TEST(a_frameworks_own_retry_is_a_flake_at_no_budget)
{
    sim("suite", "class A\ntest a: superseded first error\n");
    assert_exit(ctl(RUN "--retries 1"), 0);
    assert_verdict("A.a", "flaky");
    ck_assert_str_eq(attempt_of("A.a", "0.error"), "first error");
    ck_assert_int_eq(retries("performed"), 0);
}

TEST(the_worst_row_stands)
{
    sim("suite", "class A\ntest a: twice; row passed; row failed bad row\n");
    struct job *job = assert_exit(ctl(RUN), 1);
    ck_assert_int_eq(length_at(report(), "tests"), 1);
    assert_verdict("A.a", "failed");
    assert_has(job->out, "bad row");
}

TEST(a_failed_clean_up_undoes_a_pass_and_a_skip_undoes_no_failure)
{
    sim("suite",
        "class A\ntest a\non cleanup: fail dispose\nclass B\ntest b: first 1 fail boom; skip later\n");
    assert_exit(ctl(RUN "--retries 1"), 1);
    assert_count("failed", 2);
}

TEST(silence_is_asked_about_once_more_and_is_never_a_pass)
{
    sim("suite", "class A\ntest a\ntest b: silent\ntest c: unfinished\n");
    struct job *job = assert_exit(ctl(RUN "--retries 2"), 2);
    assert_count("indeterminate", 2);
    ck_assert_int_eq(events("lane_started", ""), 2);
    assert_has(job->out, "uid");
}

TEST(an_error_that_nobody_asked_for_fails_the_run)
{
    sim("suite", "class A\ntest a: stray error engine broke\n");
    assert_has(assert_exit(ctl(RUN "--retries 1"), 1)->out, "engine broke");
    assert_verdict("A.a", "passed");
}
