/* daemon/run/turn.h: waiting until no other run uses what this one will. */
#pragma once
#include "daemon/run/run.h"

/* Returns holding the run's locks, or with the run stopping. */
void turn_await(struct run *run);
