/* proto/places.h: where the socket and the state are, and how a client comes by a daemon.
 *
 * A client that starts bobcatd gives it one socket, as descriptor DAEMON_SOCKET_FD, with /dev/null for 0 to
 * 2, no other descriptor, and a session of its own. The client then closes its copy, and talks at once: if
 * the daemon dies instead of answering, the connection ends.
 *
 *   bobcatd --on-demand  gets the listener that places_connect made, and exits when it has been idle a while.
 *                        A daemon that leaves first refuses new connections, then serves those it has.
 *   bobcatd --private    gets one end of a socketpair and listens nowhere. It ends with that command, or with
 *                        the run that the command detached. */
#pragma once
#include "proto/error.h"

enum { DAEMON_SOCKET_FD = 3 };

/* Both are absolute, and the caller frees them. Without XDG variables or a home, they are
 * in /tmp/bobcat-UID. */
char *places_socket(void);
char *places_state(void);

/* Makes the state folder if it can, since a run goes on without one. Fails only if someone else
 * controls it. */
int places_prepare_state(const char *folder, struct error *err);

/* Connects, with a blocking socket, after checking that the socket's folder and the peer are this user's.
 * If nobody listens and `ret_listener` is null, *ret is -1. Otherwise this process begins to listen, and is
 * its own first connection: *ret_listener is then for a new daemon, and else -1. Of two that race, one gets
 * it. */
int places_connect(const char *path, int *ret, int *ret_listener, struct error *err);
/* Returns a listener, unless a daemon is there already. */
int places_listen(const char *path, struct error *err);

bool peer_is_this_user(int socket);
