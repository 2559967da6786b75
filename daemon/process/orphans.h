/* daemon/process/orphans.h: the second line of defence, for when a keeper is itself killed.
 * A process that starts keepers adopts what they leave, so every other child of its is an orphan. */
#pragma once
#include <sys/types.h>

/* At once after the keeper's start. */
void orphans_add_keeper(pid_t keeper);
/* Waits for the keeper to exit, and ends its tree if it could not. */
void orphans_reap_keeper(pid_t keeper);
