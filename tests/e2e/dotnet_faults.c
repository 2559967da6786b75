/* Flakes, crashes and hangs in the real frameworks. */
#include "tests/e2e/harness_suites.h"

#define assert_like(part, verdict) ck_assert_str_eq(text_at(test_like(part), "verdict"), verdict)

static const char *retry_on(const char *error, const char *filter)
{
    write_config(printed("{'retries': 1, 'on-failure': [{'error': '%s', 'do': 'retry'}]}", error));
    return printed("--filter '%s'", filter);
}

TEST_EACH(a_rule_matches_the_type_of_a_flakes_exception, N_FRAMEWORKS)
{
    const char *arguments = retry_on("BrokerUnreachableException", "Faults");
    assert_has(assert_exit(supervise(FRAMEWORK, "flake-once", arguments), 0)->out, "[FLAKY]");
    assert_like("Flakes", "flaky");
    assert_has(text_at(test_like("Flakes"), "attempts.0.error"), "planted flake");
    ck_assert_int_eq(times_ran("Faults.Flakes"), 2);
    ck_assert_int_eq(times_ran("Faults.Bystander"), 1);
}

TEST_EACH(a_failing_row_stays_failed_when_it_is_retried, N_FRAMEWORKS)
{
    assert_exit(supervise(FRAMEWORK, "failures", "--retries 1 --filter 'Volatile|Rows.Folded'"), 1);
    assert_like("guid", "failed");
    assert_count("failed", 2);
    assert_count("passed", 3);
    ck_assert_int_eq(times_ran("Rows.Volatile(guid)"), 2);
    ck_assert_int_eq(times_ran("Rows.Folded(2)"), 2);
}

TEST_EACH(a_row_that_never_repeats_can_be_run_alone, N_FRAMEWORKS)
{
    assert_exit(supervise(FRAMEWORK, "failures", "--filter Volatile --isolate DisplayName~guid"), 1);
    assert_like("guid", "failed");
    assert_count("indeterminate", 0);
}

TEST(a_tunit_test_is_not_left_out_because_its_dependency_flaked)
{
    assert_exit(supervise(TUNIT, "dependency-once", "--retries 1 --filter 'Orders|Refunds'"), 0);
    ck_assert_int_eq(times_ran("Refunds.Returns"), 1);
    assert_count("flaky", 2);
}

TEST_EACH(a_crash_is_pinned_on_its_test, N_FRAMEWORKS)
{
    assert_exit(supervise(FRAMEWORK, "crash", "--lanes 2 --filter 'Bystander|Crashes|Flakes'"), 2);
    assert_like("Crashes", "indeterminate");
    assert_count("passed", 2);
    assert_has(text_at(report(), "crashes.0.output"), "planted crash");
}

TEST_EACH(a_crash_between_two_rows_is_no_pass, N_FRAMEWORKS)
{
    assert_exit(supervise(FRAMEWORK, "row-crash", "--filter 'Rows.Folded|Passes'"), 2);
    assert_like("Folded", "indeterminate");
    assert_like("Passes", "passed");
}

TEST_EACH(a_crash_in_clean_up_is_not_green, N_FRAMEWORKS)
{
    assert_exit(supervise(FRAMEWORK, "cleanup-crash", "--filter Passes"), 2);
    assert_has(text_at(report(), "crashes.0.output"), "planted cleanup-crash");
}

TEST_EACH(a_hung_test_is_named_killed_and_tried_alone, N_FRAMEWORKS)
{
    struct job *job =
        supervise(FRAMEWORK, "hang-once", "--json --filter Faults --stall-after 4s --on-stall kill");
    ck_assert_int_eq(count_events(assert_exit(job, 0)->out, "stall_killed", "Faults.Hangs"), 1);
    assert_like("Hangs", "passed");
    assert_like("Bystander", "passed");
    ck_assert_int_eq(times_ran("Faults.Hangs"), 2);
    ck_assert_str_eq(
        shell("find ${TMPDIR:-/tmp} -maxdepth 1 -name 'dotnet-diagnostic-%ld-*'", host_of("Faults.Hangs"))
            ->out,
        "");
}

/* The recipe of bobcat-frameworks(7). */
TEST(before_kill_can_keep_the_stacks_of_a_deadlock)
{
    setenv("PATH", printed(SOURCE_DIR "/build/tools:%s", getenv("PATH")), 1);
    write_file("bobcat.json",
               "{\"stall-after\": \"4s\", \"on-stall\": \"abort\", \"before-kill\": "
               "\"dotnet-stack report -p $BOBCAT_PID >\\\"$BOBCAT_ARTIFACTS/stacks-$BOBCAT_PID.txt\\\"\"}");
    assert_exit(supervise(XUNIT, "deadlock", "--filter Deadlocks"), 2);
    const char *stacks = shell("find out -name 'stacks-*.txt' -exec cat {} +")->out;
    ck_assert_int_eq(count_text(stacks, "Suite.Faults.TakeBothLocks"), 2);
    assert_has(stacks, "Suite.Faults.Deadlocks");
}
