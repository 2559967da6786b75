#include "tests/simhost/wire.h"

#include <netinet/in.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/text.h"
#include "tests/simhost/node.h"

/* A real host is slow enough that its timer comes first; this one would hold a whole large suite. */
enum { MOST_HELD = 20000, MOST_LOOK_BACK = 64 };

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static int connection = -1;
static atomic_bool disconnected;
static VEC(struct result) held;
static char *current_run;
static size_t failures;

static void unlock(const int *locked)
{
    (void)locked;
    pthread_mutex_unlock(&lock);
}

#define LOCKED SCOPED(unlock) __attribute__((unused)) const int locked = pthread_mutex_lock(&lock)

static void *flush_on_time(void *unused)
{
    for (;;) {
        usleep((useconds_t)script.batch_ms * 1000);
        wire_flush();
    }
    return unused;
}

void wire_connect(uint16_t port)
{
    LOCKED;
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_port = htons(port) };
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (connect(connection, (struct sockaddr *)&address, sizeof address) < 0) {
        perror("simhost: connect");
        abort();
    }
}

int wire_socket(void)
{
    return connection;
}

void wire_disconnect(void)
{
    disconnected = true;
    shutdown(connection, SHUT_RDWR);
}

bool wire_was_disconnected(void)
{
    return disconnected;
}

void wire_frame(const char *body, size_t length)
{
    LOCKED;
    dprintf(connection, "Content-Length: %zu\r\nContent-Type: application/testingplatform\r\n\r\n", length);
    file_write_all(connection, body, length);
}

/* Adds the character at `at` as .NET would, and returns its size. Invalid bytes go through, to be awkward. */
static size_t add_escaped(struct buffer *body, const char *at, size_t left)
{
    const unsigned char *bytes = (const unsigned char *)at;
    uint32_t code;
    size_t size = text_decode(at, left, &code);
    if (text_starts(at, SCRIPT_NUL)) {
        code = 0;
        size = strlen(SCRIPT_NUL);
    } else if (code == TEXT_INVALID && left >= 3 && bytes[0] == 0xED && bytes[1] >= 0xA0 &&
               bytes[2] >= 0x80) {
        code = 0xD000U | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU); /* a lone surrogate */
        size = 3;
    }
    if (code == TEXT_INVALID)
        buffer_add(body, at, size);
    else if (code > 0xFFFF)
        buffer_printf(body, "\\u%04X\\u%04X", 0xD7C0 + (code >> 10), 0xDC00 + (code & 0x3FF));
    else
        buffer_printf(body, "\\u%04X", code);
    return size;
}

static void open_message(struct json_writer *out, const char *method)
{
    json_open_object(out, NULL);
    json_put_string(out, "jsonrpc", "2.0");
    if (method)
        json_put_string(out, "method", method);
}

/* Closes the message's last member, which is always an object. */
static void send_message(struct json_writer *out)
{
    json_close_object(out);
    json_close_object(out);
    size_t length;
    const char *text = json_written(out, &length);
    SCOPED(buffer_drop) struct buffer body = { 0 };
    size_t plain = 0;
    for (size_t at = 0; at < length;) {
        char byte = text[at];
        if ((unsigned char)byte < 0x80 && byte != '+' && byte != '<' && byte != '>' && byte != '\'') {
            at++;
            continue;
        }
        buffer_add(&body, text + plain, at - plain);
        plain = at += add_escaped(&body, text + at, length - at);
    }
    buffer_add(&body, text + plain, length - plain);
    wire_frame(body.bytes, body.length);
    json_writer_drop(out);
}

PRINTF(1, 2) static void send_printed(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *members = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *body = xasprintf("{\"jsonrpc\":\"2.0\",%s}", members);
    wire_frame(body, strlen(body));
}

void wire_log(const char *level, const char *message)
{
    struct json_writer out = { 0 };
    open_message(&out, "client/log");
    json_open_object(&out, "params");
    json_put_string(&out, "level", level);
    json_put_bytes(&out, "message", message, strlen(message));
    send_message(&out);
}

static void send_telemetry(const char *event)
{
    send_printed("\"method\":\"telemetry/update\",\"params\":{\"eventName\":\"dotnet/testingplatform/%s\","
                 "\"metrics\":{\"total ran\":0,\"filter enabled\":\"false\"}}",
                 event);
}

void wire_answer_initialize(int64_t id, bool passive)
{
    static const char *const truth[] = { "false", "true" };
    if (!passive)
        send_telemetry("host/testhostbuilt");
    send_printed(
        "\"id\":%lld,\"result\":{\"processId\":%d,"
        "\"serverInfo\":{\"name\":\"test-anywhere\",\"version\":\"%s\"},\"capabilities\":{\"testing\":{"
        "\"supportsDiscovery\":%s,\"experimental_multiRequestSupport\":false,\"vstestProvider\":false,"
        "\"attachmentsSupport\":true,\"multipleConnectionProvider\":%s}}}",
        (long long)id, getpid(), script.drop_in_progress ? "2.4.0" : "1.9.1", truth[!passive],
        truth[passive]);
}

void wire_begin(const char *run_id)
{
    LOCKED;
    pthread_t timer;
    if (!current_run && script.batch_ms > 0)
        pthread_create(&timer, NULL, flush_on_time, NULL);
    free(current_run);
    current_run = xstrdup(run_id);
}

static void drop_start_of(const struct test *test)
{
    for (size_t back = 1; back <= held.count && back <= MOST_LOOK_BACK; back++) {
        struct result *earlier = &held.items[held.count - back];
        if (earlier->test == test && text_equal(earlier->state, STATE_IN_PROGRESS))
            earlier->state = NULL;
    }
}

static void tally(const struct result *update)
{
    static const char *const harmless[] = { STATE_IN_PROGRESS, "passed", "skipped" };
    if (update->superseded || text_index(harmless, LENGTH(harmless), update->state) >= 0)
        return;
    failures++;
    printf("%s %s\n", update->state, update->test ? update->test->name : "Stray");
}

void wire_update(struct result update)
{
    LOCKED;
    if (connection < 0) {
        tally(&update);
        return;
    }
    if (script.drop_in_progress && !text_equal(update.state, STATE_IN_PROGRESS))
        drop_start_of(update.test);
    VEC_PUSH(&held, update);
    if (script.batch_ms == 0 || held.count == MOST_HELD)
        wire_flush();
}

static void open_updates(struct json_writer *out)
{
    open_message(out, "testing/testUpdates/tests");
    json_open_object(out, "params");
    json_put_string(out, "runId", current_run);
}

void wire_flush(void)
{
    LOCKED;
    if (held.count == 0)
        return;
    struct json_writer out = { 0 };
    open_updates(&out);
    json_open_array(&out, "changes");
    VEC_EACH (update, &held) {
        if (!update->state)
            continue;
        json_open_object(&out, NULL);
        node_write(&out, update);
        json_put_null(&out, "parent");
        json_close_object(&out);
    }
    json_close_array(&out);
    send_message(&out);
    held.count = 0;
}

void wire_answer(int64_t id, const char *result_json)
{
    LOCKED;
    wire_flush();
    struct json_writer out = { 0 };
    open_updates(&out);
    json_put_null(&out, "changes");
    send_message(&out);
    send_telemetry("execution/testsrun");
    send_printed("\"id\":%lld,\"result\":%s", (long long)id, result_json);
}

void wire_refuse(int64_t id, int code, const char *message)
{
    LOCKED;
    held.count = 0;
    struct json_writer out = { 0 };
    open_message(&out, NULL);
    json_put_int(&out, "id", id);
    json_open_object(&out, "error");
    json_put_int(&out, "code", code);
    json_put_string(&out, "message", message ? message : "");
    json_open_object(&out, "data");
    json_close_object(&out);
    send_message(&out);
}

size_t wire_failures(void)
{
    return failures;
}
