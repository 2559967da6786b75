/* daemon/run/lanes.h: each lane's host. Calls start and stop hosts, and their callbacks become facts. */
#pragma once
#include "daemon/run/run.h"

/* Gives an empty lane a host that has not been asked for anything. Stops the run if it cannot. */
bool lane_new_host(struct lane *lane, enum purpose purpose);
/* FACT_HOST_ENDED follows, whatever happens. */
void lane_take_batch(struct lane *lane, const struct order *order);
void lane_stop(struct lane *lane);
/* Runs before-kill, then stops the lane. `test` may be null. */
void lane_stop_stalled(struct lane *lane, const char *test, const char *reason);
/* Announces a stall that the engine cannot see; a kill is announced too, and carried out. */
void lane_stalled(struct lane *lane, enum stall_place place, int64_t stalled_ms, bool kill);

/* Lets go of the hosts that were started ahead of a batch that did not come. */
void lanes_release_unused(struct run *run);
/* The same, and waits until every lane is free. */
void lanes_empty(struct run *run);
/* Whether that lane, or with NO_LANE any, still has a host or a command. */
bool lanes_busy(const struct run *run, int lane);
void lanes_drop(struct run *run);
