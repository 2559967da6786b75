/* tests/bench/suites.h: the suites that the queue is measured on, each made from a seed.
 * A seed gives the same classes and times in every scenario. */
#pragma once
#include "proto/mem.h"

enum scenario {
    SCENARIO_NO_HISTORY,
    SCENARIO_EXACT_HISTORY,
    SCENARIO_FLAKES,   /* 22 tests fail once; run it with one retry */
    SCENARIO_ISOLATED, /* 24 tests are isolated */
    SCENARIO_CRASH,    /* one test crashes its host once, halfway through; run it with one retry */
    SCENARIO_WRONG_HISTORY,
    N_SCENARIOS
};

struct scenario_spec {
    const char *name;
    double target; /* for the wall clock over the floor */
};

extern const struct scenario_spec scenarios[N_SCENARIOS];

enum { BENCH_START_MS = 120, BENCH_MOST_CLASSES = 60, BENCH_MOST_TESTS = 250 };

struct bench_test {
    unsigned class_number;
    double ms;
    double history_ms; /* or -1 */
    bool fails_once, crashes_once, isolated;
};

struct bench_suite {
    unsigned lanes, class_count, test_count;
    struct bench_test tests[BENCH_MOST_TESTS]; /* class by class */
};

/* With `linked`, classes of more tests tend to take longer. */
struct bench_suite bench_suite_make(unsigned seed, enum scenario scenario, bool linked);
/* One start-up, plus the larger of the largest class and a lane's part of all the work. The work counts each
 * retry, and a start-up for each test that must run alone. */
double bench_floor_ms(const struct bench_suite *suite, double start_ms);
