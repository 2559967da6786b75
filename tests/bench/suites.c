#include "tests/bench/suites.h"

#include <math.h>
#include <sys/param.h>

#include "tests/dice.h"

enum { FLAKES = 22, ISOLATED = 24 };

const struct scenario_spec scenarios[N_SCENARIOS] = {
    [SCENARIO_NO_HISTORY] = { "no history", 1.30 },
    [SCENARIO_EXACT_HISTORY] = { "exact history", 1.05 },
    [SCENARIO_FLAKES] = { "history, 22 tests fail once", 1.12 },
    [SCENARIO_ISOLATED] = { "history, 24 isolated tests", 1.10 },
    [SCENARIO_CRASH] = { "history, one crash, retries on", 1.25 },
    [SCENARIO_WRONG_HISTORY] = { "history wrong by up to 2x per class", 1.15 },
};

static double log_normal(struct dice *dice, double sigma)
{
    double radius = sqrt(-2 * log(1 - dice_fraction(dice)));
    return exp(sigma * radius * cos(2 * M_PI * dice_fraction(dice)));
}

/* Every class has one test, and the others go by lot, to some classes more readily. */
static void size_classes(struct dice *dice, const struct bench_suite *suite, unsigned *sizes)
{
    double reach[BENCH_MOST_CLASSES] = { 0 }, total = 0;
    for (unsigned i = 0; i < suite->class_count; i++) {
        reach[i] = total += log_normal(dice, 1);
        sizes[i] = 1;
    }
    for (unsigned test = suite->class_count; test < suite->test_count; test++) {
        double lot = dice_fraction(dice) * total;
        unsigned i = 0;
        while (i + 1 < suite->class_count && reach[i] < lot)
            i++;
        sizes[i]++;
    }
}

/* Makes the tests' times add up to `ms`. */
static void stretch(struct bench_test *tests, unsigned count, double ms)
{
    double total = 0;
    for (unsigned i = 0; i < count; i++)
        total += tests[i].ms;
    for (unsigned i = 0; i < count; i++)
        tests[i].ms *= ms / total;
}

static void time_tests(struct dice *dice, struct bench_suite *suite, bool linked)
{
    unsigned sizes[BENCH_MOST_CLASSES] = { 0 };
    size_classes(dice, suite, sizes);
    struct bench_test *tests = suite->tests;
    for (unsigned number = 0; number < suite->class_count; tests += sizes[number++]) {
        for (unsigned i = 0; i < sizes[number]; i++)
            tests[i] = (struct bench_test){ .class_number = number, .ms = log_normal(dice, 0.5) };
        /* Sizes have a sigma near 0.8, so that either way the classes' times have one near 1. */
        stretch(tests, sizes[number], linked ? sizes[number] * log_normal(dice, 0.6) : log_normal(dice, 1));
    }
    stretch(suite->tests, suite->test_count, dice_between(dice, 25000, 40000));
}

static void remember(struct dice *dice, struct bench_suite *suite, enum scenario scenario)
{
    double error = 1;
    for (struct bench_test *test = suite->tests; test < suite->tests + suite->test_count; test++) {
        if (scenario == SCENARIO_WRONG_HISTORY &&
            (test == suite->tests || test->class_number != test[-1].class_number))
            error = exp2(2 * dice_fraction(dice) - 1);
        test->ms = MAX(round(test->ms), 1);
        test->history_ms = scenario == SCENARIO_NO_HISTORY ? -1 : test->ms * error;
    }
}

static void mark(struct dice *dice, struct bench_suite *suite, enum scenario scenario)
{
    static const unsigned counts[N_SCENARIOS] = {
        [SCENARIO_FLAKES] = FLAKES, [SCENARIO_ISOLATED] = ISOLATED, [SCENARIO_CRASH] = 1
    };
    for (unsigned left = counts[scenario]; left > 0;) {
        struct bench_test *test = &suite->tests[dice_below(dice, suite->test_count)];
        left -= !test->fails_once && !test->isolated;
        test->fails_once = scenario == SCENARIO_FLAKES;
        test->isolated = scenario == SCENARIO_ISOLATED;
        test->crashes_once = scenario == SCENARIO_CRASH;
    }
}

struct bench_suite bench_suite_make(unsigned seed, enum scenario scenario, bool linked)
{
    struct dice dice = { seed };
    struct bench_suite suite = { 0 };
    suite.lanes = dice_between(&dice, 4, 6);
    suite.class_count = dice_between(&dice, 30, BENCH_MOST_CLASSES);
    suite.test_count = dice_between(&dice, 100, BENCH_MOST_TESTS);
    time_tests(&dice, &suite, linked);
    remember(&dice, &suite, scenario);
    mark(&dice, &suite, scenario);
    return suite;
}

double bench_floor_ms(const struct bench_suite *suite, double start_ms)
{
    double class_ms[BENCH_MOST_CLASSES] = { 0 }, largest_ms = 0, total_ms = 0;
    for (const struct bench_test *test = suite->tests; test < suite->tests + suite->test_count; test++) {
        bool again = test->fails_once || test->crashes_once;
        total_ms += test->ms + (again ? test->ms : 0) + (again || test->isolated ? start_ms : 0);
        class_ms[test->class_number] += test->ms;
        largest_ms = MAX(largest_ms, class_ms[test->class_number]);
    }
    return start_ms + MAX(largest_ms, total_ms / suite->lanes);
}
