/* What one run teaches the next. */
#include <sched.h>
#include <sys/param.h>

#include "tests/e2e/harness.h"

#define THREE_CLASSES "class A\ntest a\nclass B\ntest b: unless-file fixed fail boom\nclass C\ntest c\n"

static int selected(const struct job *run)
{
    return (int)int_at(find_event(run->out, "tests_planned", ""), "selected");
}

static int lanes_with(const char *flags)
{
    return (int)int_at(
        find_event(assert_exit(ctl("run ./suite --json %s", flags), 0)->out, "run_started", ""), "lanes");
}

TEST(failed_runs_what_failed_until_it_passes)
{
    sim("suite", THREE_CLASSES);
    assert_exit(ctl("run ./suite"), 1);
    assert_exit(ctl("run ./suite --filter A.a"), 0);
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 1)), 1);
    write_file("fixed", "");
    assert_exit(ctl("run ./suite --failed"), 0);
    assert_has(all_output(assert_exit(ctl("run ./suite --failed"), 0)), "Nothing to run");
    ck_assert_int_eq(times_started("suite", "B.b"), 3);
    ck_assert_int_eq(times_started("suite", "C.c"), 1);
}

TEST(builds_for_two_frameworks_do_not_settle_each_others_failures)
{
    sim("net8/suite", "class A\ntest a: fail boom\n");
    sim("net10/suite", "class A\ntest a\n");
    write_file("net8/suite.runtimeconfig.json", "{\"runtimeOptions\": {\"tfm\": \"net8.0\"}}");
    write_file("net10/suite.runtimeconfig.json", "{\"runtimeOptions\": {\"tfm\": \"net10.0\"}}");
    assert_exit(ctl("run net8/suite net10/suite"), 1);
    assert_exit(ctl("run net8/suite --failed"), 1);
    assert_has(all_output(assert_exit(ctl("run net10/suite --failed"), 0)), "Nothing to run");

    /* Nor does a build's history hang on its place in the command. */
    sim("net10/suite", "class A\ntest a: fail boom\n");
    assert_exit(ctl("run net8/suite net10/suite --out out"), 1);
    assert_exit(ctl("run net10/suite --failed"), 1);
    assert_has(assert_exit(ctl("merge out --out merged"), 1)->out, "FAILED suite (net10.0)");
}

TEST_EACH(suites_of_one_name_do_not_settle_each_others_failures, 2)
{
    sim("green/suite", "class A\ntest a\n");
    sim("red/suite", "class A\ntest a: fail boom\n");
    if (_i)
        assert_exit(ctl("run green/suite red/suite"), 1);
    else
        assert_exit(shell("bobcatctl run red/suite; bobcatctl run green/suite"), 0);
    assert_exit(ctl("run red/suite --failed"), 1);
}

TEST(failed_follows_a_suite_to_another_build_folder)
{
    sim("debug/suite", THREE_CLASSES);
    assert_exit(ctl("run debug/suite"), 1);
    sim("release/suite", THREE_CLASSES);
    ck_assert_int_eq(selected(assert_exit(ctl("run release/suite --failed --json"), 1)), 1);
    write_file("release/fixed", "");
    assert_exit(ctl("run release/suite --failed"), 0);
    assert_has(all_output(assert_exit(ctl("run release/suite --failed"), 0)), "Nothing to run");
}

TEST_EACH(failed_repeats_a_run_that_was_red_through_no_test, 4)
{
    static const char *const runs[][2] = {
        { "class A\ntest a: stray fail boom\ntest b\n", "" },
        { "class A\ntest a\ntest b\non exit: crash\n", "" },
        { "class A\ntest a\ntest b\non discover: crash\n", "" },
        { "class A\ntest a\ntest b\n", "--setup false" },
    };
    sim("suite", runs[_i][0]);
    ck_assert_int_ne(ctl("run ./suite %s", runs[_i][1])->exit_code, 0);
    sim("suite", "class A\ntest a\ntest b\n");
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 0)), 2);
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 0)), 0);
}

TEST(failed_is_not_widened_by_its_own_false_start)
{
    sim("suite", THREE_CLASSES);
    assert_exit(ctl("run ./suite"), 1);
    assert_exit(ctl("run ./suite --failed --setup false"), 2);
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 1)), 1);
}

TEST(failed_takes_up_a_flake_that_failed_its_run)
{
    sim("suite", "class A\ntest a: first 1 fail boom\ntest b\n");
    assert_exit(ctl("run ./suite --retries 1 --fail-on-flaky"), 1);
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 0)), 1);
}

TEST(failed_says_when_it_has_no_run_to_go_by)
{
    sim("suite", THREE_CLASSES);
    for (int turn = 0; turn < 2; turn++)
        assert_has(all_output(assert_exit(ctl("run ./suite --failed --quiet"), 0)), "has not run");
}

TEST(failed_is_of_this_worktree_and_times_are_of_the_repository)
{
    assert_exit(
        shell("git init -q main && cd main && git -c user.name=t -c user.email=t@example.com commit -q "
              "--allow-empty -m start && git worktree add -q ../other"),
        0);
    sim("main/suite", "class A\ntest a: took 40s; fail boom\n");
    sim("other/suite", "class A\ntest a\n");
    assert_exit(shell("cd main && bobcatctl run ./suite"), 1);
    assert_has(assert_exit(shell("cd other && bobcatctl list ./suite"), 0)->out, "40.");
    ck_assert_int_eq(selected(assert_exit(shell("cd other && bobcatctl run ./suite --failed --json"), 0)), 0);
    assert_exit(shell("cd other && bobcatctl run ./suite"), 0);
    assert_exit(shell("cd main && bobcatctl run ./suite --failed"), 1);
}

TEST_EACH(failed_takes_up_a_run_that_was_cancelled_or_killed, 2)
{
    sim("suite",
        "option batch 0\nclass A\ntest passes\ntest waits: unless-file go hang\ntest fails: fail boom\n");
    struct job *run = ctl_start("run ./suite --json");
    await_event(run, "test_started", "A.waits");
    pid_t runner = (pid_t)int_at(find_event(run->out, "run_started", ""), "pid");
    ck_assert_int_gt(runner, 1);
    kill(_i ? runner : run->pid, _i ? SIGKILL : SIGINT);
    ck_assert_int_ne(await_end(run)->exit_code, 0);
    write_file("go", "");
    ck_assert_int_eq(selected(assert_exit(ctl("run ./suite --failed --json"), 1)), _i ? 3 : 2);
}

TEST(failed_follows_a_row_that_has_a_new_name_in_every_build)
{
    for (int build = 0; build < 3; build++) {
        sim("suite", printed("class A\ntest plain\ntest row(%d): fail boom\n", build));
        assert_exit(ctl("run ./suite %s", build > 0 ? "--failed" : ""), 1);
    }
    ck_assert_int_eq(times_started("suite", "A.plain"), 1);
}

TEST(groups_that_failed_start_first)
{
    sim("suite", "class A\ntest a: took 9s\nclass B\ntest b: took 9s\nclass C\ntest c: took 9s\n"
                 "class D\ntest d: took 9s\nclass E\ntest e: took 1s; fail boom\n");
    assert_exit(ctl("run ./suite --lanes 2"), 1);
    struct job *run = assert_exit(ctl("run ./suite --lanes 2 --json"), 1);
    bool holds_the_failure = false;
    JSON_EACH (test, json_get(find_event(run->out, "lane_started", ""), "tests"))
        holds_the_failure |= test->number == 4;
    ck_assert(holds_the_failure);
}

TEST(list_expects_what_earlier_runs_took_even_after_a_narrow_one)
{
    sim("suite", "class A\ntest a: took 200s\nclass B\ntest b: took 100s\nclass C\ntest c: took 100s\n");
    assert_lacks(assert_exit(ctl("list ./suite"), 0)->out, "6m 4");
    assert_exit(ctl("run ./suite"), 0);
    assert_exit(ctl("run ./suite --filter B.b"), 0);
    const char *listing = assert_exit(ctl("list ./suite"), 0)->out;
    assert_has(listing, "6m 4");
    assert_has(listing, "3m 2");
}

TEST(auto_is_half_the_cores_or_fewer_when_one_group_holds_the_run_up)
{
    cpu_set_t cores;
    ck_assert_int_eq(sched_getaffinity(0, sizeof cores, &cores), 0);
    int half = MAX(CPU_COUNT(&cores) / 2, 1);
    sim("suite", "class A\ntest a: took 100s\nclass B\ntest b: took 50s\n");
    ck_assert_int_eq(lanes_with("--lanes auto"), half);
    ck_assert_int_eq(lanes_with("--lanes auto"), MIN(half, 2));
    ck_assert_int_eq(lanes_with("--lanes auto --max-lanes 1"), 1);
}

TEST(max_lanes_caps_the_file_and_not_the_flag)
{
    sim("suite", "classes 6 1\n");
    write_config("{'lanes': 5, 'max-lanes': 2}");
    ck_assert_int_eq(lanes_with(""), 2);
    ck_assert_int_eq(lanes_with("--lanes 4"), 4);
}

TEST(history_that_cannot_be_kept_changes_no_verdict)
{
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
    assert_exit(shell("rm -r $BOBCAT_STATE_DIR/history && touch $BOBCAT_STATE_DIR/history"), 0);
    assert_has(assert_exit(ctl("run ./suite"), 0)->err, "History was not kept");
}

TEST(daemons_that_share_a_state_folder_lose_no_run)
{
    sim("suite", "test a: fail boom\n");
    assert_exit(shell("for i in 1 2 3 4 5 6; do bobcatctl run ./suite --private --lock off & done; wait"), 0);
    ck_assert_int_eq(int_at(parse_json(assert_exit(ctl("ledger --json"), 0)->out), "failed"), 6);
}
