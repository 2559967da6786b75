/* daemon/control/runners.h: the daemon's children, and what they have told it of their runs. That is all
 * there is of a run that found no room in the state folder. */
#pragma once
#include "daemon/control/peer.h"

struct told_run {
    TAILQ_ENTRY(told_run) link;
    struct run_status status;
    pid_t pid;
    bool recorded; /* it has, or had, a folder */
    struct arena arena;
};

/* Gives the peer's socket to a new runner, as proto/handover.h says. The caller then drops the peer. */
int runners_start(const struct peer *peer, const char *request, size_t length, struct error *err);
/* Starts `bobcatd --reclaim`, and does not wait. */
void runners_reclaim(struct daemon *daemon);
void runners_reap(struct daemon *daemon);
/* Asks each to cancel, report and tear down. Once the daemon is `stopping`, it asks them to hurry. */
void runners_stop(const struct daemon *daemon);
/* Those that serve a request. */
size_t runners_count(const struct daemon *daemon);
/* Lets go of them all, which makes them cancel. */
void runners_drop(struct daemon *daemon);

/* The newest whose id starts with `prefix`, or null. Valid until the loop turns. */
const struct told_run *told_run_find(const struct daemon *daemon, const char *prefix);
