#include "daemon/run/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/clock.h"
#include "proto/handover.h"

enum {
    OUTPUT_BYTES = 64 * 1024,
    BACKLOG_BYTES = 1024 * 1024,
    LAST_WORDS_MS = 2000,
    CHARACTER_MOST_BYTES = 4
};

static void cancel(struct session *session, const char *reason)
{
    if (!session->cancelled)
        session->cancel_reason = arena_strdup(&session->arena, reason);
    session->cancelled = true;
    if (session->on_cancel)
        session->on_cancel(session->cancel_user);
}

static void cancel_on_request(struct session *session, const char *reason)
{
    session->hurried = session->cancelled;
    cancel(session, reason);
}

static void take_messages(struct session *session)
{
    size_t length;
    for (const char *line; (line = lines_next(&session->from_client, &length));) {
        SCOPED(arena_drop) struct arena arena = { 0 };
        struct message message;
        struct error err;
        if (message_read(&arena, line, length, &message, &err) == 0 && message.type == MESSAGE_CANCEL)
            cancel_on_request(session,
                              message.text && *message.text ? message.text : "cancelled by the client");
    }
}

static void on_client(evutil_socket_t fd, short what, void *user)
{
    (void)what;
    struct session *session = user;
    ssize_t got = lines_read(&session->from_client, fd);
    if (got > 0)
        take_messages(session);
    if (got > 0 || (got < 0 && errno == EAGAIN))
        return;
    event_del(session->client_event);
    /* A script may close its own half after the request, and still be reading. */
    struct pollfd state = { .fd = fd };
    if (got < 0 || poll(&state, 1, 0) > 0)
        cancel(session, "the client went away");
}

static void on_feed(void *user, enum feed_state state)
{
    if (state == FEED_BROKEN)
        cancel(user, "the client went away");
}

static void on_daemon_leaving(evutil_socket_t source, short what, void *user)
{
    (void)source;
    struct session *session = user;
    session->daemon_leaving = true;
    if (!session->cancelled && !(what & EV_SIGNAL))
        session->cancel_cause = STOP_INTERRUPTED;
    cancel(session, what & EV_SIGNAL ? "the daemon is shutting down" : "the daemon went away");
}

static void on_cancel_signal(evutil_socket_t signal, short what, void *user)
{
    (void)signal, (void)what;
    cancel_on_request(user, "bobcatctl cancel asked for it");
}

static size_t whole_characters(const char *bytes, size_t length)
{
    size_t last = text_cut(bytes, length, length - 1);
    uint32_t point;
    text_decode(bytes + last, length - last, &point);
    return point == TEXT_INVALID && length - last < CHARACTER_MOST_BYTES ? last : length;
}

static ssize_t write_output(void *user, const char *bytes, size_t length)
{
    struct session *session = user;
    length = MIN(length, OUTPUT_BYTES);
    buffer_add(&session->unsent, bytes, length);
    size_t whole = whole_characters(session->unsent.bytes, session->unsent.length);
    AUTO_FREE char *text = xstrndup(session->unsent.bytes, whole);
    session->unsent.length -= whole;
    memmove(session->unsent.bytes, session->unsent.bytes + whole, session->unsent.length);
    session_send(session, MESSAGE_OUTPUT, text);
    while (session->feed && !session->cancelled && feed_backlog(session->feed) > BACKLOG_BYTES)
        session_turn(session);
    return (ssize_t)length;
}

/* stdio takes a short write from a cookie for an error. */
static ssize_t write_all_output(void *user, const char *bytes, size_t length)
{
    struct session *session = user;
    size_t done = 0;
    while (done < length && !session->cancelled)
        done += (size_t)write_output(user, bytes + done, length - done);
    session->output_cut |= done < length;
    return (ssize_t)length;
}

static struct event *listen_for(struct session *session, int source, short what, event_callback_fn callback)
{
    struct event *event = must_have(event_new(session->base, source, what, callback, session));
    event_add(event, NULL);
    return event;
}

static int read_request(struct session *session, struct error *err)
{
    size_t length;
    const char *line;
    while (!(line = lines_next(&session->from_client, &length)))
        if (lines_read(&session->from_client, RUNNER_REQUEST_FD) <= 0)
            return error_set(err, 0, "the request is cut short");
    if (request_read(line, length, &session->request, err) < 0)
        return -1;
    do
        take_messages(session);
    while (lines_read(&session->from_client, RUNNER_REQUEST_FD) > 0);
    return 0;
}

/* A limit above the daemon's own hard limit cannot be had, and the nearest one is taken. */
static void take_limit(const struct limit *limit)
{
    struct rlimit own;
    if (getrlimit((unsigned)limit->resource, &own) < 0)
        return;
    own.rlim_max = MIN(own.rlim_max, limit->value.rlim_max);
    own.rlim_cur = MIN(own.rlim_max, limit->value.rlim_cur);
    setrlimit((unsigned)limit->resource, &own);
}

static int become_caller(struct session *session, struct error *err)
{
    const struct request *request = &session->request;
    if (chdir(request->folder) < 0)
        return error_set(err, errno, "enter %s", request->folder);
    char **variables = arena_alloc(&session->arena, request->environment.count + 1, sizeof *variables);
    for (size_t i = 0; i < request->environment.count; i++)
        variables[i] = (char *)request->environment.items[i];
    environ = variables;
    umask(request->umask);
    VEC_EACH (limit, &request->limits)
        take_limit(limit);
    session->repository = repository_find(&session->arena, request->folder);
    return 0;
}

int session_open(struct session *session, const char *state_folder, struct error *err)
{
    *session = (struct session){ .base = must_have(event_base_new()),
                                 .state_folder = state_folder,
                                 .cancel_cause = STOP_CANCELLED,
                                 .from_client.most = LINE_MOST_BYTES };
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    fcntl(RUNNER_CLIENT_FD, F_SETFD, FD_CLOEXEC);
    fcntl(RUNNER_DAEMON_FD, F_SETFD, FD_CLOEXEC);
    session->feed = feed_new(session->base, RUNNER_CLIENT_FD, on_feed, session);
    session->client_event = listen_for(session, RUNNER_CLIENT_FD, EV_READ | EV_PERSIST, on_client);
    session->daemon_event = listen_for(session, RUNNER_DAEMON_FD, EV_READ, on_daemon_leaving);
    session->terminate_event = listen_for(session, SIGTERM, EV_SIGNAL | EV_PERSIST, on_daemon_leaving);
    session->cancel_event = listen_for(session, SIGUSR1, EV_SIGNAL | EV_PERSIST, on_cancel_signal);
    session->out = must_have(fopencookie(session, "w", (cookie_io_functions_t){ .write = write_all_output }));
    setvbuf(session->out, arena_alloc(&session->arena, OUTPUT_BYTES, 1), _IOFBF, OUTPUT_BYTES);
    return read_request(session, err) < 0 ? -1 : become_caller(session, err);
}

void session_turn(struct session *session)
{
    event_base_loop(session->base, EVLOOP_ONCE);
}

void session_send(struct session *session, enum message_type type, const char *text)
{
    if (session->feed)
        feed_add_message(session->feed, &(struct message){ .type = type, .text = text });
}

void session_warn(struct session *session, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    session_send(session, MESSAGE_WARNING, text);
}

enum exit_code session_fail(struct session *session, enum exit_code code, const struct error *err)
{
    session_send(session, MESSAGE_ERROR, err->text);
    return code;
}

/* A client that has stopped reading may take its time, but must not hold up the daemon's end. */
static void drain(struct session *session)
{
    while (!feed_idle(session->feed) && !session->daemon_leaving)
        session_turn(session);
    if (feed_idle(session->feed))
        return;
    struct timeval patience = clock_timeval(LAST_WORDS_MS);
    event_base_loopexit(session->base, &patience);
    do
        session_turn(session);
    while (!feed_idle(session->feed) && !event_base_got_exit(session->base));
}

void session_answer(struct session *session, enum exit_code code)
{
    if (!session->feed)
        return;
    fflush(session->out);
    if (session->output_cut) {
        struct error err;
        error_write(&err, 0, "the output is cut short: %s", session->cancel_reason);
        code = session_fail(session, EXIT_UNKNOWN, &err);
    }
    event_del(session->client_event);
    feed_add_message(session->feed, &(struct message){ .type = MESSAGE_DONE, .number = code });
    drain(session);
    feed_drop(&session->feed);
    close(RUNNER_CLIENT_FD);
}

void session_drop(struct session *session)
{
    fclose(session->out);
    feed_drop(&session->feed);
    event_free(session->client_event);
    event_free(session->daemon_event);
    event_free(session->terminate_event);
    event_free(session->cancel_event);
    event_base_free(session->base);
    lines_drop(&session->from_client);
    buffer_drop(&session->unsent);
    environ = NULL;
    request_drop(&session->request);
    arena_drop(&session->arena);
}
