/* Measures the queue on a simulated clock, so the figures are the same on every machine.
 * Seeds below FIRST_SEED are for tuning, and are never reported. Exits 1 if a target is missed. */
#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "tests/bench/replay.h"

enum { FIRST_SEED = 2000000, SEEDS = 1000, GRID_SEEDS = 200 };
#define MOST_OVER_FIXED_SPLIT 1.03

static double over_floor(enum scenario scenario, bool linked)
{
    double logs = 0;
    for (unsigned seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        struct bench_suite suite = bench_suite_make(seed, scenario, linked);
        logs += log(replay_queue_ms(&suite, BENCH_START_MS) / bench_floor_ms(&suite, BENCH_START_MS));
    }
    return exp(logs / SEEDS);
}

static bool show_scenarios(void)
{
    bool met = true;
    printf("%-40s %8s %8s %8s\n", "Wall clock over floor", "unlinked", "linked", "target");
    for (enum scenario scenario = 0; scenario < N_SCENARIOS; scenario++) {
        double unlinked = over_floor(scenario, false), linked = over_floor(scenario, true);
        bool missed = MAX(unlinked, linked) > scenarios[scenario].target;
        printf("%-40s %8.3f %8.3f %8.2f%s\n", scenarios[scenario].name, unlinked, linked,
               scenarios[scenario].target, missed ? "  MISSED" : "");
        met &= !missed;
    }
    return met;
}

static double over_fixed_split(enum scenario scenario, bool linked, double start_ms, unsigned lanes)
{
    double logs = 0;
    for (unsigned seed = FIRST_SEED; seed < FIRST_SEED + GRID_SEEDS; seed++) {
        struct bench_suite suite = bench_suite_make(seed, scenario, linked);
        suite.lanes = lanes;
        logs += log(replay_queue_ms(&suite, start_ms) / replay_fixed_split_ms(&suite, start_ms));
    }
    return exp(logs / GRID_SEEDS);
}

static bool show_grid(enum scenario scenario)
{
    static const double starts_ms[] = { 20, 120, 250, 500, 1000, 2000, 5000 };
    static const unsigned lane_counts[] = { 2, 3, 4, 8, 16, 32 };
    double worst = 0;
    printf("\nOver one fixed split, %s (the worse of linked and unlinked)\n%-10s", scenarios[scenario].name,
           "lanes");
    for (size_t column = 0; column < LENGTH(lane_counts); column++)
        printf(" %6u", lane_counts[column]);
    for (size_t row = 0; row < LENGTH(starts_ms); row++) {
        printf("\n%6.2f s  ", starts_ms[row] / 1000);
        for (size_t column = 0; column < LENGTH(lane_counts); column++) {
            double ratio = fmax(over_fixed_split(scenario, false, starts_ms[row], lane_counts[column]),
                                over_fixed_split(scenario, true, starts_ms[row], lane_counts[column]));
            printf(" %6.3f", ratio);
            worst = MAX(worst, ratio);
        }
    }
    bool missed = worst > MOST_OVER_FIXED_SPLIT;
    printf("\nworst %.3f, target %.2f%s\n", worst, MOST_OVER_FIXED_SPLIT, missed ? "  MISSED" : "");
    return !missed;
}

int main(void)
{
    bool met = show_scenarios();
    met &= show_grid(SCENARIO_NO_HISTORY);
    met &= show_grid(SCENARIO_EXACT_HISTORY);
    met &= show_grid(SCENARIO_WRONG_HISTORY);
    return met ? EXIT_SUCCESS : EXIT_FAILURE;
}
