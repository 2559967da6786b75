#include "daemon/engine/loads.h"

#include <sys/param.h>

static bool lighter(struct load a, struct load b)
{
    return a.ms < b.ms || (a.ms == b.ms && a.lane < b.lane);
}

void loads_add_lane(struct loads *loads, double ms)
{
    struct load added = { ms, loads->count };
    unsigned at = loads->count++;
    for (; at > 0 && lighter(added, loads->heap[(at - 1) / 2]); at = (at - 1) / 2)
        loads->heap[at] = loads->heap[(at - 1) / 2];
    loads->heap[at] = added;
}

unsigned loads_deal(struct loads *loads, double ms)
{
    struct load grown = { loads->heap[0].ms + ms, loads->heap[0].lane };
    unsigned at = 0;
    for (unsigned child = 1; child < loads->count; at = child, child = 2 * at + 1) {
        child += child + 1 < loads->count && lighter(loads->heap[child + 1], loads->heap[child]);
        if (!lighter(loads->heap[child], grown))
            break;
        loads->heap[at] = loads->heap[child];
    }
    loads->heap[at] = grown;
    return grown.lane;
}

double loads_longest(const struct loads *loads)
{
    double longest = 0;
    for (unsigned at = 0; at < loads->count; at++)
        longest = MAX(longest, loads->heap[at].ms);
    return longest;
}

double loads_level(const struct loads *loads, double ms)
{
    double sorted[MOST_LANES];
    for (unsigned at = 0; at < loads->count; at++)
        sorted[at] = loads->heap[at].ms;
    qsort(sorted, loads->count, sizeof *sorted, loads_compare_longest_first);
    unsigned lanes = 0;
    for (unsigned at = loads->count; at-- > 0 && (lanes == 0 || sorted[at] * lanes < ms); lanes++)
        ms += sorted[at];
    return ms / MAX(lanes, 1);
}

int loads_compare_longest_first(const void *left_double, const void *right_double)
{
    double a = *(const double *)left_double;
    double b = *(const double *)right_double;
    return (a < b) - (a > b);
}

double loads_median_ms(const struct suite *suite)
{
    AUTO_FREE double *known = xcalloc(suite->tests.count, sizeof *known);
    size_t count = 0;
    VEC_EACH (test, &suite->tests)
        if (!test->excluded && test->expected_ms >= 0)
            known[count++] = test->expected_ms;
    qsort(known, count, sizeof *known, loads_compare_longest_first);
    return count > 0 ? known[count / 2] : -1;
}
