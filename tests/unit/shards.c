#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "daemon/engine/shards.h"
#include "tests/test.h"

enum { MOST_SHARDS = 8 };

static struct test *add(struct suite *suite, const char *class_name, const char *display, uint32_t group,
                        float ms)
{
    struct test *test = suite_add(suite, NULL);
    suite_name_test(suite, test, class_name, display);
    test->method = arena_strndup(&suite->arena, display, strcspn(display, "("));
    test->group = group;
    test->expected_ms = ms;
    suite->group_count = MAX(suite->group_count, group + 1);
    return test;
}

static void add_classes(struct suite *suite, const float *ms, uint32_t count)
{
    for (uint32_t at = 0; at < count; at++)
        add(suite, arena_printf(&suite->arena, "C%u", at), "t", at, ms[at]);
}

struct outcome_of_split {
    uint64_t fingerprint;
    double ms[MOST_SHARDS];
    unsigned tests[MOST_SHARDS];
};

/* Also checks that the shards agree, and that each test is in exactly one. Leaves its shard in `line`. */
static struct outcome_of_split split(struct suite *suite, unsigned count)
{
    struct outcome_of_split outcome = { 0 };
    VEC_EACH (test, &suite->tests)
        test->line = -1;
    for (unsigned shard = 0; shard < count; shard++) {
        uint64_t fingerprint = shards_apply(suite, shard + 1, count);
        ck_assert(shard == 0 || fingerprint == outcome.fingerprint);
        outcome.fingerprint = fingerprint;
        VEC_EACH (test, &suite->tests) {
            if (test->excluded == EXCLUDED_NOT) {
                ck_assert_int_eq(test->line, -1);
                test->line = (int32_t)shard;
                outcome.ms[shard] += test->expected_ms;
                outcome.tests[shard]++;
            }
            if (test->excluded == EXCLUDED_BY_SHARD)
                test->excluded = EXCLUDED_NOT;
        }
    }
    VEC_EACH (test, &suite->tests)
        ck_assert((test->line >= 0) == (test->excluded == EXCLUDED_NOT));
    return outcome;
}

TEST(a_swap_mends_what_longest_first_leaves_uneven)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    add_classes(&suite, (float[]){ 300, 300, 200, 200, 200 }, 5);
    struct outcome_of_split outcome = split(&suite, 2);
    ck_assert_double_eq(outcome.ms[0], 600);
    ck_assert_double_eq(outcome.ms[1], 600);
}

TEST_EACH(without_times_to_go_by_the_split_is_by_count, 2)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    for (uint32_t at = 0; at < 12; at++)
        add(&suite, at < 6 ? "Large" : arena_printf(&suite.arena, "Small%u", at), "t", MAX(at, 5) - 5,
            _i ? 0 : -1);
    ck_assert_uint_eq(split(&suite, 2).tests[0], 6);
}

TEST(an_unknown_test_costs_the_median)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    add_classes(&suite, (float[]){ 100, 100, 500, -1, -1, -1 }, 6);
    struct outcome_of_split outcome = split(&suite, 2);
    ck_assert_uint_eq(outcome.tests[suite.tests.items[2].line], 1);
}

TEST(shards_beyond_the_groups_are_empty)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    add_classes(&suite, (float[]){ 1, 1000 }, 2);
    add(&suite, "Filtered", "t", 0, 5)->excluded = EXCLUDED_BY_FILE_FILTER;
    VEC_LAST(&suite.tests)->group = NO_ID;
    struct outcome_of_split outcome = split(&suite, 4);
    ck_assert(outcome.tests[0] == 1 && outcome.tests[1] == 1 && outcome.tests[2] + outcome.tests[3] == 0);
    ck_assert_int_eq(VEC_LAST(&suite.tests)->excluded, EXCLUDED_BY_FILE_FILTER);
}

/* Splittable rows and fixtures with made-up arguments, discovered and numbered in an order of
 * the machine's. */
static void discover_on(struct suite *suite, uint32_t machine)
{
    enum { TESTS = 31 };
    for (uint32_t at = 0; at < TESTS; at++) {
        uint32_t number = (at * (machine + 1) + machine) % TESTS;
        uint64_t guid = hash_bytes(machine * TESTS + at, "", 0);
        if (number < 10)
            add(suite, arena_printf(&suite->arena, "Plain%u", number), "t", at, 10);
        else if (number < 14)
            add(suite, arena_printf(&suite->arena, "Fixture(%lx)", guid), "t", at, -1);
        else
            add(suite, "Rows", arena_printf(&suite->arena, "m%u(%lx)", number % 5, guid), at, -1)
                ->splittable = true;
        VEC_LAST(&suite->tests)->display_at = number;
    }
}

TEST_EACH(machines_agree_whatever_their_order_and_their_guids, 8)
{
    SCOPED(suite_drop) struct suite here = { 0 };
    SCOPED(suite_drop) struct suite there = { 0 };
    discover_on(&here, 0);
    discover_on(&there, (uint32_t)_i + 1);
    ck_assert(split(&here, 3).fingerprint == split(&there, 3).fingerprint);
    VEC_EACH (test, &there.tests)
        ck_assert_int_eq(test->line, here.tests.items[test->display_at].line);
}

TEST(rows_that_an_earlier_run_knew_may_be_parted)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    for (uint32_t at = 0; at < 6; at++)
        add(&suite, "Rows", arena_printf(&suite.arena, "m(%u)", at), at, 50)->splittable = true;
    ck_assert_uint_eq(split(&suite, 3).tests[0], 2);
}

TEST(the_fingerprint_tells_splits_apart)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    add_classes(&suite, (float[]){ 40, 30, 20, 10 }, 4);
    uint64_t first = split(&suite, 2).fingerprint;
    ck_assert(split(&suite, 3).fingerprint != first);
    ck_assert(split(&suite, 5).fingerprint != split(&suite, 6).fingerprint);
    suite.tests.items[0].expected_ms = 41;
    suite.tests.items[1].expected_ms = 31;
    ck_assert(split(&suite, 2).fingerprint == first);
    suite.tests.items[3].expected_ms = 500;
    ck_assert(split(&suite, 2).fingerprint != first);
}

TEST(three_shards_of_uneven_classes_are_within_two_percent)
{
    for (unsigned short seed = 0; seed < 500; seed++) {
        SCOPED(suite_drop) struct suite suite = { 0 };
        unsigned short random[3] = { 7, 11, seed };
        float ms[60];
        float total = 0;
        float largest = 0;
        uint32_t count = 30 + seed % 31U;
        for (uint32_t at = 0; at < count; at++) {
            double radius = sqrt(-2 * log(1 - erand48(random)));
            total += ms[at] = (float)(500 * exp(radius * cos(2 * M_PI * erand48(random))));
            largest = MAX(largest, ms[at]);
        }
        add_classes(&suite, ms, count);
        struct outcome_of_split outcome = split(&suite, 3);
        double most = MAX(MAX(outcome.ms[0], outcome.ms[1]), outcome.ms[2]);
        double least = MIN(MIN(outcome.ms[0], outcome.ms[1]), outcome.ms[2]);
        ck_assert_msg(largest > total / 3 ? most == largest : most <= least * 1.02, "seed %u: %f to %f", seed,
                      least, most);
    }
}
