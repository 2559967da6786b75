/* daemon/control/server.h: the daemon. It answers the socket, and never works per test. */
#pragma once
#include "proto/error.h"

enum server_mode {
    SERVER_FOREGROUND, /* on the socket that systemd passed, else on one that it makes */
    SERVER_ON_DEMAND,  /* see proto/places.h for these two */
    SERVER_PRIVATE,
};

/* Serves until it is told to stop, or has been idle for `idle_ms`, which may be CLOCK_NEVER. */
int server_run(enum server_mode mode, int64_t idle_ms, struct error *err);
