/* daemon/run/discovery.h: the phase that learns the suite's tests, and decides which of them are
 * this run's. */
#pragma once
#include "daemon/run/run.h"

/* Lane 0 discovers. Its host, and those started on other lanes meanwhile, may be left waiting for a batch. */
void discovery_run(struct run *run);
/* Selects, groups, shards and estimates, and announces the tests. Stops a run that must not be empty,
 * and is. */
void discovery_select(struct run *run);
