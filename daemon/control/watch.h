/* daemon/control/watch.h: the requests that last as long as a run does. A watcher is given more only when it
 * has taken what it had, so one that stops reading costs nothing. */
#pragma once
#include "daemon/control/peer.h"

void watch_serve(struct peer *peer, const struct request *request);
/* Ends when the run has. */
void cancel_serve(struct peer *peer, const struct request *request);

/* Ends them all, for a daemon that is stopping. */
void watchers_dismiss(struct daemon *daemon);
