/* tests/bench/replay.h: how long a generated suite takes on a simulated clock. */
#pragma once
#include "tests/bench/suites.h"

/* Under the engine, which is told the start-up but not how good the history is. Hosts hold their results for
 * 200 ms, as real ones do, and lose them in a crash. */
double replay_queue_ms(const struct bench_suite *suite, double start_ms);
/* With one host for each lane, and the classes dealt out beforehand, the longest first. */
double replay_fixed_split_ms(const struct bench_suite *suite, double start_ms);
