/* BOBCAT_SIM_SEED=N replays one run and prints each step. BOBCAT_SIM_RUNS=N tries more seeds than usual. */
#include "tests/sim/harness.h"
#include "tests/test.h"

enum { RUNS = 20000 };

/* A simulator that never reaches some part of the engine proves nothing about it. */
static void assert_all_came_up(const unsigned *counts, const char *const *names, size_t first, size_t last)
{
    for (size_t i = first; i <= last; i++)
        ck_assert_msg(counts[i] >= 100, "'%s' came up only %u times", names[i], counts[i]);
}

TEST(every_promise_holds_in_random_runs)
{
    struct tally tally = { 0 };
    const char *seed = getenv("BOBCAT_SIM_SEED"), *runs = getenv("BOBCAT_SIM_RUNS");
    if (seed) {
        simulate(strtoull(seed, NULL, 10), true, &tally);
        return;
    }
    for (uint64_t left = runs ? strtoull(runs, NULL, 10) : RUNS; left > 0; left--)
        simulate(left, false, &tally);

    assert_all_came_up(tally.verdicts, verdict_names, VERDICT_NOT_RUN, VERDICT_FAILED);
    assert_all_came_up(tally.causes, crash_cause_names, CRASH_PINNED, CRASH_UNEXPLAINED);
    assert_all_came_up(tally.purposes, purpose_names, PURPOSE_FIRST, PURPOSE_SILENT);
    assert_all_came_up(tally.stops, stop_cause_names, STOP_MAX_FAILURES, STOP_ABORTED);
    for (enum event_type type = EVENT_TEST_STARTED; type <= EVENT_CRASH_RESOLVED; type++)
        ck_assert_msg(tally.events[type] >= 100, "%s is rare", event_type_name(type));
    ck_assert_uint_ge(tally.restarts, 100);
}
