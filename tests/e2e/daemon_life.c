/* How a daemon starts, what it makes of a bad client, and how it ends. */
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/lines.h"
#include "tests/e2e/harness_daemon.h"

static const char hanging_suite[] = "test first\n"
                                    "test stuck: hang\n"
                                    "test never\n";

TEST(help_version_and_bad_arguments)
{
    assert_has(assert_exit(shell("bobcatd --help"), 0)->out, "--idle-exit");
    assert_has(assert_exit(shell("bobcatd --version"), 0)->out, BOBCAT_VERSION);
    assert_has(assert_exit(shell("bobcatd --lanes"), 64)->err, "'--lanes'");
    assert_has(assert_exit(shell("bobcatd --idle-exit soon"), 64)->err, "'soon'");
    assert_has(assert_exit(shell("bobcatd --private"), 2)->err, "only bobcatctl");
}

TEST(a_second_daemon_leaves_the_first_alone)
{
    pid_t first = daemon_start("")->pid;
    assert_has(assert_exit(shell("bobcatd"), 2)->err, "already listening");
    ck_assert_int_eq(daemon_pid(), first);
}

TEST(a_file_in_the_sockets_place_is_kept)
{
    write_file(getenv("BOBCAT_SOCKET"), "precious");
    assert_has(assert_exit(ctl("status"), 2)->err, "not a socket");
    ck_assert_str_eq(read_file(getenv("BOBCAT_SOCKET")), "precious");
}

TEST(racing_clients_share_one_daemon)
{
    struct job *clients[12];
    for (size_t i = 0; i < LENGTH(clients); i++)
        clients[i] = ctl_start("status");
    for (size_t i = 0; i < LENGTH(clients); i++)
        assert_exit(clients[i], 0);
    ck_assert_int_gt(daemon_pid(), 0);
    assert_no_process_left();
}

TEST(an_idle_daemon_leaves_but_a_busy_one_stays)
{
    sim("suite", "test a: wait go\n");
    struct job *daemon = daemon_start("--idle-exit 2");
    int visitor = raw_open(HELLO REQUEST("watch"));
    const char *id = run_detached("./suite");
    close(visitor);
    assert_exit(shell("sleep 2.3"), 0);
    ck_assert(!refresh(daemon)->ended);
    write_file("go", "");
    assert_exit(daemon, 0);
    ck_assert(!path_exists(getenv("BOBCAT_SOCKET")));
    assert_exit(ctl("watch %s", id), 0);
}

TEST(a_daemon_that_is_leaving_serves_whoever_had_connected)
{
    struct job *daemon = daemon_start("--idle-exit 2");
    AWAIT(strstr(read_file(printed("/proc/%d/stat", daemon->pid)), ") S ") || daemon->ended);
    kill(daemon->pid, SIGSTOP);
    int early = raw_open(HELLO REQUEST("status"));
    assert_exit(shell("sleep 2.1"), 0);
    kill(daemon->pid, SIGCONT);
    assert_has(raw_answer(early), "\"exitCode\":0");
    assert_exit(daemon, 0);
}

TEST(a_started_daemon_holds_none_of_the_callers_descriptors)
{
    sim("suite", "test a: wait go\n");
    assert_exit(shell("{ bobcatctl run --detach ./suite 4>&1 2>&1; } | cat"), 0);
    await_start("suite", "Tests.a", 1);
    write_file("go", "");
    assert_exit(ctl("watch last"), 0);
}

TEST(a_private_daemon_listens_nowhere_and_ends_with_its_command)
{
    sim("suite", "test a: wait go\n");
    const char *id = run_detached("./suite --private");
    await_start("suite", "Tests.a", 1);
    ck_assert(!path_exists(getenv("BOBCAT_SOCKET")));
    write_file("go", "");
    assert_exit(shell("CI=true bobcatctl watch %s", id), 0);
    ck_assert_int_eq(daemon_pid(), 0);
    assert_no_process_left();
}

TEST(long_paths_and_no_home)
{
    sim("suite", "test a\n");
    const char *deep = printed("%s/%0120d/ö ü", scratch(), 0);
    setenv("BOBCAT_SOCKET", printed("%s/socket", deep), 1);
    setenv("BOBCAT_STATE_DIR", printed("%s/state", deep), 1);
    assert_exit(shell("env -u HOME -u XDG_RUNTIME_DIR -u XDG_STATE_HOME bobcatctl run ./suite"), 0);
    assert_has(raw_answer(raw_open(HELLO REQUEST("status"))), "1 passed");
    assert_exit(ctl("shutdown"), 0);
    assert_no_process_left();
}

TEST(each_run_has_its_own_callers_environment_and_folder)
{
    sim("suite", "test a: sh echo \"${X-unset}\" >>seen\n");
    write_file("other/.keep", "");
    assert_exit(shell("X=one bobcatctl run ./suite"), 0);
    assert_exit(shell("cd other && umask 027 && X=two bobcatctl run ../suite --out out"), 0);
    assert_exit(ctl("run ./suite"), 0);
    ck_assert_str_eq(read_file("seen"), "one\ntwo\nunset\n");
    struct stat file;
    ck_assert_int_eq(stat(find_file("other/out/*/report.json"), &file), 0);
    ck_assert_int_eq(file.st_mode & 0777, 0640);
}

static const struct {
    const char *sent, *said, *code;
} refusals[] = {
    { "nonsense\n", "bad hello", "64" },
    { REQUEST("status"), "must be a hello", "64" },
    { HELLO "[1,2\n", "\"bad request: not valid JSON", "64" },
    { HELLO REQUEST("dance"), "dance", "64" },
    { HELLO REQUEST("cancel"), "one run", "64" },
    { "{\"type\":\"hello\",\"protocol\":99}\n" REQUEST("status"), "bobcatctl shutdown", "2" },
    { "{\"type\":\"hello\",\"protocol\":99}\n", "protocol version 99", "2" },
};

TEST_EACH(a_bad_client_is_told_why, LENGTH(refusals))
{
    daemon_start("");
    const char *answer = raw_answer(raw_open(refusals[_i].sent));
    assert_has(answer, refusals[_i].said);
    assert_has(answer, printed("\"exitCode\":%s}", refusals[_i].code));
    assert_exit(ctl("status"), 0);
}

TEST(another_version_is_warned_and_may_always_shut_down)
{
    struct job *daemon = daemon_start("");
    const char *answer =
        raw_answer(raw_open("{\"type\":\"hello\",\"protocol\":1,\"version\":\"9.9\"}\n" REQUEST("status")));
    ck_assert_ptr_nonnull(find_event(answer, "warning", "bobcatctl shutdown"));
    assert_has(answer, "\"exitCode\":0");
    assert_has(raw_answer(raw_open("{\"type\":\"hello\",\"protocol\":2}\n" REQUEST("shutdown"))),
               "\"exitCode\":0");
    assert_exit(daemon, 0);
}

TEST(a_daemon_outlives_the_replacement_of_its_program)
{
    sim("suite", "test a\n");
    assert_exit(shell("cp " BUILD_DIR "/bobcatd old"), 0);
    pid_t pid = shell_start("exec ./old")->pid;
    AWAIT(daemon_pid() == pid);
    assert_exit(shell("rm old && cp /bin/false old"), 0);
    assert_exit(ctl("run ./suite"), 0);
}

static const char *status_with(const char *padding)
{
    return raw_answer(
        raw_open(printed(HELLO "{\"type\":\"request\",\"command\":\"status\",\"x\":%s}\n", padding)));
}

static const char *nested(size_t depth)
{
    char brackets[256] = "";
    memset(brackets, '[', depth);
    memset(brackets + depth, ']', depth);
    return printed("%s", brackets);
}

TEST(the_limits_of_a_message_from_both_sides)
{
    daemon_start("");
    int room = LINE_MOST_BYTES - (int)strlen("{'type':'request','command':'status','x':''}");
    assert_has(status_with(printed("\"%*s\"", room, "")), "\"exitCode\":0");
    assert_has(status_with(printed("\"%*s\"", room + 1, "")), "16 MiB");
    assert_has(status_with(nested(JSON_MOST_DEPTH - 1)), "\"exitCode\":0");
    assert_has(status_with(nested(JSON_MOST_DEPTH)), "\"exitCode\":64");
}

TEST(a_silent_client_delays_nobody_and_is_sent_away)
{
    daemon_start("");
    int silent = raw_open("{\"type\":\"hel");
    assert_exit(ctl("status"), 0);
    assert_has(raw_answer(silent), "no request came");
}

TEST(a_client_may_close_its_half_and_go_on_reading)
{
    sim("suite", "test a: wait go\n");
    const char *id = run_detached("./suite");
    int socket =
        raw_open(printed(HELLO "{\"type\":\"request\",\"command\":\"watch\",\"operands\":[\"%s\"]}\n", id));
    shutdown(socket, SHUT_WR);
    await_start("suite", "Tests.a", 1);
    write_file("go", "");
    assert_has(raw_answer(socket), "{\"type\":\"done\",\"exitCode\":0}");
}

TEST(a_daemon_out_of_descriptors_says_so_and_recovers)
{
    enum { LIMIT = 32 };
    pid_t pid = daemon_start("")->pid;
    ck_assert_int_eq(prlimit(pid, RLIMIT_NOFILE, &(struct rlimit){ LIMIT, LIMIT }, NULL), 0);
    int sockets[LIMIT];
    for (size_t i = 0; i < LIMIT; i++)
        sockets[i] = raw_open(HELLO);
    assert_has(assert_exit(ctl("status"), 2)->err, "files");
    for (size_t i = 0; i < LIMIT; i++)
        close(sockets[i]);
    AWAIT(descriptors_of(pid) < LIMIT / 2);
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
}

static void assert_partial_report(struct job *client, const char *reason)
{
    assert_exit(client, 2);
    assert_has(all_output(client), reason);
    ck_assert(json_get_bool(report(), "partial"));
    assert_has(text_at(report(), "abortReason"), reason);
    assert_verdict("Tests.first", "passed");
    assert_verdict("Tests.never", "not-run");
    assert_no_process_left();
}

static struct started_run start_hanging(void)
{
    sim("suite", hanging_suite);
    struct started_run run = run_start("./suite --out out");
    await_event(run.job, "test_started", "Tests.stuck");
    return run;
}

TEST_EACH(stopping_the_daemon_ends_runs_with_reports, 2)
{
    struct job *daemon = daemon_start("");
    struct started_run run = start_hanging();
    struct job *watcher = ctl_start("watch --json %s", run.id);
    await_event(watcher, "test_started", "Tests.stuck");
    int silent = raw_open("");
    if (_i == 0) {
        assert_exit(ctl("shutdown"), 0);
        ck_assert(!is_alive(run.runner));
    } else {
        kill(daemon->pid, SIGTERM);
    }
    assert_exit(daemon, 0);
    assert_has(raw_answer(silent), "shut down");
    ck_assert_int_eq(count_events(assert_exit(watcher, 2)->out, "run_finished", ""), 1);
    assert_partial_report(run.job, "shutting down");
}

TEST(a_second_signal_cuts_the_teardown_short)
{
    write_config("{'teardown': 'touch begun; sleep 1000'}");
    struct job *daemon = daemon_start("");
    struct started_run run = start_hanging();
    kill(daemon->pid, SIGTERM);
    await_file("begun");
    kill(daemon->pid, SIGTERM);
    assert_exit(daemon, 0);
    assert_partial_report(run.job, "shutting down");
}

TEST(a_killed_daemon_takes_its_runs_with_it_and_the_next_one_works)
{
    struct started_run run = start_hanging();
    daemon_kill(SIGKILL);
    assert_partial_report(run.job, "daemon went away");
    ck_assert_str_eq(text_at(status_of(run.id), "state"), "interrupted");
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
}

TEST_EACH(a_killed_runner_leaves_an_interrupted_run, 2)
{
    struct started_run run = start_hanging();
    struct job *watcher = ctl_start("watch --json %s", run.id);
    await_event(watcher, "test_started", "Tests.stuck");
    if (_i == 1)
        kill(daemon_pid(), SIGSTOP);
    kill(run.runner, SIGKILL);
    if (_i == 1)
        daemon_kill(SIGKILL);
    assert_has(all_output(assert_exit(run.job, 2)), "runner ended without an answer");
    ck_assert_int_eq(count_events(assert_exit(watcher, 2)->out, "gap", "interrupted"), _i == 0);
    assert_no_process_left();

    assert_has(ctl("status")->out, "interrupted");
    const struct json *recovered = parse_json(ctl("report %s --format json", run.id)->out);
    ck_assert_int_eq(int_at(recovered, "exitCode"), 2);
    ck_assert_str_eq(text_at(test_in(recovered, "Tests.first"), "verdict"), "passed");
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
}

TEST(an_idle_daemon_is_never_woken_and_keeps_no_descriptor_of_a_run)
{
    sim("suite", "test a\n");
    pid_t pid = daemon_start("")->pid;
    const char *children = printed("/proc/%d/task/%d/children", pid, pid);
    int settled = 0;
    for (int round = 0; round < 4; round++) {
        assert_exit(ctl("watch %s", run_detached("./suite")), 0);
        AWAIT(!*read_file(children));
        assert_exit(ctl("status"), 0);
        if (round == 0)
            settled = descriptors_of(pid);
    }
    AWAIT(descriptors_of(pid) <= settled);
    for (int64_t before = -1, after = 0; before != after;) {
        before = process_figure(pid, "voluntary_ctxt_switches");
        assert_exit(shell("sleep 1.2"), 0);
        after = process_figure(pid, "voluntary_ctxt_switches");
    }
}
