/* client/launch.h: coming by a daemon: the one that listens, or a new one. */
#pragma once
#include <sys/types.h>

#include "client/options.h"

struct connection {
    int socket;           /* -1 if nobody listens and the command is shutdown, which starts none */
    pid_t private_daemon; /* or 0 */
};

int launch_connect(const struct invocation *invocation, struct connection *ret, struct error *err);
/* Gives a private daemon a moment to leave, so that a CI runner finds nothing to kill. */
void launch_await_exit(const struct connection *connection);
