/* client/signals.h: what signals do to a command.
 * The handlers act by themselves, because the program may be stuck writing to a reader that has stopped. */
#pragma once
#include <stdbool.h>

/* With `cancels`, the first SIGINT, SIGTERM or SIGHUP sends `cancel`, and a second sends another and exits.
 * Otherwise the first exits. The live view is erased before an exit or a Ctrl-Z. */
void signals_handle(int socket, bool cancels);
/* Sends `cancel` as if for a signal, unless one was sent. SIGPIPE stands for a closed standard output. */
void signals_cancel(int signal);
/* The first one, or 0. */
int signals_received(void);
