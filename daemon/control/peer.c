#include "daemon/control/peer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/control/service.h"
#include "proto/places.h"
#include "proto/text.h"
#include "proto/timer.h"

enum { REQUEST_WITHIN_MS = 10 * 1000, FOREIGN_REQUEST_WITHIN_MS = 1000 };

#define RESTART_ADVICE                                                                                       \
    "run `bobcatctl shutdown` when no run is going, and try again; if that does not help, install the same " \
    "version of both programs"

/* For the few short lines that open a connection, which an empty socket always has room for. */
static void send_now(int socket, const struct message *messages, size_t count)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    for (size_t i = 0; i < count; i++)
        message_write(&writer, &messages[i]);
    size_t length;
    const char *lines = json_written(&writer, &length);
    send(socket, lines, length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

void peer_refuse(int socket, const char *reason)
{
    service_log(LOG_WARNING, NULL, "refused a connection: %s", reason);
    const struct message answer[] = { { MESSAGE_ERROR, reason, 0 }, { MESSAGE_DONE, NULL, EXIT_UNKNOWN } };
    send_now(socket, answer, LENGTH(answer));
    close(socket);
}

static void release(struct peer *peer)
{
    if (peer->watcher)
        peer->on_release(MOVE(peer->watcher));
}

void peer_drop(struct peer *peer)
{
    release(peer);
    LIST_REMOVE(peer, link);
    event_free(peer->readable);
    event_free(peer->deadline);
    feed_drop(&peer->feed);
    lines_drop(&peer->lines);
    close(peer->socket);
    daemon_changed(peer->daemon);
    free(peer);
}

void peer_say(struct peer *peer, enum message_type type, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    feed_add_message(peer->feed, &(struct message){ .type = type, .text = text });
}

void peer_finish(struct peer *peer, enum exit_code code)
{
    release(peer);
    peer->stage = PEER_FINISHED;
    event_del(peer->readable);
    event_del(peer->deadline);
    feed_add_message(peer->feed, &(struct message){ .type = MESSAGE_DONE, .number = code });
}

void peer_fail(struct peer *peer, enum exit_code code, const struct error *err)
{
    peer_say(peer, MESSAGE_ERROR, "%s", err->text);
    peer_finish(peer, code);
}

/* Past the feed, because the socket may go to a runner before the loop turns again. */
static void answer_hello(const struct peer *peer, const char *version)
{
    AUTO_FREE char *warning = xasprintf(
        "bobcatctl is version %.40s, and the running daemon is %s; " RESTART_ADVICE, version, BOBCAT_VERSION);
    const struct message answer[] = { { MESSAGE_HELLO, BOBCAT_VERSION, PROTOCOL_VERSION },
                                      { MESSAGE_WARNING, warning, 0 } };
    send_now(peer->socket, answer, *version && strcmp(version, BOBCAT_VERSION) != 0 ? 2 : 1);
}

static void take_hello(struct peer *peer, const char *line, size_t length)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct message hello;
    struct error err;
    if (message_read(&arena, line, length, &hello, &err) < 0) {
        error_prefix(&err, "bad hello");
        peer_fail(peer, EXIT_USAGE, &err);
    } else if (hello.type != MESSAGE_HELLO) {
        error_write(&err, 0, "the first message must be a hello; see bobcat-protocol(7)");
        peer_fail(peer, EXIT_USAGE, &err);
    } else if (hello.number != PROTOCOL_VERSION) {
        peer->stage = PEER_FOREIGN;
        peer->protocol = hello.number;
    } else {
        peer->stage = PEER_GREETED;
        answer_hello(peer, hello.text);
    }
}

static void refuse_protocol(struct peer *peer)
{
    peer_say(
        peer, MESSAGE_ERROR,
        "this client speaks protocol version %lld, and the running daemon (%s) speaks %d; " RESTART_ADVICE,
        (long long)peer->protocol, BOBCAT_VERSION, PROTOCOL_VERSION);
    peer_finish(peer, EXIT_UNKNOWN);
}

static void take_request(struct peer *peer, const char *line, size_t length)
{
    SCOPED(request_drop) struct request request = { 0 };
    struct error err;
    bool readable = request_read(line, length, &request, &err) == 0;
    if (peer->stage == PEER_FOREIGN && !(readable && request.command == COMMAND_SHUTDOWN)) {
        refuse_protocol(peer);
        return;
    }
    if (!readable) {
        peer_fail(peer, EXIT_USAGE, &err);
        return;
    }
    if (peer->stage == PEER_FOREIGN)
        answer_hello(peer, "");
    peer->stage = PEER_SERVED;
    event_del(peer->deadline);
    peer->on_request(peer, &request, line, length);
}

/* All that a client may say once it is served is `cancel`. */
static bool is_cancel(const char *line, size_t length)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct message message;
    struct error ignored;
    return message_read(&arena, line, length, &message, &ignored) == 0 && message.type == MESSAGE_CANCEL;
}

static void take_lines(struct peer *peer)
{
    size_t length;
    for (const char *line; peer->stage != PEER_FINISHED && (line = lines_next(&peer->lines, &length));) {
        if (peer->stage == PEER_NEW) {
            take_hello(peer, line, length);
        } else if (peer->stage <= PEER_FOREIGN) {
            /* The request may drop the peer, so any line behind it waits for the next turn. */
            event_active(peer->readable, EV_READ, 0);
            take_request(peer, line, length);
            return;
        } else if (is_cancel(line, length)) {
            peer_finish(peer, EXIT_UNKNOWN);
        }
    }
    lines_rest(&peer->lines, &length);
    if (length == 0)
        lines_drop(&peer->lines);
    if (length == 0 && peer->stage == PEER_FOREIGN)
        timer_start(peer->deadline, FOREIGN_REQUEST_WITHIN_MS);
}

static void on_readable(evutil_socket_t socket, short what, void *user)
{
    (void)what;
    struct peer *peer = user;
    ssize_t got = lines_read(&peer->lines, socket);
    if (got < 0 && errno == EMSGSIZE) {
        peer_say(peer, MESSAGE_ERROR, "a message is longer than the limit of 16 MiB");
        peer_finish(peer, EXIT_USAGE);
    } else if (got > 0 || (got < 0 && errno == EAGAIN)) {
        take_lines(peer);
    } else if (peer->stage == PEER_FOREIGN) {
        refuse_protocol(peer);
    } else if (got == 0 && peer->stage > PEER_FOREIGN && poll(&(struct pollfd){ .fd = socket }, 1, 0) == 0) {
        /* A script may close its own half after the request, and still be reading. */
        event_del(peer->readable);
    } else {
        peer_drop(peer);
    }
}

static void on_deadline(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct peer *peer = user;
    if (peer->stage == PEER_FOREIGN) {
        refuse_protocol(peer);
        return;
    }
    peer_say(peer, MESSAGE_ERROR, "no request came within %s", text_duration(REQUEST_WITHIN_MS).text);
    peer_finish(peer, EXIT_UNKNOWN);
}

static void on_feed(void *user, enum feed_state state)
{
    struct peer *peer = user;
    if (state == FEED_BROKEN || peer->stage == PEER_FINISHED)
        peer_drop(peer);
    else if (peer->watcher)
        peer->on_drained(peer->watcher);
}

void peer_accept(struct daemon *daemon, int socket, peer_request_fn *on_request)
{
    if (!peer_is_this_user(socket)) {
        peer_refuse(socket, "this daemon serves only the user who started it");
        return;
    }
    struct peer *peer = xcalloc(1, sizeof *peer);
    *peer = (struct peer){
        .daemon = daemon,
        .socket = socket,
        .feed = feed_new(daemon->base, socket, on_feed, peer),
        .lines = { .most = LINE_MOST_BYTES },
        .readable = must_have(event_new(daemon->base, socket, EV_READ | EV_PERSIST, on_readable, peer)),
        .deadline = must_have(evtimer_new(daemon->base, on_deadline, peer)),
        .on_request = on_request,
    };
    event_add(peer->readable, NULL);
    timer_start(peer->deadline, REQUEST_WITHIN_MS);
    LIST_INSERT_HEAD(&daemon->peers, peer, link);
    daemon_changed(daemon);
}
