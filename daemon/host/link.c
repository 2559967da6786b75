#include "daemon/host/link.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/host/frames.h"
#include "daemon/host/port.h"
#include "proto/json_write.h"
#include "proto/text.h"
#include "proto/uuid.h"

enum { GREETING_ID = 1, READ_BYTES = 64 * 1024 };

/* TUnit names the type of an exception only to a client with "console" in its name. */
static const char CLIENT_NAME[] = "bobcat-console";

struct peer {
    struct link *link;
    int fd;
    struct event *readable, *writable;
    struct frames frames;
    struct message_reader reader;
    struct buffer outgoing;
    size_t sent;
    bool silent; /* closed, or no longer believed */
};

struct link {
    struct event_base *base;
    const struct link_callbacks *callbacks;
    void *user;
    int listener;
    unsigned port;
    struct event *connectable;
    VEC(struct peer *) peers;
    struct peer *host;
    int64_t last_id;
    bool waiting;
};

/* A peer that has gone is noticed by reading, which also brings what it said before. */
static void flush(struct peer *peer)
{
    struct buffer *outgoing = &peer->outgoing;
    ssize_t sent = send(peer->fd, outgoing->bytes + peer->sent, outgoing->length - peer->sent, MSG_NOSIGNAL);
    if (sent < 0 && errno != EAGAIN)
        return;
    peer->sent += sent < 0 ? 0 : (size_t)sent;
    if (peer->sent < outgoing->length) {
        event_add(peer->writable, NULL);
        return;
    }
    event_del(peer->writable);
    buffer_drop(outgoing);
    *outgoing = (struct buffer){ 0 };
    peer->sent = 0;
}

static void on_writable(evutil_socket_t fd, short what, void *peer)
{
    (void)fd, (void)what;
    flush(peer);
}

/* An `id` of 0 makes a notification. */
static void begin_call(struct json_writer *json, int64_t id, const char *method)
{
    json_open_object(json, NULL);
    json_put_string(json, "jsonrpc", "2.0");
    if (id)
        json_put_int(json, "id", id);
    json_put_string(json, "method", method);
    json_open_object(json, "params");
}

static void send_call(struct peer *peer, struct json_writer *json)
{
    json_close_object(json);
    json_close_object(json);
    size_t length;
    const char *text = json_written(json, &length);
    frame_write(&peer->outgoing, text, length);
    flush(peer);
}

static void greet(struct peer *peer)
{
    SCOPED(json_writer_drop) struct json_writer json = { 0 };
    begin_call(&json, GREETING_ID, "initialize");
    json_put_int(&json, "processId", getpid());
    json_open_object(&json, "clientInfo");
    json_put_string(&json, "name", CLIENT_NAME);
    json_put_string(&json, "version", BOBCAT_VERSION);
    json_close_object(&json);
    json_open_object(&json, "capabilities");
    json_open_object(&json, "testing");
    json_put_bool(&json, "debuggerProvider", false);
    json_close_object(&json);
    json_close_object(&json);
    send_call(peer, &json);
}

static int on_token(void *user, const struct json_token *token, struct error *err)
{
    struct peer *peer = user;
    return message_take(&peer->reader, token, err);
}

static int on_node(void *user, struct node *node, struct error *err)
{
    struct peer *peer = user;
    struct link *link = peer->link;
    return peer == link->host ? link->callbacks->node(link->user, node, err) : 0;
}

static int take_greeting(struct peer *peer, const struct message *message, struct error *err)
{
    struct link *link = peer->link;
    if (message->error)
        return error_set(err, 0, "it refused to initialize: %s", message->error);
    if (message->serves_requests) {
        link->host = peer;
        event_del(link->connectable);
        link->callbacks->ready(link->user,
                               message->pid > 0 && message->pid <= INT32_MAX ? (pid_t)message->pid : 0);
    }
    return 0;
}

static bool is_complaint(const struct message *message)
{
    static const char *const levels[] = { "Warning", "Error", "Critical" };
    return message->log_level && message->log_text &&
           text_index(levels, LENGTH(levels), message->log_level) >= 0;
}

static int on_message(void *user, struct error *err)
{
    struct peer *peer = user;
    struct link *link = peer->link;
    const struct message *message = &peer->reader.message;
    int status = 0;
    if (message->method) {
        if (is_complaint(message))
            link->callbacks->logged(link->user, message->log_text);
    } else if (!link->host && message->id == GREETING_ID) {
        status = take_greeting(peer, message, err);
    } else if (peer == link->host && link->waiting && message->id == link->last_id) {
        link->waiting = false;
        link->callbacks->answered(link->user, message->error);
    } else if (peer == link->host) {
        status = error_set(err, 0, "a message is neither a notification nor the answer to an open request");
    }
    message_clear(&peer->reader);
    return status;
}

/* Returns whether there may be more to read. */
static bool receive(struct peer *peer)
{
    struct link *link = peer->link;
    char bytes[READ_BYTES];
    ssize_t length = read(peer->fd, bytes, sizeof bytes);
    if (length < 0 && errno == EAGAIN)
        return false;
    /* A host writes a header and then its body, which Nagle's rule holds until the header is acknowledged. */
    setsockopt(peer->fd, IPPROTO_TCP, TCP_QUICKACK, &(int){ 1 }, sizeof(int));
    struct error err;
    if (length > 0 && frames_feed(&peer->frames, bytes, (size_t)length, &err) == 0)
        return true;
    peer->silent = true;
    event_del(peer->readable);
    if (peer == link->host || (length > 0 && !link->host))
        link->callbacks->lost(link->user, length > 0 ? err.text : NULL);
    return false;
}

static void on_readable(evutil_socket_t fd, short what, void *peer)
{
    (void)fd, (void)what;
    receive(peer);
}

static void on_connectable(evutil_socket_t listener, short what, void *user)
{
    (void)what;
    struct link *link = user;
    struct error err;
    int fd;
    if (port_accept(listener, &fd, &err) < 0) {
        event_del(link->connectable);
        link->callbacks->lost(link->user, err.text);
        return;
    }
    if (fd < 0)
        return;
    struct peer *peer = xcalloc(1, sizeof *peer);
    *peer = (struct peer){
        .link = link,
        .fd = fd,
        .readable = must_have(event_new(link->base, fd, EV_READ | EV_PERSIST, on_readable, peer)),
        .writable = must_have(event_new(link->base, fd, EV_WRITE, on_writable, peer)),
        .frames = { .on_token = on_token, .on_frame_end = on_message, .user = peer },
        .reader = { .on_node = on_node, .user = peer },
    };
    VEC_PUSH(&link->peers, peer);
    event_add(peer->readable, NULL);
    greet(peer);
}

int link_open(struct event_base *base, const struct link_callbacks *callbacks, void *user, struct link **ret,
              struct error *err)
{
    unsigned port = 0;
    int listener = port_open(&port, err);
    if (listener < 0)
        return -1;
    struct link *link = xcalloc(1, sizeof *link);
    *link = (struct link){
        .base = base,
        .callbacks = callbacks,
        .user = user,
        .listener = listener,
        .port = port,
        .connectable = must_have(event_new(base, listener, EV_READ | EV_PERSIST, on_connectable, link)),
        .last_id = GREETING_ID,
    };
    event_add(link->connectable, NULL);
    *ret = link;
    return 0;
}

unsigned link_port(const struct link *link)
{
    return link->port;
}

void link_ask(struct link *link, enum link_request request, const string_vec *uids)
{
    SCOPED(json_writer_drop) struct json_writer json = { 0 };
    begin_call(&json, ++link->last_id, request == LINK_RUN ? "testing/runTests" : "testing/discoverTests");
    json_put_string(&json, "runId", uuid_new().text);
    if (uids->count > 0) {
        json_open_array(&json, "tests");
        VEC_EACH (uid, uids) {
            json_open_object(&json, NULL);
            json_put_string(&json, "uid", *uid);
            /* Required, but only the uid selects. */
            json_put_string(&json, "display-name", "-");
            json_close_object(&json);
        }
        json_close_array(&json);
    }
    link->waiting = true;
    send_call(link->host, &json);
}

void link_say_exit(struct link *link)
{
    SCOPED(json_writer_drop) struct json_writer json = { 0 };
    begin_call(&json, 0, "exit");
    send_call(link->host, &json);
}

void link_drain(struct link *link)
{
    while (link->host && !link->host->silent && receive(link->host))
        continue;
}

static void peer_drop(struct peer *peer)
{
    event_free(peer->readable);
    event_free(peer->writable);
    close(peer->fd);
    frames_drop(&peer->frames);
    message_reader_drop(&peer->reader);
    buffer_drop(&peer->outgoing);
    free(peer);
}

void link_drop(struct link **link)
{
    struct link *gone = MOVE(*link);
    if (!gone)
        return;
    VEC_EACH (peer, &gone->peers)
        peer_drop(*peer);
    free(gone->peers.items);
    event_free(gone->connectable);
    close(gone->listener);
    free(gone);
}
