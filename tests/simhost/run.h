/* tests/simhost/run.h: discovering and running the script's selected tests. */
#pragma once
#include "tests/simhost/wire.h"

/* The hook's result has a state if a step ended it. */
struct result run_hook(enum phase phase);
void run_discovery(void);
/* Stops between tests once `run_cancelled` is set. */
void run_tests(void);

extern atomic_bool run_cancelled;
