/* Resources made of commands, the probes, the hooks and restarts: all that needs no Docker. */
#include <netinet/in.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

#define RUN "run ./suite --out out"
/* A broker whose every command leaves a line in `log`. */
#define BROKER                                                                                               \
    "'broker': {'start': 'echo start >>log', 'restart': 'echo restart >>log; touch healed',"                 \
    "           'stop': 'echo stop >>log'"
#define RESTART_RULE "'on-failure': [{'error': 'unreachable', 'do': 'retry', 'restart': ['broker']}]"

/* Connections are refused until the test listens on it. */
static int bind_port(unsigned *ret)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){ sizeof address });
    *ret = ntohs(address.sin_port);
    return fd;
}

/* Returns the request. */
static const char *answer(int listener, const char *response)
{
    AUTO_CLOSE int peer = accept(listener, NULL, NULL);
    char request[1024] = "";
    ck_assert_int_gt(read(peer, request, sizeof request - 1), 0);
    ck_assert_int_eq(file_write_all(peer, response, strlen(response)), 0);
    return printed("%s", request);
}

static pid_t pid_in(const char *path)
{
    AWAIT(strchr(read_file(path), '\n'));
    return (pid_t)strtol(read_file(path), NULL, 10);
}

TEST(everything_happens_in_order_and_without_docker)
{
    sim("suite", "test a: sh echo test >>log\n");
    write_file("bin/docker", "#!/bin/sh\necho docker >>log\n");
    write_config(
        "{'resources': {" BROKER ", 'ready': {'command': 'echo ready $BOBCAT_RESOURCE >>log'}}},"
        " 'setup': 'echo setup >>log', 'lane-setup': 'echo lane-setup $BOBCAT_LANE >>log',"
        " 'teardown': 'echo teardown >>log', 'lane-teardown': 'echo lane-teardown $BOBCAT_LANE >>log'}");
    assert_exit(shell("PATH=$PWD/bin:$PATH bobcatctl " RUN), 0);
    ck_assert_str_eq(read_file("log"),
                     "start\nready broker\nsetup\nlane-setup 0\ntest\nlane-teardown 0\nteardown\nstop\n");
}

TEST(resources_start_side_by_side)
{
    sim("suite", "test a\n");
    write_config("{'resources': {'one': {'start': 'touch one; until [ -e two ]; do sleep 0.02; done'},"
                 "               'two': {'start': 'touch two; until [ -e one ]; do sleep 0.02; done'}}}");
    assert_exit(ctl(RUN), 0);
}

TEST(a_suite_starts_only_what_it_uses)
{
    sim("suite", "test a\n");
    write_config(
        "{'resources': {" BROKER "}, 'db': {'image': 'busybox'}},"
        " 'suites': {'some': {'target': 'suite', 'uses': ['broker']}, 'none': {'target': 'suite'}}}");
    assert_exit(ctl("run none"), 0);
    ck_assert_str_eq(read_file("log"), "");
    assert_exit(ctl("run some"), 0);
    ck_assert_str_eq(read_file("log"), "start\nstop\n");
}

TEST_EACH(a_service_lives_until_the_teardown, 2)
{
    static const char *const starts[] = { "setsid sleep 600 & echo $! >pid", "echo $$ >pid; exec sleep 600" };
    sim("suite", "test a: sh kill -0 $(cat pid)\n");
    write_config(printed("{'resources': {'service': {'start': '%s', 'ready': {'command': 'test -s pid'}}},"
                         " 'teardown': 'kill -0 $(cat pid) && touch seen'}",
                         starts[_i]));
    assert_exit(ctl(RUN), 0);
    ck_assert(path_exists("seen") && !is_alive(pid_in("pid")));
    assert_no_process_left();
}

TEST(every_failure_is_told_together_before_any_test)
{
    unsigned port;
    bind_port(&port);
    sim("suite", "test a\n");
    write_config(printed(
        "{'resources': {" BROKER "},"
        " 'broken': {'start': 'echo no licence; exit 3', 'stop': 'touch cleaned'},"
        " 'slow': {'start': 'true', 'ready': {'command': 'echo warming; false'}, 'ready-timeout': '2s'},"
        " 'stuck': {'start': 'sleep 600', 'ready-timeout': '100ms'},"
        " 'deaf': {'start': 'true', 'ready': {'tcp': '%u'}, 'ready-timeout': '2s'},"
        " 'db': {'image': 'busybox'}}}",
        port));
    const char *output = all_output(assert_exit(ctl(RUN), 2));
    assert_has(output, "resource broken did not start: its start command failed: exit status 3");
    assert_has(output, "no licence");
    assert_has(output, "resource slow did not start: not ready after 2");
    assert_has(output, "its start command has not returned");
    assert_has(output, "resource deaf did not start: not ready after 2");
    assert_has(output, "resource db did not start: cannot reach a Docker engine");
    assert_has(text_at(report(), "abortReason"), "resource broken");
    assert_has(read_file("out/suite/junit.xml"), "<error");
    ck_assert(!path_exists("suite.record") && path_exists("cleaned"));
    ck_assert_str_eq(read_file("log"), "start\nstop\n");
    assert_no_process_left();
}

TEST(a_docker_that_never_answers_meets_a_deadline)
{
    sim("suite", "test a\n");
    write_file("bin/docker", "#!/bin/sh\ntouch asked\nexec sleep 600\n");
    write_config("{'resources': {'db': {'container': 'db', 'ready-timeout': '1s'}}}");
    struct job *run = shell_start("PATH=$PWD/bin:$PATH exec bobcatctl " RUN);
    await_file("asked");
    assert_exit(ctl("status"), 0);
    assert_has(all_output(assert_exit(run, 2)), "cannot reach a Docker engine: no answer in");
    assert_no_process_left();
}

TEST_EACH(an_http_probe_waits_for_its_status, 3)
{
    static const struct {
        const char *host, *wanted, *early, *late;
    } cases[] = {
        { "127.0.0.1", "", "HTTP/1.1 302 Found\r\n\r\n", "HTTP/1.1 204 No Content\r\n\r\n" },
        { "localhost", ", 'status': 401", "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.0 401 Unauthorized\r\n\r\n" },
        { "127.0.0.1", ", 'not-status': 503", "HTTP/1.1 503 Busy\r\n\r\n", "HTTP/1.1 404 Not Found\r\n\r\n" },
    };
    unsigned port;
    AUTO_CLOSE int server = bind_port(&port);
    ck_assert_int_eq(listen(server, 1), 0);
    sim("suite", "test a\n");
    write_config(
        printed("{'resources': {'api': {'start': 'true', 'ready': {'http': 'http://%s:%u/up?a=1'%s}}}}",
                cases[_i].host, port, cases[_i].wanted));
    struct job *run = ctl_start(RUN);
    assert_has(answer(server, cases[_i].early), printed("GET /up?a=1 HTTP/1.1\r\nHost: %s:", cases[_i].host));
    answer(server, "");
    answer(server, "SSH-2.0-OpenSSH_9.2\r\n");
    ck_assert(!path_exists("suite.record"));
    answer(server, cases[_i].late);
    assert_exit(run, 0);
}

TEST(a_tcp_probe_waits_for_a_listener)
{
    unsigned port;
    AUTO_CLOSE int server = bind_port(&port);
    sim("suite", "test a: unless-file listening fail\n");
    write_config(
        printed("{'resources': {'db': {'start': 'touch begun', 'ready': {'tcp': 'localhost:%u'}}}}", port));
    struct job *run = ctl_start(RUN);
    await_file("begun");
    write_file("listening", "");
    ck_assert_int_eq(listen(server, 1), 0);
    assert_exit(run, 0);
}

TEST(twenty_failures_on_one_dead_broker_cause_one_restart)
{
    sim("suite", "classes 4 5: unless-file healed error broker unreachable\n");
    write_config("{'resources': {" BROKER "}}, 'retries': 1, 'lanes': 4, " RESTART_RULE ","
                 " 'setup': 'echo setup >>log', 'lane-setup': 'echo $BOBCAT_LANE >>lanes'}");
    assert_exit(ctl(RUN), 0);
    ck_assert_str_eq(read_file("log"), "start\nsetup\nrestart\nsetup\nstop\n");
    ck_assert_int_eq(count_text(read_file("lanes"), "3\n"), 2);
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
    ck_assert_str_eq(text_at(report(), "restarts.0.resource"), "broker");
    ck_assert(count_of("flaky") > 0 && count_of("flaky") + count_of("passed") == 20);
}

TEST(no_host_runs_during_a_restart_and_a_bystander_is_not_blamed)
{
    sim("suite", "class Asker: trait RecycleOnRetry=broker\n"
                 "test a: wait busy; first 1 fail\n"
                 "class Bystander\n"
                 "test b: first 1 touch busy; unless-file restarting hang\n");
    write_config("{'retries': 1, 'lanes': 2, 'resources': {'broker': {'start': 'true',"
                 " 'restart': 'touch restarting; until [ -e go ]; do sleep 0.02; done'}}}");
    struct job *run = ctl_start(RUN);
    await_file("restarting");
    happening_vec launches = happenings("suite", "launch", NULL);
    VEC_EACH (launch, &launches)
        ck_assert(!is_alive(launch->pid));
    write_file("go", "");
    assert_exit(run, 0);
    assert_verdict("Asker.a", "flaky");
    assert_verdict("Bystander.b", "passed");
    ck_assert_int_eq(int_at(report(), "retries.performed"), 1);
}

TEST_EACH(a_restart_that_fails_or_is_one_too_many_aborts_and_keeps_results, 2)
{
    static const char *const restarts[] = { "'restart': 'echo jammed; false'", "'max-restarts': 1" };
    static const char *const reasons[] = { "jammed", "max-restarts" };
    sim("suite", "option batch 0\ntest good\ntest bad: fail unreachable\n");
    write_config(printed("{'resources': {'broker': {'start': 'true', 'stop': 'touch stopped', %s}},"
                         " 'retries': 5, " RESTART_RULE "}",
                         restarts[_i]));
    assert_exit(ctl(RUN), 2);
    assert_has(text_at(report(), "abortReason"), reasons[_i]);
    assert_verdict("Tests.good", "passed");
    assert_verdict("Tests.bad", "failed");
    ck_assert(path_exists("stopped"));
}

TEST(a_foreground_service_that_dies_is_named_and_started_again)
{
    sim("suite", "test a: first 1 hang\n");
    write_config("{'resources': {'service': {'start': 'echo $$ >pid; echo serving; exec sleep 600',"
                 " 'stop': 'rm pid', 'ready': {'command': 'test -s pid'}, 'auto-restart': true}}}");
    struct job *run = ctl_start(RUN " --json");
    await_start("suite", "Tests.a", 1);
    kill(pid_in("pid"), SIGKILL);
    ck_assert_str_eq(text_at(await_event(run, "resource_down", "SIGKILL"), "output"), "serving");
    assert_exit(run, 0);
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
    assert_no_process_left();
}

TEST_EACH(a_cancel_tears_down, 2)
{
    static const char *const probes[] = { "true", "touch busy; sleep 600" };
    static const char *const logs[] = { "start\nteardown\nstop\n", "start\nstop\n" };
    sim("suite", "test a: touch busy; hang\n");
    write_config(printed("{'resources': {" BROKER
                         ", 'ready': {'command': '%s'}}}, 'teardown': 'echo teardown >>log'}",
                         probes[_i]));
    struct job *run = ctl_start(RUN);
    await_file("busy");
    kill(run->pid, SIGINT);
    assert_exit(run, 128 + SIGINT);
    AWAIT(text_ends(read_file("log"), "stop\n"));
    ck_assert_str_eq(read_file("log"), logs[_i]);
    assert_no_process_left();
}

TEST(runs_that_share_a_resource_take_turns)
{
    sim("suite", "test a: wait go\n");
    write_config("{'resources': {" BROKER "}}}");
    struct job *first = ctl_start("run ./suite --lock one");
    await_start("suite", "Tests.a", 1);
    struct job *second = ctl_start("run ./suite --lock two --json");
    await_event(second, "run_waiting", "broker");
    write_file("go", "");
    assert_exit(first, 0);
    assert_exit(second, 0);
    ck_assert_str_eq(read_file("log"), "start\nstop\nstart\nstop\n");
}
