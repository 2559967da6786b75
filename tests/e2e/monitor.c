/* Publishing, to a mock console that appends each batch it accepts to the file `batches`. */
#include <event2/buffer.h>
#include <event2/event.h>
#include <event2/http.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

enum manner { NEW, OLD, SLOW, SILENT, DYING, BROKEN };

static const char *const newer_types[] = { "worker_started", "test_started", "test_finished", "test_stalled",
                                           "run_progress" };

static int count_newer(const char *batch)
{
    int count = 0;
    for (size_t at = 0; at < LENGTH(newer_types); at++)
        count += count_text(batch, printed("{\"type\":\"%s\"", newer_types[at]));
    return count;
}

static void on_request(struct evhttp_request *request, void *user)
{
    enum manner manner = *(enum manner *)user;
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    evbuffer_add(body, "\n", 2);
    const char *batch = (const char *)evbuffer_pullup(body, -1);
    bool is_ping = strcmp(evhttp_request_get_uri(request), "/api/ping") == 0;
    const char *type = evhttp_find_header(evhttp_request_get_input_headers(request), "Content-Type");
    bool refused = !text_equal(type, "application/json") || (manner == OLD && count_newer(batch) > 0);
    if (manner == DYING && !is_ping)
        _exit(0);
    if (!is_ping && !refused) {
        AUTO_CLOSE int fd = open("batches", O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
        file_write_all(fd, batch, strlen(batch));
    }
    if (manner != SILENT && (manner != SLOW || is_ping))
        evhttp_send_reply(request, is_ping ? 200 : refused ? 400 : manner == BROKEN ? 503 : 202, NULL, NULL);
}

/* Returns its address. */
static const char *start_console(enum manner manner)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    ck_assert(bind(fd, (struct sockaddr *)&address, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
              getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    if (fork() == 0) {
        signal(SIGPIPE, SIG_IGN);
        struct event_base *base = event_base_new();
        struct evhttp *server = evhttp_new(base);
        evhttp_set_gencb(server, on_request, &manner);
        evhttp_accept_socket(server, fd);
        _exit(event_base_dispatch(base));
    }
    const char *url = printed("http://127.0.0.1:%u/", ntohs(address.sin_port));
    setenv("BOBCAT_MONITOR_URL", url, 1);
    return url;
}

static void await_published(const char *part)
{
    AWAIT(strstr(read_file("batches"), part));
}

/* The first event of this type that holds `part`. */
static const struct json *published(const char *type, const char *part)
{
    const char *start = printed("{\"type\":\"%s\"", type);
    for (const char *at = read_file("batches"); (at = strstr(at, start)); at++) {
        const char *event = printed("%.*s", (int)strcspn(at, "}") + 1, at);
        if (strstr(event, part))
            return parse_json(event);
    }
    ck_abort_msg("no %s with %s in:\n%.3000s", type, part, read_file("batches"));
    return NULL;
}

/* Teardown holds the run open until the console has had the last of its progress. */
static struct job *run_until_published(const char *flags, const char *last, int exit_code)
{
    assert_exit(shell("mkfifo hold"), 0);
    struct job *run = ctl_start("run ./suite --monitor --json --teardown 'cat hold' %s", flags);
    await_published(last);
    assert_exit(shell("echo >hold"), 0);
    assert_exit(run, exit_code);
    await_published("run_finished");
    return run;
}

TEST(a_run_is_published_from_start_to_finish)
{
    start_console(NEW);
    setenv("BOBCAT_RUN_TAG", "ticket-7", 1);
    sim("suite",
        "class A\ntest passes: took 1500ms\ntest flake: first 1 fail boom; took 77s\ntest skipped: skip\n"
        "test rows: row failed bad; row passed\ntest left_out\n");
    write_config(
        "{'retries': 1, 'filter': 'Name!~left_out', 'env': {'PASSWORD': 'hunter2'},"
        " 'resources': {'broker': {'start': 'true', 'restart': 'true', 'ready': {'command': 'true'}}},"
        " 'on-failure': [{'error': 'boom', 'do': 'retry', 'restart': ['broker']}]}");
    struct job *run = run_until_published("", "\"durationMs\":77000", 1);
    const char *batches = read_file("batches");
    ck_assert(text_starts(batches, "{\"events\":[{\"type\":\"run_started\""));
    const struct json *started = published("run_started", "\"totalScenarios\":4,\"tag\":\"ticket-7\"");
    ck_assert_str_eq(text_at(started, "runId"), text_at(find_event(run->out, "run_started", ""), "run"));
    ck_assert_str_eq(text_at(started, "mode"), "supervised");
    ck_assert_int_eq(length_at(published("lane_started", ""), "uids"), 4);
    ck_assert(!json_get_bool(published("lane_finished", "\"lane\":0"), "crashed"));
    ck_assert_int_eq(int_at(published("worker_started", "Lane"), "processId"),
                     await_start("suite", "A.passes", 1).pid);
    ck_assert_int_eq(int_at(published("worker_started", "Isolated"), "processId"),
                     await_start("suite", "A.flake", 2).pid);
    ck_assert_str_eq(text_at(published("test_finished", "A.passes"), "state"), "Passed");
    ck_assert_int_eq(int_at(published("retry_scheduled", "boom (on-failure rule 1)"), "nextAttempt"), 2);
    ck_assert(published("resource_recycled", "broker"));
    ck_assert(published("run_finished",
                        "\"exitCode\":1,\"passed\":2,\"failed\":1,\"passedOnRetry\":1,\"indeterminate\":0"));
    assert_lacks(batches, "A.rows\",\"lane\":0,\"state\":\"Passed");
    assert_lacks(batches, "scenario_");
    assert_lacks(batches, "hunter2");
    for (const char *at = batches; *at; at += strcspn(at, "\n") + 1) {
        const char *batch = printed("%.*s", (int)strcspn(at, "\n"), at);
        ck_assert(count_newer(batch) == 0 || count_newer(batch) == length_at(parse_json(batch), "events"));
    }
}

TEST(stalls_progress_and_crashes_are_published)
{
    start_console(NEW);
    sim("suite", "option batch 0\ntest a: wait go; eprint last words; crash\n");
    struct job *run = ctl_start("run ./suite --monitor --stall-after 100ms --heartbeat 100ms");
    await_published("test_stalled");
    await_published("\"longestRunningDisplayName\":\"Tests.a\"");
    write_file("go", "");
    assert_exit(run, 2);
    await_published("run_finished");
    ck_assert_int_eq(int_at(published("test_stalled", "Tests.a"), "processId"),
                     await_start("suite", "Tests.a", 1).pid);
    ck_assert_int_eq(int_at(published("run_progress", "Tests.a"), "inFlight"), 1);
    assert_has(text_at(published("worker_faulted", "SIGABRT"), "standardError"), "last words");
    ck_assert(published("lane_finished", "\"crashed\":true") &&
              published("run_finished", "\"indeterminate\":1"));
}

TEST(an_old_console_gets_tests_as_scenarios)
{
    start_console(OLD);
    sim("suite", "tests 450\ntest flake: first 1 fail boom\n");
    run_until_published("--retries 1", "PassOnRetry", 0);
    ck_assert_int_eq(count_text(read_file("batches"), "CleanPass"), 450);
    ck_assert(published("scenario_started", "Tests.flake") && published("scenario_finished", "boom"));
}

TEST(a_console_that_never_answers_a_batch_is_still_sent_the_result)
{
    start_console(SLOW);
    sim("suite", "tests 500\n");
    run_until_published("", "run_started", 0);
    ck_assert(published("run_finished", "\"passed\":500"));
}

TEST_EACH(a_console_in_trouble_changes_nothing, 4)
{
    if (_i > 0)
        start_console((enum manner[]){ SILENT, DYING, BROKEN }[_i - 1]);
    sim("suite", "classes 20 100\n");
    struct job *run = assert_exit(ctl("run ./suite --monitor --lanes 2 --quiet --out out"), 0);
    assert_count("passed", 2000);
    ck_assert_str_eq(run->err, "");
    ck_assert_int_le(count_text(read_file("batches"), "\n"), 4);
}

TEST(every_address_of_a_list_is_tried)
{
    const char *refusing = printed("%s", getenv("BOBCAT_MONITOR_URL"));
    setenv("BOBCAT_MONITOR_URL", printed("%s; nonsense, %s", refusing, start_console(NEW)), 1);
    sim("suite", "test a\n");
    run_until_published("", "test_finished", 0);
}

TEST(nothing_is_published_unasked)
{
    start_console(NEW);
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
    assert_exit(shell("BOBCAT_MONITOR=Off bobcatctl run ./suite --monitor"), 0);
    run_until_published("", "test_finished", 0);
    ck_assert_int_eq(count_text(read_file("batches"), "run_started"), 1);
}
