/* daemon/run/session.h: a runner's one request, and its lines to the client and the daemon.
 * The process has taken on the client's environment, folder, umask and limits. */
#pragma once
#include <stdio.h>

#include "daemon/store/feed.h"
#include "proto/lines.h"
#include "proto/repository.h"

struct session {
    struct event_base *base;
    const char *state_folder;
    struct request request;
    struct repository repository; /* around the client's folder */
    struct arena arena;
    /* The client's standard output. It waits for a slow client, so it is not for use inside a callback. */
    FILE *out;

    bool cancelled;
    bool hurried; /* cancelled twice: wait for nothing more */
    enum stop_cause cancel_cause;
    const char *cancel_reason;
    void (*on_cancel)(void *user);
    void *cancel_user;

    struct feed *feed; /* null once the client has been let go */
    struct lines from_client;
    struct event *client_event, *daemon_event, *terminate_event, *cancel_event;
    bool daemon_leaving, output_cut;
    struct buffer unsent; /* the start of a character that `out` has not finished */
};

/* Takes over the descriptors of proto/handover.h. Even after a failure, the client can be told. */
int session_open(struct session *session, const char *state_folder, struct error *err);
/* Sends `done`, waits until the client has read everything, and lets it go. Later calls do nothing. */
void session_answer(struct session *session, enum exit_code code);
void session_drop(struct session *session);

/* One turn of the event loop. */
void session_turn(struct session *session);
void session_send(struct session *session, enum message_type type, const char *text);
/* For the client's standard error. session_fail returns `code`. */
void session_warn(struct session *session, const char *format, ...) PRINTF(2, 3);
enum exit_code session_fail(struct session *session, enum exit_code code, const struct error *err);
