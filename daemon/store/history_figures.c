#include "daemon/store/history_figures.h"

#include <math.h>
#include <sys/param.h>

/* Keeps the noise of instant tests out of a ratio. */
#define NOISE_MS 20.0
/* How many of the tests must have a known time for the suite's to be worth keeping. */
#define ENOUGH_KNOWN 0.9

struct batch_span {
    double test_ms;
    uint32_t first_ms, last_ms;
    bool has_attempts;
};

struct group_times {
    double best_ms;                /* all that is known, this run included */
    double expected_ms, actual_ms; /* of the tests that have both */
};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Time outside the tests also holds each test's overhead, and time at the two ends also holds the host's
 * delay in reporting, so the smaller is nearer. A host that stood by paid part of its cost before
 * the batch. */
static double batch_overhead_ms(const struct result *result, const struct result_batch *batch,
                                const struct batch_span *span)
{
    const struct result_host *host = &result->hosts.items[batch->host];
    double wall_ms = (double)(batch->ended_ms - batch->started_ms);
    double overhead_ms = wall_ms - MAX(span->test_ms, span->last_ms - span->first_ms);
    double ahead_ms = MIN(host->start_ms, (double)(batch->started_ms - host->started_ms));
    return MAX(MAX(overhead_ms, 0) + MAX(ahead_ms, 0), host->start_ms);
}

static double host_cost_ms(const struct result *result)
{
    AUTO_FREE struct batch_span *spans = xcalloc(result->batches.count, sizeof *spans);
    VEC_EACH (attempt, &result->attempts) {
        struct batch_span *span = &spans[attempt->batch];
        span->first_ms = span->has_attempts ? MIN(span->first_ms, attempt->started_ms) : attempt->started_ms;
        span->last_ms = MAX(span->last_ms, attempt->ended_ms);
        span->test_ms += MAX(attempt->duration_ms, 0);
        span->has_attempts = true;
    }
    AUTO_FREE double *costs = xcalloc(result->batches.count, sizeof *costs);
    size_t count = 0;
    for (size_t at = 0; at < result->batches.count; at++) {
        const struct result_batch *batch = &result->batches.items[at];
        if (spans[at].has_attempts && !batch->crashed && batch->ended_ms >= 0 && batch->host != NO_ID)
            costs[count++] = batch_overhead_ms(result, batch, &spans[at]);
    }
    qsort(costs, count, sizeof *costs, compare_doubles);
    return count > 0 ? costs[(count - 1) / 2] : UNMEASURED;
}

/* Weighted by time, since it is the long groups that decide when a run ends. */
static double drift_of(const struct group_times *groups, size_t count)
{
    double weights = 0;
    double sum = 0;
    double squares = 0;
    size_t measured = 0;
    for (const struct group_times *group = groups; group < groups + count; group++) {
        double weight = sqrt(group->expected_ms * group->actual_ms);
        double ratio = log((group->actual_ms + NOISE_MS) / (group->expected_ms + NOISE_MS));
        weights += weight;
        sum += weight * ratio;
        squares += weight * ratio * ratio;
        measured += weight > 0;
    }
    return measured < 2 ? UNMEASURED : sqrt(MAX(squares / weights - pow(sum / weights, 2), 0));
}

/* Returns the share of the grouped tests whose time is known. */
static double time_groups(const struct book *book, const struct digest *digest, struct group_times *groups)
{
    double grouped = 0;
    double known = 0;
    VEC_EACH (test, &digest->tests) {
        uint32_t group = digest->suite->tests.items[test->id].group;
        if (group >= digest->suite->group_count)
            continue;
        const struct book_test *before = book_test(book, test->key);
        double expected_ms = before ? before->ms : UNMEASURED;
        double best_ms = test->ms >= 0 ? (double)test->ms * test->timed : expected_ms;
        grouped++;
        known += best_ms >= 0;
        groups[group].best_ms += MAX(best_ms, 0);
        if (expected_ms >= 0 && test->ms >= 0) {
            groups[group].expected_ms += expected_ms;
            groups[group].actual_ms += test->ms;
        }
    }
    return grouped > 0 ? known / grouped : 0;
}

static void blend(double *figure, double latest)
{
    if (latest >= 0)
        *figure = *figure < 0 ? latest : (*figure + latest) / 2;
}

void figures_update(struct history *history, const struct digest *digest)
{
    struct history_figures *figures = &history->figures;
    const struct result *result = digest->result;
    size_t count = digest->suite->group_count;
    AUTO_FREE struct group_times *groups = xcalloc(count, sizeof *groups);
    bool whole = time_groups(&history->book, digest, groups) >= ENOUGH_KNOWN && !digest->narrowed;
    blend(&figures->drift, drift_of(groups, count));
    if (result->stop == STOP_NONE)
        blend(&figures->host_ms, host_cost_ms(result));
    /* A run that did not see all of the suite cannot show that it needs less. */
    if (result->peak_bytes > figures->peak_bytes ||
        (result->peak_bytes > 0 && whole && result->stop == STOP_NONE))
        figures->peak_bytes = result->peak_bytes;
    if (!whole)
        return;
    figures->test_ms = figures->largest_group_ms = 0;
    for (size_t at = 0; at < count; at++) {
        figures->test_ms += groups[at].best_ms;
        figures->largest_group_ms = MAX(figures->largest_group_ms, groups[at].best_ms);
    }
}
