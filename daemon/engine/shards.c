#include "daemon/engine/shards.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/engine/loads.h"
#include "proto/ids.h"

/* Costs are whole microseconds, so that sums do not depend on the order of their terms. */
#define MOST_COST_MS 1e9F
enum { MOST_STEPS = 20 * 1000 * 1000, CLOSE_ENOUGH = 2000 };

/* Groups that go to one shard together. */
struct parcel {
    int64_t cost;
    uint64_t identity;
    uint32_t group, shard;
};

struct member {
    uint64_t identity;
    uint32_t test;
};

struct split {
    VEC(struct member) members; /* the selected tests, by identity */
    VEC(struct parcel) parcels; /* the costliest first */
    uint32_t *joined;           /* by group: a group of the same parcel, and at last the parcel's own */
    int64_t *loads;
    unsigned shard_count;
    size_t steps;
};

/* What every machine calls this test. Arguments, of a row or of a fixture, may come from a GUID or the clock,
 * so they count only where they could part two tests and an earlier run had the same. */
static uint64_t identity_of(const struct test *test)
{
    if (test->expected_ms >= 0 && (test->splittable || strchr(test->class_name, '(')))
        return hash_text(0, test->name);
    return test_family(test);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    return (a->identity > b->identity) - (a->identity < b->identity);
}

static int compare_parcels(const void *left, const void *right)
{
    const struct parcel *a = left;
    const struct parcel *b = right;
    if (a->cost != b->cost)
        return a->cost > b->cost ? -1 : 1;
    return (a->identity > b->identity) - (a->identity < b->identity);
}

/* Tests that machines cannot tell apart must not be parted. */
static void join_lookalikes(struct split *split, const struct suite *suite)
{
    for (uint32_t group = 0; group < suite->group_count; group++)
        split->joined[group] = group;
    for (size_t at = 1; at < split->members.count; at++) {
        const struct member *member = &split->members.items[at];
        if (member[-1].identity != member->identity)
            continue;
        uint32_t first = ids_root(split->joined, suite->tests.items[member[-1].test].group);
        split->joined[ids_root(split->joined, suite->tests.items[member->test].group)] = first;
    }
}

static float median_ms(const struct split *split, const struct suite *suite)
{
    AUTO_FREE double *known = xcalloc(split->members.count, sizeof *known);
    size_t count = 0;
    VEC_EACH (member, &split->members)
        if (suite->tests.items[member->test].expected_ms >= 0)
            known[count++] = suite->tests.items[member->test].expected_ms;
    qsort(known, count, sizeof *known, loads_compare_longest_first);
    return count > 0 ? (float)known[(count - 1) / 2] : 0;
}

static void make_parcels(struct split *split, const struct suite *suite)
{
    float median = median_ms(split, suite);
    AUTO_FREE struct parcel *by_group = xcalloc(suite->group_count, sizeof *by_group);
    VEC_EACH (member, &split->members) {
        const struct test *test = &suite->tests.items[member->test];
        uint32_t group = ids_root(split->joined, test->group);
        double ms = MIN(test->expected_ms >= 0 ? test->expected_ms : median, MOST_COST_MS);
        /* Nothing is free, so tests that take no time are spread by their number. */
        by_group[group].cost += MAX((int64_t)(ms * 1000), 1);
        by_group[group].identity = member->identity;
        by_group[group].group = group;
    }
    for (uint32_t group = 0; group < suite->group_count; group++)
        if (by_group[group].cost > 0)
            VEC_PUSH(&split->parcels, by_group[group]);
    qsort(split->parcels.items, split->parcels.count, sizeof *by_group, compare_parcels);
}

/* The first of the heaviest shards for a `sign` of 1, and of the lightest for -1. */
static unsigned extreme_shard(const struct split *split, int sign)
{
    unsigned best = 0;
    for (unsigned shard = 1; shard < split->shard_count; shard++)
        if (sign * split->loads[shard] > sign * split->loads[best])
            best = shard;
    return best;
}

static void move_parcel(struct split *split, struct parcel *parcel, unsigned to)
{
    split->loads[parcel->shard] -= parcel->cost;
    split->loads[to] += parcel->cost;
    parcel->shard = to;
}

/* Null past the last. */
static struct parcel *next_in(struct split *split, struct parcel *parcel, unsigned shard)
{
    for (; parcel < split->parcels.items + split->parcels.count; parcel++)
        if (parcel->shard == shard)
            return parcel;
    return NULL;
}

/* Makes the move or swap that brings two shards closest, if any brings them closer. */
static bool even_out(struct split *split, unsigned heavy, unsigned light)
{
    int64_t gap = split->loads[heavy] - split->loads[light];
    int64_t least_gap = gap;
    struct parcel *best_given = NULL;
    struct parcel *best_taken = NULL;
    struct parcel *given = next_in(split, split->parcels.items, heavy);
    struct parcel *taken = next_in(split, split->parcels.items, light);
    split->steps += split->parcels.count;
    while (given) {
        int64_t gap_after = gap - 2 * (given->cost - (taken ? taken->cost : 0));
        if (llabs(gap_after) < least_gap) {
            least_gap = llabs(gap_after);
            best_given = given;
            best_taken = taken;
        }
        if (gap_after > 0 && taken)
            taken = next_in(split, taken + 1, light);
        else
            given = next_in(split, given + 1, heavy);
    }
    if (best_given)
        move_parcel(split, best_given, light);
    if (best_taken)
        move_parcel(split, best_taken, heavy);
    return best_given;
}

static bool improve(struct split *split)
{
    unsigned heavy = extreme_shard(split, 1);
    unsigned light = extreme_shard(split, -1);
    if (split->loads[heavy] - split->loads[light] <= split->loads[heavy] / CLOSE_ENOUGH)
        return false;
    if (even_out(split, heavy, light))
        return true;
    for (unsigned other = 0; other < split->shard_count && split->steps < MOST_STEPS; other++)
        if (even_out(split, heavy, other) || even_out(split, other, light))
            return true;
    return false;
}

static void balance(struct split *split)
{
    VEC_EACH (parcel, &split->parcels) {
        parcel->shard = extreme_shard(split, -1);
        split->loads[parcel->shard] += parcel->cost;
    }
    for (bool better = true; better && split->steps < MOST_STEPS;)
        better = improve(split);
}

/* Returns the fingerprint. */
static uint64_t exclude_others(struct split *split, struct suite *suite, unsigned own_shard)
{
    AUTO_FREE uint32_t *shard_of = xcalloc(suite->group_count, sizeof *shard_of);
    VEC_EACH (parcel, &split->parcels)
        shard_of[parcel->group] = parcel->shard;
    uint64_t fingerprint = 0;
    VEC_EACH (member, &split->members) {
        struct test *test = &suite->tests.items[member->test];
        uint32_t shard = shard_of[ids_root(split->joined, test->group)];
        fingerprint = hash_bytes(hash_bytes(fingerprint ^ member->identity, "", 0) + shard, "", 0);
        if (shard != own_shard)
            test->excluded = EXCLUDED_BY_SHARD;
    }
    return fingerprint;
}

static void split_drop(struct split *split)
{
    free(split->members.items);
    free(split->parcels.items);
    free(split->joined);
    free(split->loads);
}

uint64_t shards_apply(struct suite *suite, unsigned index, unsigned count)
{
    SCOPED(split_drop) struct split split = { 0 };
    for (uint32_t id = 0; id < suite->tests.count; id++)
        if (suite->tests.items[id].excluded == EXCLUDED_NOT)
            VEC_PUSH(&split.members, (struct member){ identity_of(&suite->tests.items[id]), id });
    if (split.members.count == 0)
        return hash_bytes(count, "", 0);
    qsort(split.members.items, split.members.count, sizeof(struct member), compare_members);
    split.joined = xcalloc(suite->group_count, sizeof *split.joined);
    join_lookalikes(&split, suite);
    make_parcels(&split, suite);
    split.shard_count = (unsigned)MIN(count, split.parcels.count);
    split.loads = xcalloc(split.shard_count, sizeof *split.loads);
    balance(&split);
    return hash_bytes(exclude_others(&split, suite, index - 1) + count, "", 0);
}
