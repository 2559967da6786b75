/* Nothing that a host starts outlives it, whoever is killed. */
#include "tests/e2e/harness.h"

enum victim { CLIENT, DAEMON, RUNNER, KEEPER, HOST, N_VICTIMS };

TEST_EACH(a_deaf_host_and_its_detached_child_end_after_a_kill, N_VICTIMS)
{
    sim("suite", "option deaf\ntest a: leak-setsid; touch busy; first 1 hang\n");
    struct job *run = ctl_start("run ./suite --json");
    await_file("busy");
    pid_t host = await_start("suite", "Tests.a", 1).pid;
    const pid_t victims[N_VICTIMS] = {
        [CLIENT] = run->pid,
        [DAEMON] = daemon_pid(),
        [RUNNER] = (pid_t)int_at(await_event(run, "run_started", ""), "pid"),
        [KEEPER] = (pid_t)strtol(strstr(read_file(printed("/proc/%d/status", host)), "PPid:") + 5, NULL, 10),
        [HOST] = host,
    };
    ck_assert_int_gt(victims[_i], 1);
    kill(victims[_i], SIGKILL);
    ck_assert_int_ne(await_end(run)->exit_code, 0);
    assert_no_process_left();
}

TEST(a_host_s_flood_of_output_is_bounded_and_says_so)
{
    sim("suite", "test a: flood 40M; print the end\n");
    assert_exit(ctl("run ./suite --out out"), 0);
    const char *logs = shell("cat out/suite/logs/*")->out;
    ck_assert_uint_lt(strlen(logs), 5 << 20);
    ck_assert(strstr(logs, "of output was cut here") && strstr(logs, "the end\n"));
}
