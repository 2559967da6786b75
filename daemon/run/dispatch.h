/* daemon/run/dispatch.h: the phase in which tests run. Facts go to the plan, and its orders to lanes and
 * resources. */
#pragma once
#include "daemon/run/run.h"

/* Returns when the plan is done, and every lane is empty. */
void dispatch_tests(struct run *run);
/* A fact that comes during a step, or before the first, waits its turn; its strings must then outlive the
 * run. */
void dispatch_fact(struct run *run, const struct fact *fact);
