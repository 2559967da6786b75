/* How much a free lane takes. One batch for its whole share costs the fewest host starts, but leaves nothing
 * to even out the lanes with when estimates prove wrong. */
#include "daemon/engine/inside.h"

#include <math.h>

#include "daemon/engine/loads.h"

/* Guesses, until something has been measured. */
#define GUESSED_TEST_MS 150.0
#define GUESSED_HOST_MS 300.0
#define LEAST_TEST_MS 0.01

void sizing_begin(struct engine *engine, double host_ms)
{
    double median_ms = loads_median_ms(engine->suite);
    engine->estimates = (struct estimates){ .unknown_ms = median_ms >= 0 ? median_ms : GUESSED_TEST_MS,
                                            .any_known = median_ms >= 0,
                                            .host_ms = host_ms >= 0 ? host_ms : GUESSED_HOST_MS,
                                            .hosts_measured = host_ms >= 0 };
}

double sizing_test_ms(const struct engine *engine, const struct entry *entry)
{
    double known_ms = test_of(engine, entry)->expected_ms;
    return MAX(known_ms >= 0 ? known_ms : engine->estimates.unknown_ms, LEAST_TEST_MS);
}

double sizing_group_ms(const struct engine *engine, const struct group *group)
{
    return group->queued_ms + group->own_items * engine->estimates.host_ms;
}

void sizing_learn_test(struct engine *engine, const struct entry *entry, double duration_ms)
{
    engine->estimates.expected_ms += sizing_test_ms(engine, entry);
    engine->estimates.measured_ms += duration_ms;
}

void sizing_learn_host(struct engine *engine, const struct engine_lane *lane, double start_ms)
{
    struct estimates *estimates = &engine->estimates;
    double cost_ms = MAX((double)(engine->now_ms - lane->batch.began_ms) - lane->batch.measured_ms, start_ms);
    estimates->host_ms += (MAX(cost_ms, 0) - estimates->host_ms) / ++estimates->hosts_measured;
}

void sizing_choose(struct engine *engine, const struct pass *pass, candidate_vec *candidates)
{
    struct loads loads;
    loads.count = 0;
    while (loads.count < engine->room - engine->busy)
        loads_add_lane(&loads, 0);
    EACH_LANE (lane, engine)
        if (lane->batch.pass)
            loads_add_lane(&loads, lane->batch.unreported_ms + engine->estimates.host_ms);
    size_t kept = 0;
    VEC_EACH (candidate, candidates)
        if (loads_deal(&loads, sizing_group_ms(engine, &pass->groups.items[candidate->group])) == 0)
            candidates->items[kept++] = *candidate;
    candidates->count = kept;
}
