#include "tests/bench/replay.h"

#include <assert.h>
#include <math.h>
#include <sys/param.h>

#include "daemon/engine/engine.h"
#include "daemon/engine/loads.h"
#include "proto/clock.h"

enum { HELD_MS = 200 };

struct timed_fact {
    double at_ms;
    struct fact fact;
};

/* All that a host will say is worked out when it starts. */
struct forecast {
    VEC(struct timed_fact) facts;
    size_t next;
};

struct replay {
    const struct bench_suite *suite;
    double start_ms, now_ms;
    bool tried[BENCH_MOST_TESTS];
    struct forecast lanes[MOST_LANES];
};

static void hold(struct forecast *lane, double at_ms, struct fact fact)
{
    double sent_ms = VEC_LAST(&lane->facts)->at_ms;
    VEC_PUSH(&lane->facts, (struct timed_fact){ sent_ms > at_ms ? sent_ms : at_ms + HELD_MS, fact });
}

static void end_host(struct forecast *lane, double at_ms, enum batch_ending ending)
{
    while (ending == BATCH_DIED && VEC_LAST(&lane->facts)->at_ms > at_ms)
        lane->facts.count--;
    VEC_EACH (timed, &lane->facts)
        timed->at_ms = MIN(timed->at_ms, at_ms);
    VEC_PUSH(&lane->facts, (struct timed_fact){ at_ms, { .type = FACT_HOST_ENDED, .ending = ending } });
}

static void start_host(struct replay *replay, const struct order *order)
{
    struct forecast *lane = &replay->lanes[order->lane];
    double at_ms = replay->now_ms + replay->start_ms;
    lane->facts.count = lane->next = 0;
    VEC_PUSH(&lane->facts, (struct timed_fact){ at_ms, { .type = FACT_HOST_RUNNING } });
    for (size_t i = 0; i < order->tests.count; i++) {
        uint32_t id = order->tests.items[i];
        const struct bench_test *test = &replay->suite->tests[id];
        bool first = !replay->tried[id];
        replay->tried[id] = true;
        hold(lane, at_ms, (struct fact){ .type = FACT_TEST_STARTED, .test = id });
        if (first && test->crashes_once) {
            end_host(lane, at_ms + test->ms / 2, BATCH_DIED);
            return;
        }
        at_ms += test->ms;
        hold(lane, at_ms,
             (struct fact){ .type = FACT_TEST_FINISHED,
                            .test = id,
                            .outcome = first && test->fails_once ? OUTCOME_FAILED : OUTCOME_PASSED,
                            .duration_ms = test->ms });
    }
    end_host(lane, at_ms, BATCH_FINISHED);
}

static struct fact next_fact(struct replay *replay)
{
    struct forecast *soonest = NULL;
    replay->now_ms = INFINITY;
    for (struct forecast *lane = replay->lanes; lane < replay->lanes + replay->suite->lanes; lane++) {
        if (lane->next < lane->facts.count && lane->facts.items[lane->next].at_ms < replay->now_ms) {
            replay->now_ms = lane->facts.items[lane->next].at_ms;
            soonest = lane;
        }
    }
    assert(soonest);
    struct fact fact = soonest->facts.items[soonest->next++].fact;
    fact.lane = (int)(soonest - replay->lanes);
    return fact;
}

static void fill_table(struct suite *table, const struct bench_suite *suite, uint32_t *ids)
{
    table->group_count = suite->class_count;
    for (uint32_t id = 0; id < suite->test_count; id++) {
        const struct bench_test *test = &suite->tests[id];
        VEC_PUSH(&table->tests, (struct test){ .name = "test",
                                               .group = test->class_number,
                                               .expected_ms = (float)test->history_ms,
                                               .isolated = test->isolated });
        ids[id] = id;
    }
}

double replay_queue_ms(const struct bench_suite *suite, double start_ms)
{
    SCOPED(suite_drop) struct suite table = { 0 };
    uint32_t ids[BENCH_MOST_TESTS];
    fill_table(&table, suite, ids);
    struct settings settings = { .retries = 1, .retry_budget = BENCH_MOST_TESTS };
    SCOPED(engine_drop)
    struct engine *engine =
        engine_new(&(struct engine_setup){ &table, &settings, suite->lanes, start_ms, -1 });
    engine_add_pass(engine, &(struct pass_spec){ .tests = { ids, suite->test_count }, .retries = true });

    struct replay replay = { .suite = suite, .start_ms = start_ms };
    for (struct fact fact = { .type = FACT_TICK };; fact = next_fact(&replay)) {
        const struct step *step = engine_step(engine, &fact, (int64_t)replay.now_ms);
        VEC_EACH (order, &step->orders)
            start_host(&replay, order);
        if (step->done)
            break;
    }
    for (unsigned lane = 0; lane < suite->lanes; lane++)
        free(replay.lanes[lane].facts.items);
    return replay.now_ms;
}

double replay_fixed_split_ms(const struct bench_suite *suite, double start_ms)
{
    struct {
        double expected_ms, ms;
    } classes[BENCH_MOST_CLASSES] = { 0 };
    for (const struct bench_test *test = suite->tests; test < suite->tests + suite->test_count; test++) {
        classes[test->class_number].expected_ms += test->history_ms < 0 ? 1 : test->history_ms;
        classes[test->class_number].ms += test->ms;
    }
    qsort(classes, suite->class_count, sizeof *classes, loads_compare_longest_first);
    struct loads loads = { 0 };
    while (loads.count < suite->lanes)
        loads_add_lane(&loads, 0);
    double lane_ms[MOST_LANES] = { 0 }, longest_ms = 0;
    for (unsigned i = 0; i < suite->class_count; i++) {
        double *ms = &lane_ms[loads_deal(&loads, classes[i].expected_ms)];
        *ms += classes[i].ms;
        longest_ms = MAX(longest_ms, *ms);
    }
    return start_ms + longest_ms;
}
