/* A scripted Microsoft.Testing.Platform host: see script.h. This file reads what the client asks. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/text.h"
#include "tests/simhost/node.h"
#include "tests/simhost/run.h"
#include "tests/simhost/steps.h"

enum { HOST_TESTS_FAILED = 2, HOST_SOCKET_CLOSED = 3, HOST_BAD_SETUP = 4, HOST_WATCHED_DIED = 11 };
enum { RPC_EXCEPTION = 0, RPC_CANCELLED = -32800 };

/* The one discovery or run being served. */
static struct {
    pthread_t thread;
    bool started, discovers;
    int64_t id;
} request;

/* Not exit(): other threads are still at work, and what they hold is no leak. */
static _Noreturn void leave(int status)
{
    fflush(stdout);
    _exit(status);
}

static _Noreturn void lose_client(int status)
{
    while (script.deaf || (status == HOST_SOCKET_CLOSED && wire_was_disconnected()))
        pause();
    leave(status);
}

static void *watch_process(void *pid_text)
{
    struct pollfd watched = { pidfd_open((pid_t)strtol(pid_text, NULL, 10), 0), POLLIN, 0 };
    if (watched.fd >= 0)
        poll(&watched, 1, -1);
    lose_client(HOST_WATCHED_DIED);
}

static const struct json *read_message(FILE *in, struct arena *arena)
{
    static const char length_header[] = "Content-Length:";
    size_t length = 0;
    char line[256];
    while (fgets(line, sizeof line, in) && !text_equal(line, "\r\n"))
        if (text_starts(line, length_header))
            length = strtoul(line + strlen(length_header), NULL, 10);
    AUTO_FREE char *body = xcalloc(length + 1, 1);
    if (length == 0 || fread(body, 1, length, in) != length)
        lose_client(HOST_SOCKET_CLOSED);
    const struct json *message;
    struct error err;
    int status = json_parse(arena, body, length, JSON_FROM_PROGRAM, &message, &err);
    for (size_t i = 0; i < length; i++)
        if ((unsigned char)body[i] >= 0x80)
            status = error_set(&err, 0, "a real host would hang on this message, which is not ASCII");
    if (status < 0) {
        fprintf(stderr, "simhost: %s\n", err.text);
        abort();
    }
    return message;
}

/* As in xUnit, an empty list selects everything, and an unknown uid nothing. */
static void select_tests(const struct json *list)
{
    VEC_EACH (test, &script.tests)
        test->selected = !json_first(list);
    JSON_EACH (entry, list) {
        const char *uid = json_get_string(entry, "uid");
        if (!uid || !json_get_string(entry, "display-name"))
            abort();
        struct test *test = node_test_of(uid);
        if (test)
            test->selected = true;
    }
}

static void *serve_request(void *unused)
{
    if (request.discovers)
        record("discover", "");
    struct result hook = run_hook(request.discovers ? ON_DISCOVER : ON_RUN);
    if (!hook.state && request.discovers) {
        run_discovery();
    } else if (!hook.state) {
        run_tests();
        wire_flush();
        hook = run_hook(ON_DONE);
    }
    if (hook.state || run_cancelled)
        wire_refuse(request.id, hook.state ? RPC_EXCEPTION : RPC_CANCELLED, hook.message);
    else
        wire_answer(request.id, request.discovers ? "{}" : "{\"attachments\":[]}");
    return unused;
}

static void await_request(void)
{
    if (request.started)
        pthread_join(request.thread, NULL);
    request.started = false;
}

static void start_request(int64_t id, const struct json *params, bool discovers)
{
    await_request();
    const char *run_id = json_get_string(params, "runId");
    if (!run_id)
        abort();
    wire_begin(run_id);
    select_tests(json_get(params, "tests"));
    run_cancelled = false;
    request.id = id;
    request.discovers = discovers;
    request.started = pthread_create(&request.thread, NULL, serve_request, NULL) == 0;
}

static void initialize(int64_t id, bool passive)
{
    struct result hook = passive ? (struct result){ 0 } : run_hook(ON_INITIALIZE);
    if (hook.state)
        wire_refuse(id, RPC_EXCEPTION, hook.message);
    else
        wire_answer_initialize(id, passive);
}

static void serve_message(FILE *in, bool passive)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const struct json *message = read_message(in, &arena);
    const char *method = json_get_string(message, "method");
    int64_t id = json_get_int(message, "id", 0);
    if (text_equal(method, "initialize")) {
        initialize(id, passive);
    } else if (text_equal(method, "testing/discoverTests") || text_equal(method, "testing/runTests")) {
        start_request(id, json_get(message, "params"), text_equal(method, "testing/discoverTests"));
    } else if (text_equal(method, "$/cancelRequest")) {
        run_cancelled = true;
    } else if (text_equal(method, "exit")) {
        await_request();
        run_hook(ON_EXIT);
        record("exit", "");
        leave(EXIT_SUCCESS);
    } else {
        wire_refuse(id, RPC_EXCEPTION, "unknown method");
    }
}

static FILE *connect_to(const char *port)
{
    wire_connect((uint16_t)strtoul(port, NULL, 10));
    return must_have(fdopen(wire_socket(), "r"));
}

static _Noreturn void serve(const char *port)
{
    if (script.controller)
        serve_message(connect_to(port), true);
    for (FILE *in = connect_to(port);;)
        serve_message(in, false);
}

static _Noreturn void run_plainly(void)
{
    select_tests(NULL);
    run_tests();
    printf("total: %zu, failed: %zu\n", script.tests.count, wire_failures());
    leave(wire_failures() > 0 ? HOST_TESTS_FAILED : EXIT_SUCCESS);
}

static char *option_value(char **argv, const char *name)
{
    while (*argv && !text_equal(*argv, name))
        argv++;
    return *argv ? argv[1] : NULL;
}

static int prepare(char **argv, struct error *err)
{
    if (script_load(argv[0], err) < 0)
        return -1;
    AUTO_FREE char *folder = path_folder(script.program);
    if (chdir(folder) < 0)
        return error_set(err, errno, "enter %s", folder);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    signal(SIGPIPE, SIG_IGN);
    if (script.deaf)
        signal(SIGTERM, SIG_IGN);
    SCOPED(buffer_drop) struct buffer arguments = { 0 };
    for (char **argument = argv + 1; *argument; argument++)
        buffer_printf(&arguments, "%s%s", *argument, argument[1] ? " " : "");
    record("launch", buffer_text(&arguments));
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = { "no arguments" };
    if (argc < 1 || prepare(argv, &err) < 0) {
        fprintf(stderr, "simhost: %s\n", err.text);
        leave(HOST_BAD_SETUP);
    }
    pthread_t watcher;
    char *watched = option_value(argv, "--exit-on-process-exit");
    if (watched)
        pthread_create(&watcher, NULL, watch_process, watched);
    run_hook(ON_START);
    const char *port = option_value(argv, "--client-port");
    if (port && option_value(argv, "--server"))
        serve(port);
    run_plainly();
}
