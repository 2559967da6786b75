#include "daemon/result/timing.h"

#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "proto/settings.h"

/* More lanes are worth a mention when they would leave at most this share of the time. */
static const double WORTHWHILE_SHARE = 0.8;
/* Lanes that were busy for less than this share were waiting for something other than a free lane. */
static const double BUSY_SHARE = 0.8;
enum { LEAST_GROWTH_BYTES = 1000 * 1000 };

static void add(double *sum, double ms)
{
    if (ms >= 0)
        *sum = MAX(*sum, 0) + ms;
}

static void rank(struct timing *timing, uint32_t test, double ms)
{
    size_t at = timing->slowest_count;
    if (ms <= 0 || (at == TIMING_SLOWEST && ms <= timing->slowest[at - 1].ms))
        return;
    if (at == TIMING_SLOWEST)
        at--;
    else
        timing->slowest_count++;
    for (; at > 0 && timing->slowest[at - 1].ms < ms; at--)
        timing->slowest[at] = timing->slowest[at - 1];
    timing->slowest[at] = (struct timing_test){ test, ms };
}

/* Results come in bursts, so a test may have started before its start was heard of. */
static double *first_starts(const struct result *result)
{
    double *starts = xcalloc(result->batches.count + 1, sizeof *starts);
    for (size_t batch = 0; batch < result->batches.count; batch++)
        starts[batch] = INFINITY;
    VEC_EACH (attempt, &result->attempts) {
        double start_ms = MIN(attempt->started_ms, (double)attempt->ended_ms - MAX(attempt->duration_ms, 0));
        starts[attempt->batch] = MIN(starts[attempt->batch], start_ms);
    }
    return starts;
}

static void time_batches(const struct result *result, struct timing *timing)
{
    AUTO_FREE double *starts = first_starts(result);
    double first = INFINITY;
    double last = 0;
    VEC_EACH (batch, &result->batches) {
        double from = (double)batch->started_ms;
        double to = MAX((double)(batch->ended_ms < 0 ? result->wall_ms : batch->ended_ms), from);
        first = MIN(first, from);
        last = MAX(last, to);
        add(&timing->busy_ms, to - from);
        add(&timing->retry_ms, batch->purpose == PURPOSE_RETRY ? to - from : 0);
        add(&timing->start_ms, MAX(MIN(starts[batch - result->batches.items], to) - from, 0));
        timing->span_ms = last - first;
    }
}

static void name_floor(const struct result *result, uint32_t group, struct timing *timing)
{
    SCOPED(map_drop) struct map classes = { 0 };
    for (uint32_t id = 0; id < result->tests.count; id++) {
        const struct test *test = &result->suite->tests.items[id];
        if (test->group != group || test->excluded != EXCLUDED_NOT)
            continue;
        map_add(&classes, test->class_name, 0);
        if (!timing->floor_class || strcmp(test->class_name, timing->floor_class) < 0)
            timing->floor_class = test->class_name;
    }
    timing->floor_classes = (uint32_t)classes.count;
}

static void find_floor(const struct result *result, const double *group_ms, struct timing *timing)
{
    uint32_t largest = 0;
    for (uint32_t group = 0; group < result->suite->group_count; group++)
        if (group_ms[group] > group_ms[largest])
            largest = group;
    if (group_ms[largest] <= 0)
        return;
    /* A framework may run the tests of one group side by side. */
    timing->floor_ms = timing->span_ms > 0 ? MIN(group_ms[largest], timing->span_ms) : group_ms[largest];
    timing->ceiling = timing->test_ms / timing->floor_ms;
    name_floor(result, largest, timing);
}

/* Works from the time that lanes were busy, because a host may run several tests at once. */
static void weigh_more_lanes(const struct result *result, struct timing *timing)
{
    int64_t lanes = result->header.lanes;
    bool merged = result->header.names.count > 0;
    if (timing->floor_ms <= 0 || lanes < 1 || result->batches.count == 0 || merged)
        return;
    double host_ms = timing->start_ms / (double)result->batches.count;
    double work_ms = timing->busy_ms - timing->start_ms;
    double useful = MIN(round(work_ms / timing->floor_ms), MOST_LANES);
    int64_t more = MIN((int64_t)useful, MAX(lanes * 2, 4));
    if (more <= lanes || timing->busy_ms < timing->span_ms * (double)lanes * BUSY_SHARE)
        return;
    double ms = MAX(timing->floor_ms, work_ms / (double)more) + host_ms;
    if (ms <= timing->span_ms * WORTHWHILE_SHARE) {
        timing->more_lanes = more;
        timing->more_lanes_ms = ms + MAX(timing->own_ms - timing->span_ms, 0);
    }
}

static bool is_plain_run(const struct result *result)
{
    VEC_EACH (pass, &result->passes)
        if (pass->kind != PASS_MAIN)
            return false;
    return true;
}

struct timing result_timing(const struct result *result)
{
    struct timing timing = { .wall_ms = (double)result->wall_ms,
                             .own_ms = (double)MAX(result->wall_ms - result->waited_ms, 0),
                             .more_lanes = UNMEASURED };
    timing.test_ms = timing.efficiency = timing.span_ms = timing.busy_ms = timing.retry_ms = UNMEASURED;
    timing.start_ms = timing.floor_ms = timing.ceiling = timing.more_lanes_ms = UNMEASURED;
    time_batches(result, &timing);

    AUTO_FREE double *group_ms = xcalloc((size_t)result->suite->group_count + 1, sizeof *group_ms);
    for (uint32_t id = 0; id < result->tests.count; id++) {
        double ms = UNMEASURED;
        RESULT_EACH_ATTEMPT (attempt, result, id)
            add(&ms, attempt->duration_ms);
        add(&timing.test_ms, ms);
        rank(&timing, id, ms);
        uint32_t group = result->suite->tests.items[id].group;
        if (group < result->suite->group_count)
            add(&group_ms[group], ms);
    }
    if (timing.test_ms >= 0 && timing.own_ms > 0)
        timing.efficiency = timing.test_ms / timing.own_ms;
    if (is_plain_run(result)) {
        find_floor(result, group_ms, &timing);
        weigh_more_lanes(result, &timing);
    }
    return timing;
}

static bool is_among(const struct result *result, uint32_t attempt, const struct result_growth *growths,
                     size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (result->attempts.items[growths[i].attempt].test == result->attempts.items[attempt].test)
            return true;
    return false;
}

size_t result_largest_growths(const struct result *result, struct result_growth ret[MEMORY_GROWTHS])
{
    size_t count = 0;
    for (; count < MEMORY_GROWTHS; count++) {
        struct result_growth largest = { NO_ID, LEAST_GROWTH_BYTES };
        VEC_EACH (growth, &result->growths)
            if (growth->bytes > largest.bytes && !is_among(result, growth->attempt, ret, count))
                largest = *growth;
        if (largest.attempt == NO_ID)
            break;
        ret[count] = largest;
    }
    return count;
}
