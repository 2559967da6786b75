/* The scripted host and the harness are what other tests measure with, so they are checked by themselves. */
#include "tests/e2e/harness.h"

TEST(first_counts_across_processes_and_for_each_test)
{
    sim("suite", "tests 2: first 2 fail\n");
    assert_has(assert_exit(shell("./suite"), 2)->out, "total: 2, failed: 2");
    assert_exit(shell("./suite"), 2);
    assert_exit(shell("./suite"), 0);
    ck_assert_int_eq(times_started("suite", "Tests.t2"), 3);
}

TEST(conditions_see_the_process_and_its_surroundings)
{
    sim("suite", "class A\n"
                 "test early: if-ran B fail; unless-lane 3 fail; if-alone fail\n"
                 "class B\n"
                 "test late: unless-ran A.early fail; if-file suite.script error\n"
                 "test command: sh true; false\n");
    ck_assert_str_eq(shell("BOBCAT_LANE=3 ./suite")->out,
                     "error B.late\nfailed B.command\ntotal: 3, failed: 2\n");
    ck_assert_int_eq(await_start("suite", "B.late", 1).lane, 3);
}

TEST(classes_run_side_by_side_and_a_leak_is_seen)
{
    sim("suite", "option parallel 2\n"
                 "classes 2 1: wait go; leak-setsid\n");
    struct job *job = shell_start("./suite");
    await_start("suite", NULL, 2);
    write_file("go", "");
    assert_exit(job, 0);
    happening_vec leaks = happenings("suite", "leak", NULL);
    ck_assert_uint_eq(leaks.count, 2);
    VEC_EACH (leak, &leaks) {
        pid_t pid = (pid_t)strtol(leak->text, NULL, 10);
        ck_assert(is_alive(pid));
        kill(pid, SIGKILL);
    }
    assert_no_process_left();
}

TEST(a_mistake_in_a_script_names_its_line)
{
    sim("suite", "test a\ntest b: explode\n");
    assert_has(assert_exit(shell("./suite"), 4)->err, "suite.script:2: unknown step 'explode'");
}
