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
    FILE
        *out; /* the client's standard output; it waits for a slow client, so not for use inside a callback */

    bool cancelled;
    bool hurried; /* cancelled twice: wait for nothing more */
    const char *cancel_reason;
    void (*on_cancel)(void *user);
    void *cancel_user;

    struct feed *feed; /* null once the client has gone, or has been let go */
    struct lines from_client;
    struct event *client_event, *daemon_event;
    VEC(struct event *) signals;
    struct buffer unsent; /* the start of a character that `out` has not finished */
};

/* For the client's standard error. session_fail returns `code`. */
void session_warn(struct session *session, const char *format, ...) PRINTF(2, 3);
enum exit_code session_fail(struct session *session, enum exit_code code, const struct error *err);
