#include "daemon/engine/groups.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/engine/loads.h"
#include "daemon/suite/select.h"
#include "proto/ids.h"

/* `ties` is a forest over the tests, with one tree for each group. */
static void tie(uint32_t *ties, uint32_t a, uint32_t b)
{
    a = ids_root(ties, a);
    b = ids_root(ties, b);
    ties[MAX(a, b)] = MIN(a, b);
}

/* Excluded tests are tied too: one that a selected test depends on is run with it all the same. */
static void tie_classes(uint32_t *ties, const struct suite *suite, enum group_by group_by)
{
    SCOPED(map_drop) struct map classes = { 0 };
    SCOPED(map_drop) struct map collections = { 0 };
    for (uint32_t id = 0; id < suite->tests.count; id++) {
        const struct test *test = &suite->tests.items[id];
        if (test->splittable)
            continue;
        tie(ties, id, map_add(&classes, test->class_name, id));
        if (test->collection && group_by == GROUP_BY_COLLECTION)
            tie(ties, id, map_add(&collections, test->collection, id));
    }
}

static void tie_matches(uint32_t *ties, const struct suite *suite, const struct filter *filter)
{
    uint32_t first = NO_ID;
    for (uint32_t id = 0; id < suite->tests.count; id++) {
        if (suite->tests.items[id].excluded || !test_matches(&suite->tests.items[id], filter))
            continue;
        first = MIN(first, id);
        tie(ties, first, id);
    }
}

static int compare_by_class(const void *left, const void *right, void *suite)
{
    const struct test *a = &((const struct suite *)suite)->tests.items[*(const uint32_t *)left];
    const struct test *b = &((const struct suite *)suite)->tests.items[*(const uint32_t *)right];
    return a->class_name == b->class_name ? (a > b) - (a < b) : strcmp(a->class_name, b->class_name);
}

static void number_groups(uint32_t *ties, struct suite *suite)
{
    size_t count = suite->tests.count;
    /* By root: its first test by class, plus one. */
    AUTO_FREE uint32_t *least = xcalloc(count, sizeof *least);
    AUTO_FREE uint32_t *leaders = xcalloc(count, sizeof *leaders);
    for (uint32_t id = 0; id < count; id++) {
        uint32_t *known = &least[ids_root(ties, id)];
        if (!suite->tests.items[id].excluded &&
            (*known == 0 || compare_by_class(&id, &(uint32_t){ *known - 1 }, suite) < 0))
            *known = id + 1;
    }
    suite->group_count = 0;
    for (uint32_t id = 0; id < count; id++)
        if (least[id] > 0)
            leaders[suite->group_count++] = least[id] - 1;
    qsort_r(leaders, suite->group_count, sizeof *leaders, compare_by_class, suite);
    struct test *tests = suite->tests.items;
    for (uint32_t group = 0; group < suite->group_count; group++)
        tests[leaders[group]].group = group;
    for (uint32_t id = 0; id < count; id++)
        tests[id].group = tests[id].excluded ? NO_ID : tests[least[ids_root(ties, id)] - 1].group;
}

void groups_assign(struct suite *suite, const struct settings *settings)
{
    AUTO_FREE uint32_t *ties = xcalloc(suite->tests.count, sizeof *ties);
    for (uint32_t id = 0; id < suite->tests.count; id++)
        ties[id] = id;
    tie_classes(ties, suite, settings->group_by);
    VEC_EACH (filter, &settings->together)
        tie_matches(ties, suite, *filter);
    VEC_EACH (dependency, &suite->dependencies)
        tie(ties, dependency->test, dependency->needs);
    number_groups(ties, suite);
}

double groups_expected_ms(const struct suite *suite, unsigned lanes, double host_ms)
{
    double median_ms = loads_median_ms(suite), alone_ms = 0;
    if (median_ms < 0)
        return -1;
    host_ms = MAX(host_ms, 0);
    AUTO_FREE double *group_ms = xcalloc(suite->group_count, sizeof *group_ms);
    AUTO_FREE bool *alone = xcalloc(suite->group_count, sizeof *alone);
    VEC_EACH (test, &suite->tests) {
        if (test->excluded)
            continue;
        group_ms[test->group] +=
            (test->expected_ms >= 0 ? test->expected_ms : median_ms) + test->isolated * host_ms;
        alone[test->group] |= test->exclusive || (test->not_parallel && lanes > 1);
    }
    for (uint32_t group = 0; group < suite->group_count; group++) {
        if (alone[group]) {
            alone_ms += host_ms + group_ms[group];
            group_ms[group] = 0;
        }
    }
    qsort(group_ms, suite->group_count, sizeof *group_ms, loads_compare_longest_first);
    struct loads loads = { 0 };
    while (loads.count < lanes)
        loads_add_lane(&loads, host_ms);
    for (uint32_t group = 0; group < suite->group_count; group++)
        loads_deal(&loads, group_ms[group]);
    return loads_longest(&loads) + alone_ms;
}
