/* daemon/control/listener.h: the listening socket, which turns connections into peers. */
#pragma once
#include "daemon/control/daemon.h"

struct listener;

/* Takes the socket. `path` is where it is bound, or null if it is systemd's and must outlive the daemon. */
struct listener *listener_new(struct daemon *daemon, int socket, const char *path);
/* Loses no connection: each is accepted now, left to systemd's next daemon, or refused in a way that makes
 * the client start one. */
void listener_drop(struct listener **listener);
