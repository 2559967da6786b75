/* daemon/run/samples.h: what a run looks at by the clock: memory, the build's files, and its own progress. */
#pragma once
#include "daemon/run/run.h"

/* Starts the memory samples and the heartbeat. */
void samples_begin(struct run *run);
void samples_end(struct run *run);
/* Aborts the run if the suite has been rebuilt, and tells the plan when the room for hosts has changed. */
void samples_check(struct run *run);
/* How many hosts fit in memory, those alive included; at least one. */
unsigned samples_room(const struct run *run);
