#include "tests/e2e/harness_findings.h"

TEST(each_kind_is_found_and_its_command_reproduces_it)
{
    sim("my suite", "class Seeds\ntest a\n"
                    "class Bystander\ntest a\n"
                    "class It's(odd)|$HOME\ntest a\n"
                    "class Needy\ntest fine\ntest a: unless-ran Seeds fail no rows\n"
                    "class Victim\ntest a: if-ran It's(odd)|$HOME fail spoilt\n"
                    "class Red\ntest a: fail always\n"
                    "class Flake\ntest a: first 1 fail once\n");
    const struct job *sweep = assert_exit(ctl("sweep './my suite' --lanes 3 --json --out swept"), 0);
    ck_assert_int_eq(length_at(parse_json(read_file(find_file("swept/*/report.json"))), "findings"), 4);
    assert_finding(sweep, "Flake.a", "environment-sensitive", "");
    assert_reproduces(assert_finding(sweep, "Needy.a", "order-dependent", "Seeds"), 2);
    assert_reproduces(assert_finding(sweep, "Victim.a", "interference-victim", "It's(odd)|$HOME"), 2);
    assert_reproduces(assert_finding(sweep, "Red.a", "failed-in-both", ""), 1);
}

TEST(strict_makes_a_finding_fail_the_sweep)
{
    sim("suite", "class A\ntest a\nclass B\ntest b: unless-ran A fail no rows\n");
    const char *said = all_output(assert_exit(ctl("sweep ./suite --strict"), 1));
    assert_has(said, "order-dependent");
    assert_has(said, "bobcatctl run suite --filter ClassName=B");
}

TEST(a_clean_sweep_costs_a_host_for_each_group_and_one_more)
{
    sim("suite", "classes 6 2\n");
    const char *said = all_output(assert_exit(ctl("sweep ./suite --lanes 4 --strict"), 0));
    ck_assert_uint_eq(happenings("suite", "run", NULL).count, 7);
    assert_has(said, "12 tests");
    assert_has(said, "6 groups");
    assert_exit(ctl("sweep ./suite --filter ClassName=None"), 2);
}

TEST(lane_setup_clears_the_rows_that_would_hide_a_need)
{
    sim("suite", "class A\ntest seeds: sh touch rows$BOBCAT_LANE\n"
                 "class B\ntest reads: sh test -e rows$BOBCAT_LANE\n");
    const struct job *sweep =
        assert_exit(ctl("sweep ./suite --json --lane-setup 'rm -f rows$BOBCAT_LANE'"), 0);
    assert_reproduces(assert_finding(sweep, "B.reads", "order-dependent", "A"), 1);
}

TEST(two_hosts_that_collide_are_contention)
{
    /* The baseline and the solo pass wait for each other, and both fail. */
    sim("suite", "class A\ntest binds: if-lane 0 touch zero; if-lane 1 touch one; wait zero; wait one; "
                 "first 2 fail address in use\n");
    const struct job *sweep = assert_exit(ctl("sweep ./suite --lanes 2 --json"), 0);
    assert_finding(sweep, "A.binds", "environment-sensitive", "");
}

TEST(each_test_finds_a_need_inside_a_class)
{
    sim("suite", "option short-names\nclass A\ntest opens\ntest reads (1): unless-ran A.opens fail closed\n");
    const struct job *sweep = assert_exit(ctl("sweep ./suite --each test --json"), 0);
    assert_reproduces(assert_finding(sweep, "A.reads (1)", "order-dependent", "A"), 1);
}

TEST(one_cause_among_64_classes_takes_at_most_16_more_hosts)
{
    sim("suite", "classes 63 1\nclass Victim\ntest a: if-ran C41 fail spoilt\n");
    assert_finding(assert_exit(ctl("sweep ./suite --lanes 4 --json"), 0), "Victim.a", "interference-victim",
                   "C41");
    ck_assert_uint_le(happenings("suite", "run", NULL).count, 65 + 16);
}

TEST(a_crash_is_no_finding_and_leaves_the_sweep_unfinished)
{
    sim("suite", "class A\ntest a\nclass B\ntest dies: unless-ran A crash\n"
                 "class C\ntest c: if-ran A fail spoilt\n");
    const struct job *sweep = assert_exit(ctl("sweep ./suite --lanes 2 --json"), 2);
    ck_assert_int_eq(count_events(sweep->out, "finding", ""), 1);
    assert_finding(sweep, "C.c", "interference-victim", "A");
    assert_has(text_at(find_event(sweep->out, "run_finished", ""), "reason"), "B.dies");
}

TEST(a_stall_is_no_finding_and_leaves_the_sweep_unfinished)
{
    sim("suite", "option batch 0\nclass A\ntest a\nclass B\ntest waits: if-ran A hang\n");
    const struct job *sweep = assert_exit(ctl("sweep ./suite --stall-after 2s --on-stall kill --json"), 2);
    ck_assert_int_eq(count_events(sweep->out, "finding", ""), 0);
    assert_has(text_at(find_event(sweep->out, "run_finished", ""), "reason"), "B.waits");
}

TEST(a_cancelled_sweep_keeps_what_it_found)
{
    sim("suite", "class A\ntest red: fail always\nclass B\ntest b: after 3 hang; if-ran A fail spoilt\n");
    struct job *sweep = ctl_start("sweep ./suite --out out");
    await_start("suite", "B.b", 4);
    assert_exit(ctl("cancel last"), 0);
    assert_exit(sweep, 2);
    ck_assert_int_eq(length_at(report(), "findings"), 2);
    ck_assert_str_eq(text_at(report(), "findings.0.kind"), "failed-in-both");
    ck_assert_str_eq(text_at(report(), "findings.1.kind"), "interference-victim");
}

TEST(repeats_spread_over_the_lanes_and_give_a_rate)
{
    sim("suite", "class A\ntest a: if-lane 0 wait other; if-lane 1 touch other; first 2 fail cold; first 1 "
                 "fail wet\n");
    const char *said =
        all_output(assert_exit(ctl("run ./suite --repeat 10 --lanes 2 --retries 2 --out out"), 1));
    ck_assert_int_eq(times_started("suite", "A.a"), 10);
    assert_verdict("A.a", "failed");
    assert_has(said, "3 of 10");
    assert_has(said, "cold");
    assert_has(said, "wet");
}

TEST(until_failure_ends_at_the_first_failed_repetition)
{
    sim("suite", "class A\ntest a: after 4 fail worn out\nclass B\ntest b\n");
    assert_has(all_output(assert_exit(ctl("run ./suite --repeat until-failure"), 1)), "1 of 5");
    ck_assert_int_eq(times_started("suite", "A.a"), 5);
}

TEST(a_sweep_refuses_the_flag_that_it_would_ignore)
{
    sim("suite", "classes 2 1\n");
    assert_has(assert_exit(ctl("sweep ./suite --repeat 3"), 64)->err, "run --repeat");
    ck_assert_int_eq(times_started("suite", NULL), 0);
}

TEST(merged_sweeps_do_not_vouch_for_classes_that_never_met)
{
    sim("suite", "class A\ntest a\nclass B\ntest b: if-ran A fail broken\n");
    assert_exit(ctl("sweep ./suite --shard 1/2 --out out"), 0);
    assert_exit(ctl("sweep ./suite --shard 2/2 --out out"), 0);
    assert_has(assert_exit(ctl("merge out --out merged"), 0)->out, "Safe for lanes, within each shard");
}
