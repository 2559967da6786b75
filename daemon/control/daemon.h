/* daemon/control/daemon.h: what the parts of the daemon share. */
#pragma once
#include <event2/event.h>
#include <sys/queue.h>

#include "daemon/store/status.h"

struct daemon {
    struct event_base *base;
    char *state_folder;
    LIST_HEAD(, peer) peers;
    LIST_HEAD(, runner) runners;
    TAILQ_HEAD(told_runs, told_run) told_runs; /* the newest first */
    LIST_HEAD(, watcher) watchers;
    struct bell *bell; /* made for the first watcher */
    bool stopping;
    struct event *review; /* the server's look at what is left to do */
};

/* After a peer, a runner or a run has come or gone. */
static inline void daemon_changed(const struct daemon *daemon)
{
    event_active(daemon->review, EV_TIMEOUT, 0);
}
