/* daemon/control/peer.h: one connection, from its hello to its `done`. */
#pragma once
#include "daemon/control/daemon.h"
#include "daemon/store/feed.h"
#include "proto/lines.h"

enum peer_stage {
    PEER_NEW,
    PEER_GREETED,
    PEER_FOREIGN,  /* speaks another protocol, and may only ask for a shutdown */
    PEER_SERVED,   /* its request is being answered */
    PEER_AWAITING, /* the end of the shutdown that it asked for */
    PEER_FINISHED, /* all that is left is to send */
};

struct peer;
/* `line` is the request as it came. The peer may be dropped. */
typedef void peer_request_fn(struct peer *peer, const struct request *request, const char *line,
                             size_t length);

struct peer {
    LIST_ENTRY(peer) link;
    struct daemon *daemon;
    enum peer_stage stage;
    int socket;
    struct feed *feed;
    struct lines lines;
    struct event *readable, *deadline;
    peer_request_fn *on_request;
    int64_t protocol;

    /* For whatever answers over time. on_release comes once, when the peer finishes or is dropped. */
    struct watcher *watcher;
    void (*on_drained)(struct watcher *watcher);
    void (*on_release)(struct watcher *watcher);
};

/* Takes the socket. Another user's is refused. */
void peer_accept(struct daemon *daemon, int socket, peer_request_fn *on_request);
/* Tells a connection why it cannot be served, and closes it. */
void peer_refuse(int socket, const char *reason);

void peer_say(struct peer *peer, enum message_type type, const char *format, ...) PRINTF(3, 4);
/* Sends `done`. The peer is dropped later, from the event loop, once that has gone out. */
void peer_finish(struct peer *peer, enum exit_code code);
void peer_fail(struct peer *peer, enum exit_code code, const struct error *err);
void peer_drop(struct peer *peer);
