/* daemon/host/port.h: the loopback port that a host connects back to. A host presents no secret, and any
 * user of the machine can reach the port, so the kernel is asked whose socket is at the other end. */
#pragma once
#include "proto/error.h"

/* Returns a listening descriptor that does not block. */
int port_open(unsigned *ret_number, struct error *err);
/* *ret is the next waiting connection of our own user, or -1 if there is none. Others are closed. */
int port_accept(int listener, int *ret, struct error *err);
