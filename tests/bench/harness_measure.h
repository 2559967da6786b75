/* tests/bench/harness_measure.h: timing a command, and what Bobcat's own processes cost while it runs. */
#pragma once
#include "tests/e2e/harness_daemon.h"

/* Commands are split at spaces and started directly, with their output discarded. They must exit with
 * `exit_code`. This is the median wall time of `times` runs. */
double wall_ms(int times, int exit_code, const char *format, ...) PRINTF(3, 4);

struct cost {
    double wall_ms, cpu_ms;
    int64_t peak_bytes; /* the most that they held together, each counted at its own peak so far */
};

/* Makes `path` a scripted suite whose hosts own up to their CPU time, so that cost_of can leave it out. */
void metered_sim(const char *path, const char *script);
/* Of the client, a private daemon, its runner and their keepers. */
struct cost cost_of(const char *arguments);

void heading(const char *text);
/* With `target` 0 there is none. */
void figure(const char *what, double value, const char *unit, double target);
