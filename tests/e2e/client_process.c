/* The client as a process: its descriptors, its signals, and the daemon that it starts. */
#include <fcntl.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

static const char endless[] = "class A\ntest first\ntest endless: hang\n";

TEST(a_started_daemon_holds_none_of_the_callers_descriptors)
{
    sim("suite", "class A\ntest a: sh ! ls -l /proc/$PPID/fd | grep spare\n");
    assert_exit(
        shell("mkfifo spare; cat spare & (bobcatctl run ./suite 4>spare 2>&1; echo $? >status) | cat; wait"),
        0);
    ck_assert_str_eq(read_file("status"), "0\n");
    ck_assert_int_gt(daemon_pid(), 0);
}
END_TEST

TEST_EACH(a_private_daemon_ends_with_its_command, 2)
{
    sim("suite", "test a\n");
    assert_exit(shell(_i ? "CI=true bobcatctl run ./suite" : "bobcatctl run ./suite --private"), 0);
    ck_assert_int_eq(daemon_pid(), 0);
    assert_no_process_left();
}
END_TEST

TEST(the_daemon_is_the_one_beside_the_real_client)
{
    sim("suite", "test a\n");
    assert_exit(shell("mkdir lone; cp '%s/bobcatctl' lone; ln -s '%s/bobcatctl' link", BUILD_DIR, BUILD_DIR),
                0);
    assert_has(assert_exit(shell("lone/bobcatctl status"), 2)->err,
               "lone/bobcatd, which belongs beside bobcatctl");
    assert_exit(shell("PATH=/nowhere ./link run ./suite <&- >&-"), 0);
}
END_TEST

static const int endings[] = { SIGINT, SIGTERM, SIGHUP };

TEST_EACH(a_signal_cancels_and_waits_for_the_end, LENGTH(endings))
{
    sim("suite", endless);
    struct job *job = ctl_start("run ./suite --out out --teardown 'touch torn-down'");
    await_output(job, "lane 0 A.endless");
    kill(job->pid, endings[_i]);
    assert_exit(job, 128 + endings[_i]);
    ck_assert(path_exists("torn-down"));
    assert_has(text_at(report(), "abortReason"), sigabbrev_np(endings[_i]));
    assert_has(job->out, "STOPPING");
}
END_TEST

TEST(a_second_signal_does_not_wait)
{
    sim("suite", endless);
    struct job *job = ctl_start("run ./suite --teardown 'touch tearing; sleep 1000'");
    await_start("suite", "A.endless", 1);
    kill(job->pid, SIGINT);
    await_file("tearing");
    kill(job->pid, SIGINT);
    assert_exit(job, 130);
    assert_no_process_left();
}
END_TEST

TEST(a_signal_cancels_while_nobody_reads_the_output)
{
    sim("suite", "classes 1 10000\nclass Z\ntest endless: sleep 500ms; touch late; hang\n");
    assert_exit(shell("mkfifo stuck"), 0);
    AUTO_CLOSE int reader = open("stuck", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ck_assert_int_ge(reader, 0);
    struct job *job = ctl_start("run ./suite --json --teardown 'touch torn-down' >stuck");
    await_file("late");
    kill(job->pid, SIGTERM);
    await_file("torn-down");
    kill(job->pid, SIGINT);
    assert_exit(job, 130);
}
END_TEST

TEST(a_closed_output_cancels_a_run_and_ends_a_watcher)
{
    sim("suite", endless);
    assert_exit(shell("(bobcatctl run ./suite --out out; echo $? >status) | head -n 1"), 0);
    ck_assert_str_eq(read_file("status"), "141\n");
    assert_has(text_at(report(), "abortReason"), "output was closed");
    assert_exit(shell("bobcatctl watch | true"), 0);
    assert_no_process_left();
}
END_TEST

TEST(a_full_output_fails_a_report_and_changes_no_verdict)
{
    sim("suite", "test a\n");
    assert_has(assert_exit(ctl("run ./suite >/dev/full"), 0)->err, "No space left");
    assert_has(assert_exit(ctl("report >/dev/full"), 2)->err, "No space left");
}
END_TEST

TEST(a_lost_connection_is_never_a_pass)
{
    sim("suite", endless);
    struct job *job = ctl_start("run ./suite --json");
    await_start("suite", "A.endless", 1);
    kill((pid_t)int_at(await_event(job, "run_started", ""), "pid"), SIGKILL);
    ck_assert_str_ne(assert_exit(job, 2)->err, "");
}
END_TEST
