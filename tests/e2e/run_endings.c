/* Runs that end early, hosts that leave things behind, and memory. */
#include "tests/e2e/harness.h"

static const char third_of_five_hangs[] =
    "class A\ntest a\ntest b\ntest c: leak-setsid; hang\ntest d\ntest e\n";

static struct job *start_hanging(const char *arguments)
{
    sim("suite", third_of_five_hangs);
    struct job *job = ctl_start("run ./suite --json --out out %s", arguments);
    await_event(job, "test_started", "A.c");
    return job;
}

static void assert_partial(void)
{
    ck_assert(json_get_bool(report(), "partial"));
    ck_assert_int_eq(int_at(report(), "exitCode"), 2);
    assert_count("passed", 2);
    assert_count("notRun", 2);
    assert_verdict("A.c", "indeterminate");
    ck_assert_str_eq(text_at(report(), "inFlight.0.test"), "A.c");
    ck_assert_int_eq(int_at(report(), "inFlight.0.pid"), await_start("suite", "A.c", 1).pid);
    ck_assert_int_eq(int_at(report(), "inFlight.0.lane"), 0);
}

TEST_EACH(a_signal_leaves_partial_reports_and_tears_down, 3)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
    struct job *job = start_hanging("--teardown 'touch torn'");
    kill(job->pid, signals[_i]);
    assert_exit(job, 128 + signals[_i]);
    assert_partial();
    ck_assert(path_exists("torn"));
    assert_no_process_left();
}

TEST(partial_reports_come_before_teardown_and_a_second_signal_skips_it)
{
    struct job *job = start_hanging("--teardown 'touch tearing; sleep 1000'");
    kill(job->pid, SIGINT);
    await_file("tearing");
    assert_partial();
    kill(job->pid, SIGINT);
    assert_exit(job, 128 + SIGINT);
    assert_no_process_left();
}

TEST(a_killed_client_cancels_its_run)
{
    kill(start_hanging("--teardown 'touch torn'")->pid, SIGKILL);
    await_file("torn");
    assert_no_process_left();
    assert_partial();
    assert_has(text_at(report(), "abortReason"), "client went away");
}

TEST(a_killed_daemon_leaves_no_host_and_a_client_that_says_so)
{
    struct job *job = start_hanging("");
    daemon_kill(SIGKILL);
    assert_exit(job, 2);
    assert_partial();
    assert_has(job->out, "the daemon went away");
    assert_no_process_left();
}

TEST(cancel_ends_the_whole_command)
{
    sim("later", "class B\ntest b\n");
    struct job *job = start_hanging("./later");
    assert_exit(ctl("cancel last"), 0);
    assert_has(assert_exit(job, 2)->err, "remaining suites were not run");
    assert_partial();
    ck_assert_int_eq(times_started("later", NULL), 0);
}

TEST(the_timeout_cancels_in_any_phase)
{
    sim("suite", "class A\ntest a: hang\n");
    assert_exit(ctl("run ./suite --timeout 500ms --out out"), 2);
    assert_has(text_at(report(), "abortReason"), "timeout");
    assert_exit(ctl("run ./suite --timeout 500ms --out out --setup 'sleep 1000'"), 2);
    assert_has(text_at(report(), "abortReason"), "timeout");
    assert_no_process_left();
}

TEST(a_cancel_cuts_before_kill_short)
{
    struct job *job =
        start_hanging("--stall-after 2s --on-stall abort --before-kill 'touch dumping; sleep 1000'");
    await_file("dumping");
    ck_assert(json_get_bool(report(), "partial"));
    kill(job->pid, SIGINT);
    assert_exit(job, 128 + SIGINT);
    assert_no_process_left();
}

TEST(leftover_processes_are_ended_and_reported)
{
    sim("suite", "class A\ntest a: leak\ntest b: leak-setsid\n");
    assert_has(all_output(assert_exit(ctl("run ./suite --quiet"), 0)), "left 2 processes behind");
    happening_vec leaks = happenings("suite", "leak", NULL);
    ck_assert_uint_eq(leaks.count, 2);
    VEC_EACH (leak, &leaks)
        ck_assert(!is_alive((pid_t)strtol(leak->text, NULL, 10)));
}

TEST_EACH(a_host_that_will_not_exit_is_killed_and_its_verdicts_stand, 2)
{
    sim("suite", "option deaf\non exit: hang\nclass A\ntest a\n");
    assert_exit(ctl("run ./suite --out out %s", _i ? "--before-kill 'kill -ABRT $BOBCAT_PID; sleep 1'" : ""),
                0);
    assert_verdict("A.a", "passed");
    ck_assert(json_get_bool(node_at(report(), "stalls.0"), "killed"));
    assert_no_process_left();
}

TEST(a_rebuild_aborts_the_run)
{
    sim("suite", "class A\ntest a: hang\n");
    assert_exit(shell("cp --remove-destination %s/simhost suite", BUILD_DIR), 0);
    struct job *job = ctl_start("run ./suite --out out");
    await_start("suite", "A.a", 1);
    assert_exit(shell("cp suite new && mv new suite"), 0);
    assert_exit(job, 2);
    assert_has(text_at(report(), "abortReason"), "rebuilt");
}

TEST(memory_growth_is_put_down_to_a_test_that_had_the_host_to_itself)
{
    sim("suite", "class A\ntest lean\ntest greedy: wait grow; alloc 200M; wait go\n");
    struct job *job = ctl_start("run ./suite --json --out out");
    await_event(job, "test_started", "A.greedy");
    int samples = count_events(refresh(job)->out, "memory", "");
    AWAIT(count_events(refresh(job)->out, "memory", "") > samples);
    write_file("grow", "");
    AWAIT(shell("grep -q '\"bytes\":2[0-9]\\{8\\}' %s", job->out_path)->exit_code == 0);
    write_file("go", "");
    assert_exit(job, 0);
    ck_assert_int_ge(int_at(report(), "memory.peakBytes"), 200000000);
    ck_assert_str_eq(text_at(report(), "memory.growth.0.test"), "A.greedy");
}

TEST(the_heartbeat_leads_with_the_longest_running_test)
{
    sim("suite", "class A\ntest slow: wait go\n");
    struct job *job = ctl_start("run ./suite --json --heartbeat 100ms");
    ck_assert_int_eq(int_at(await_event(job, "heartbeat", "A.slow"), "total"), 1);
    write_file("go", "");
    assert_exit(job, 0);
}

TEST(a_host_that_floods_its_output_leaves_a_bounded_log)
{
    sim("suite", "class A\ntest a: flood 300M\n");
    assert_exit(ctl("run ./suite --out out"), 0);
    ck_assert_str_eq(assert_exit(shell("find out -size +40M"), 0)->out, "");
    assert_exit(shell("grep -q 'cut' out/suite/logs/host-*.log"), 0);
}

TEST(a_cancel_between_two_suites_of_a_detached_command_is_not_green)
{
    sim("first", "class A\ntest a\n");
    sim("second", "class B\ntest b\n");
    const char *id = assert_exit(ctl("run ./first ./second --detach --teardown "
                                     "'touch tearing; until test -e go; do sleep 0.01; done'"),
                                 0)
                         ->out;
    struct job *watcher = ctl_start("watch --json %s", id);
    await_file("tearing");
    kill((pid_t)int_at(await_event(watcher, "run_started", ""), "pid"), SIGUSR1);
    write_file("go", "");
    assert_exit(watcher, 2);
    ck_assert_int_eq(times_started("second", NULL), 0);
}

TEST(a_host_that_dies_while_it_stands_by_is_reported)
{
    sim("suite", "on start: if-lane 1 first 1 crash\non discover: wait go\nclasses 4 1\n");
    struct job *job = ctl_start("run ./suite --lanes 2 --json --out out");
    await_event(job, "host_exited", "\"lane\":1");
    write_file("go", "");
    assert_exit(job, 0);
    assert_has(ctl("report")->out, "SIGABRT");
}

TEST(output_that_a_shutdown_cuts_short_is_not_a_success)
{
    sim("suite", "option no-record\nclasses 200 100\n");
    assert_exit(ctl("run ./suite --quiet"), 0);
    struct job *job =
        shell_start("{ bobcatctl report --format json; echo $? >code; } | "
                    "{ head -c 1; touch reading; until test -e go; do sleep 0.01; done; cat; } >copy");
    await_file("reading");
    pid_t daemon = daemon_pid();
    kill(daemon, SIGTERM);
    AWAIT(daemon_pid() != daemon);
    write_file("go", "");
    assert_exit(job, 0);
    ck_assert_str_eq(read_file("code"), "2\n");
    ck_assert_str_ne(job->err, "");
}

TEST(a_run_that_selects_nothing_has_nothing_in_flight)
{
    sim("suite", "class A\ntest a\n");
    ck_assert_int_eq(count_text(assert_exit(ctl("run ./suite --filter Nothing"), 2)->out, "in flight"), 0);
}
