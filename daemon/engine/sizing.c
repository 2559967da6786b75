/* How much a free lane takes. One batch for its whole share costs the fewest host starts, but leaves nothing
 * to even out the lanes with when estimates prove wrong. tests/bench/queue.c measures these constants. */
#include "daemon/engine/inside.h"

#include <math.h>

#include "daemon/engine/loads.h"

/* Guesses, until something has been measured. A drift is the deviation of a group's log ratio. */
#define GUESSED_TEST_MS 150.0
#define GUESSED_HOST_MS 300.0
#define GUESSED_DRIFT 0.18
#define UNKNOWN_DRIFT 1.0
/* History that was exact last time may not be now. */
#define LEAST_DRIFT 0.13
/* What was believed beforehand weighs as much as this much test time seen. */
#define PRIOR_MS 1000.0
/* Below this, a test's time is mostly noise. */
#define NOISE_MS 5.0
#define LEAST_TEST_MS 0.01

/* Work is held back only when the lanes may finish this many host starts apart, and only this part of it. */
#define HOSTS_AT_RISK 3.25
#define MOST_HELD 0.45
/* Until some test's time is known, the risk itself is a guess. */
#define HOSTS_AT_GUESSED_RISK 8.0

/* Of each lane's groups, this many are dealt one by one; the smaller ones after them are poured. */
enum { DEALT_PER_LANE = 64 };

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
    struct estimates *estimates = &engine->estimates;
    double expected_ms = sizing_test_ms(engine, entry);
    estimates->expected_ms += expected_ms;
    estimates->measured_ms += duration_ms;
    if (test_of(engine, entry)->expected_ms < 0)
        return;
    double error = log((duration_ms + NOISE_MS) / (expected_ms + NOISE_MS));
    estimates->known_ms += expected_ms;
    estimates->log_sum += expected_ms * error;
    estimates->log_squares += expected_ms * error * error;
}

/* Where a host runs tests side by side their times exceed its own, and only its start is left to go by. */
void sizing_learn_host(struct engine *engine, const struct engine_lane *lane, double start_ms)
{
    struct estimates *estimates = &engine->estimates;
    double cost_ms = MAX((double)(engine->now_ms - lane->batch.began_ms) - lane->batch.measured_ms, start_ms);
    estimates->host_ms += (MAX(cost_ms, 0) - estimates->host_ms) / ++estimates->hosts_measured;
}

/* Real time over expected time. */
static double pace(const struct estimates *estimates)
{
    return (estimates->measured_ms + PRIOR_MS) / (estimates->expected_ms + PRIOR_MS);
}

static double drift(const struct engine *engine)
{
    const struct estimates *seen = &engine->estimates;
    double before = engine->drift >= 0 ? MAX(engine->drift, LEAST_DRIFT) : GUESSED_DRIFT;
    double squares =
        seen->known_ms > 0 ? seen->log_squares - seen->log_sum * seen->log_sum / seen->known_ms : 0;
    return sqrt((MAX(squares, 0) + PRIOR_MS * before * before) / (seen->known_ms + PRIOR_MS));
}

/* A batch that is overdue is not about to end: the less its estimate was worth, the longer it may go on. */
static double busy_for_ms(const struct engine *engine, const struct assignment *batch)
{
    const struct estimates *estimates = &engine->estimates;
    double left_ms = MAX(batch->unreported_ms, 0) * pace(estimates);
    double spent_ms = (double)(engine->now_ms - batch->began_ms) - estimates->host_ms - batch->measured_ms;
    return MAX(left_ms - spent_ms, left_ms * (estimates->any_known ? drift(engine) : UNKNOWN_DRIFT) / 2);
}

/* The free lanes come first. What a live group still has queued cannot start before its lane is free. */
static void foresee_lanes(const struct engine *engine, const struct pass *pass, struct loads *loads)
{
    double queued_ms[MOST_LANES] = { 0 };
    VEC_EACH (index, &pass->waiting) {
        const struct group *group = &pass->groups.items[*index];
        if (group->lane != NO_LANE)
            queued_ms[group->lane] += sizing_group_ms(engine, group);
    }
    while (loads->count < engine->room - engine->busy)
        loads_add_lane(loads, 0);
    EACH_LANE (lane, engine)
        if (lane->batch.pass)
            loads_add_lane(loads, busy_for_ms(engine, &lane->batch) + queued_ms[lane->number]);
}

static double candidate_ms(const struct engine *engine, const struct pass *pass,
                           const struct candidate *candidate)
{
    const struct group *group = &pass->groups.items[candidate->group];
    return group->queued_ms * pace(&engine->estimates) + group->own_items * engine->estimates.host_ms;
}

/* Keeps the candidates that fall to the first free lane. */
static void keep_share(const struct engine *engine, const struct pass *pass, candidate_vec *candidates,
                       double total_ms)
{
    struct loads loads = { 0 };
    foresee_lanes(engine, pass, &loads);
    size_t kept = 0, next = 0;
    double mine_ms = 0;
    for (; next < MIN(candidates->count, DEALT_PER_LANE * loads.count); next++) {
        double ms = candidate_ms(engine, pass, &candidates->items[next]);
        total_ms -= ms;
        if (loads_deal(&loads, ms) == 0) {
            candidates->items[kept++] = candidates->items[next];
            mine_ms += ms;
        }
    }
    for (double level_ms = loads_level(&loads, total_ms); next < candidates->count && mine_ms < level_ms;
         next++) {
        mine_ms += candidate_ms(engine, pass, &candidates->items[next]);
        candidates->items[kept++] = candidates->items[next];
    }
    candidates->count = kept;
}

static double item_ms(const struct engine *engine, const struct pass *pass, const struct candidate *candidate)
{
    return candidate->item == NO_ID
               ? 0
               : pass->items.items[candidate->item].expected_ms * pace(&engine->estimates);
}

/* The smallest groups are the best to fill gaps with. */
static void hold_back(const struct engine *engine, const struct pass *pass, candidate_vec *share,
                      double held_ms)
{
    for (size_t i = share->count; i-- > 1;) {
        double ms = item_ms(engine, pass, &share->items[i]);
        if (pass->groups.items[share->items[i].group].failed_last)
            continue;
        if (ms / 2 > held_ms)
            break;
        held_ms -= ms;
        share->items[i].item = NO_ID;
    }
}

void sizing_choose(const struct engine *engine, const struct pass *pass, candidate_vec *candidates)
{
    double known_drift = drift(engine), total_ms = 0, variance = 0, share_ms = 0;
    VEC_EACH (candidate, candidates) {
        double ms = candidate_ms(engine, pass, candidate);
        double deviation_ms =
            ms * (pass->groups.items[candidate->group].unknown ? UNKNOWN_DRIFT : known_drift);
        total_ms += ms;
        variance += deviation_ms * deviation_ms;
    }
    keep_share(engine, pass, candidates, total_ms);
    VEC_EACH (candidate, candidates)
        share_ms += item_ms(engine, pass, candidate);
    /* The latest of N lanes is some sqrt(2 ln N) deviations late. */
    double risk_ms = sqrt(variance * share_ms / MAX(total_ms, LEAST_TEST_MS) * 2 * log(engine->room));
    double held_ms = MIN(risk_ms, MOST_HELD * share_ms), host_ms = engine->estimates.host_ms;
    bool guessed = !engine->estimates.any_known && engine->estimates.expected_ms == 0;
    if (risk_ms > (guessed ? HOSTS_AT_GUESSED_RISK : HOSTS_AT_RISK) * host_ms && held_ms > host_ms)
        hold_back(engine, pass, candidates, held_ms);
}
