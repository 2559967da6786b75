/* daemon/result/timing.h: where a run's time and memory went. A negative figure was not measured. */
#pragma once
#include "daemon/result/result.h"

enum { TIMING_SLOWEST = 10, MEMORY_GROWTHS = 3 };

struct timing_test {
    uint32_t test;
    double ms; /* over all its attempts */
};

struct timing {
    double wall_ms;
    double own_ms;     /* of that, not spent waiting for another run */
    double test_ms;    /* of every attempt */
    double efficiency; /* test_ms over own_ms */
    double span_ms;    /* from the first batch's start to the last one's end */
    double busy_ms;    /* of every batch */
    double retry_ms;   /* of the batches that were retries */
    double start_ms;   /* from the start of each batch to that of its first test */

    /* No number of lanes beats the largest group. Only a plain run has these. */
    double floor_ms, ceiling;
    const char *floor_class; /* the least in that group */
    uint32_t floor_classes;
    int64_t more_lanes; /* a count that would help, or -1 */
    double more_lanes_ms;

    struct timing_test slowest[TIMING_SLOWEST];
    size_t slowest_count;
};

struct timing result_timing(const struct result *result);

/* The largest growths, one for a test, the largest first. Returns how many. */
size_t result_largest_growths(const struct result *result, struct result_growth ret[MEMORY_GROWTHS]);
