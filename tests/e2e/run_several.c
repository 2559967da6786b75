/* Commands of several runs, and the time before a run has started. */
#include "tests/e2e/harness.h"

TEST(suites_of_one_name_keep_their_own_failures_and_results)
{
    sim("net8.0/suite", "class A\ntest a: fail\n");
    sim("net9.0/suite", "class B\ntest b\n");
    assert_exit(ctl("run net8.0/suite net9.0/suite --out out"), 1);
    assert_exit(ctl("run net8.0/suite net9.0/suite --failed"), 1);
    ck_assert_int_eq(times_started("net9.0/suite", NULL), 1);
    assert_has(assert_exit(ctl("merge out --out merged"), 1)->out, "PASSED suite-2");
}

TEST(the_last_line_of_a_red_command_is_not_green)
{
    sim("red", "class A\ntest a: fail\n");
    sim("green", "class B\ntest b\n");
    const char *text = assert_exit(ctl("run ./red ./green --quiet --out out"), 1)->out;
    ck_assert_msg(text_ends(text, "\n1 of 2 runs did not pass: red\n"), "%s", text);
    assert_has(assert_exit(ctl("merge out --out merged"), 1)->out, "\n1 of 2 runs did not pass: red\n");
    assert_has(assert_exit(ctl("merge out/green absent --out merged"), 2)->err, "the outcome is unknown");
    ck_assert(text_ends(assert_exit(ctl("run ./green ./green"), 0)->out, "\nAll 2 runs passed\n"));
    ck_assert_int_eq(count_text(assert_exit(ctl("run ./red"), 1)->out, "did not pass"), 0);
}

TEST(a_suite_whose_runner_was_killed_is_not_missing_from_a_merge)
{
    sim("first", "class A\ntest a\n");
    sim("second", "class B\ntest b: hang\n");
    struct job *job = ctl_start("run ./first ./second --json --out out");
    await_start("second", "B.b", 1);
    kill((pid_t)int_at(await_event(job, "run_started", "\"suite\":\"second\""), "pid"), SIGKILL);
    assert_exit(job, 2);
    assert_has(assert_exit(ctl("merge out --out merged"), 2)->out, "INTERRUPTED second");
}

static const char with_stuck_dotnet[] = "PATH=\"$PWD/bin:$PATH\" exec bobcatctl";

static void write_project_that_never_restores(void)
{
    write_file("bin/dotnet", "#!/bin/sh\nexec sleep 1000\n");
    write_file("Shop.csproj", "");
}

TEST(a_restore_is_announced_and_can_be_cancelled)
{
    write_project_that_never_restores();
    struct job *job = shell_start("%s run", with_stuck_dotnet);
    await_output(job, "BUSY restoring Shop.csproj");
    assert_exit(ctl("cancel last"), 0);
    assert_has(assert_exit(job, 2)->out, "CANCELLED Shop");
    assert_no_process_left();
}

TEST(the_timeout_ends_a_restore_and_the_next_suite_runs)
{
    write_project_that_never_restores();
    write_config("{'suites': {'shop': {'target': 'Shop.csproj', 'timeout': '200ms'},"
                 "            'next': {'target': 'next'}}}");
    sim("next", "class A\ntest a\n");
    const char *text = assert_exit(shell("%s run --quiet", with_stuck_dotnet), 2)->out;
    assert_has(text, "the timeout of 200 ms passed while restoring Shop.csproj");
    assert_has(text, "PASSED next");
    ck_assert_int_eq(count_text(text, "BUSY"), 0);
    assert_no_process_left();
}

TEST(arguments_that_cannot_work_start_nothing)
{
    sim("suite", "class A\ntest a\n");
    write_file("empty/notes.txt", "");
    assert_has(assert_exit(ctl("run ./suite --setup 'touch began' -- --list-tests"), 64)->err,
               "bobcatctl list");
    assert_has(assert_exit(ctl("run ./suite empty --setup 'touch began'"), 64)->err, "holds no project");
    assert_has(assert_exit(ctl("run empty/notes.txt --setup 'touch began'"), 64)->err,
               "neither an executable");
    ck_assert(!path_exists("began"));
}

TEST(a_run_does_not_wait_for_the_run_that_started_it)
{
    sim("suite", "class A\ntest a\n");
    assert_has(assert_exit(ctl("run ./suite --setup 'bobcatctl run ./suite' --timeout 20s"), 2)->out,
               "started this one");
}
