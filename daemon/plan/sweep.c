/* A sweep compares each test's result with the suite and alone. Those that fail either way are suspects, and
 * are run both ways again with the other lanes idle. Where the two still differ, a bisection looks for the
 * cause. */
#include "daemon/plan/bisect.h"
#include "daemon/plan/conclude.h"
#include "proto/text.h"

enum { MOST_NAMED_TESTS = 10 };

enum sweep_stage { SWEEP_SURVEY, SWEEP_CONFIRM_ALONE, SWEEP_CONFIRM_TOGETHER, SWEEP_EXPLAIN, SWEEP_DONE };

struct sweep {
    struct strategy strategy;
    struct evidence evidence;
    enum sweep_stage stage;
    bool began;
    uint32_t next_unit;
    size_t next_test; /* among the selected */
    struct bisect bisect;
};

static void sweep_observe(struct strategy *strategy, const struct run_event *event)
{
    evidence_observe(&((struct sweep *)strategy)->evidence, event);
}

static bool is_suspect(const struct evidence *evidence, uint32_t test)
{
    return evidence->standings[test] == STANDING_SUSPECT;
}

/* Runs the unit if one of its tests stands like this and has not passed alone. */
static bool run_alone(struct evidence *evidence, enum pass_kind kind, uint32_t unit, enum standing standing)
{
    struct id_list tests = partition_tests(&evidence->units, unit);
    for (size_t i = 0; i < tests.count; i++)
        if (evidence->standings[tests.items[i]] == standing &&
            trace_sight(&evidence->alone, tests.items[i]) != SIGHT_PASS) {
            evidence_gather(evidence, kind, (struct selection){ .subjects = { &tests.items[i], 1 } },
                            &evidence->alone);
            return true;
        }
    return false;
}

static void mark_suspects(struct evidence *evidence)
{
    VEC_EACH (test, &evidence->planner->selected)
        if (evidence->standings[*test] == STANDING_CLEAN &&
            (trace_sight(&evidence->baseline, *test) != SIGHT_PASS ||
             trace_sight(&evidence->alone, *test) != SIGHT_PASS))
            evidence->standings[*test] = STANDING_SUSPECT;
}

/* Twice as many passes as lanes are kept open, so that a lane never waits for the plan. */
static void survey(struct sweep *sweep)
{
    struct evidence *evidence = &sweep->evidence;
    if (!sweep->began)
        evidence_gather(evidence, PASS_BASELINE, (struct selection){ .everything = true },
                        &evidence->baseline);
    sweep->began = true;
    unsigned most_open = 2 * evidence->planner->setup.engine.lanes;
    while (evidence->open_passes < most_open && sweep->next_unit < evidence->units.count)
        run_alone(evidence, PASS_SOLO, sweep->next_unit++, STANDING_CLEAN);
    if (evidence->open_passes > 0)
        return;
    mark_suspects(evidence);
    sweep->next_unit = 0;
    sweep->stage = SWEEP_CONFIRM_ALONE;
}

static void conclude_one(struct evidence *evidence, enum conclusion conclusion, uint32_t test)
{
    conclude(evidence, conclusion, (struct selection){ .subjects = { &test, 1 } });
}

static void confirm_alone(struct sweep *sweep)
{
    struct evidence *evidence = &sweep->evidence;
    while (sweep->next_unit < evidence->units.count)
        if (run_alone(evidence, PASS_CONFIRM, sweep->next_unit++, STANDING_SUSPECT))
            return;
    /* A confirmation also runs the suspect's neighbours again, and one of them may have failed in it. */
    mark_suspects(evidence);
    bool any_left = false;
    VEC_EACH (test, &evidence->planner->selected) {
        if (is_suspect(evidence, *test) && trace_sight(&evidence->alone, *test) == SIGHT_PASS &&
            trace_sight(&evidence->baseline, *test) == SIGHT_PASS)
            conclude_one(evidence, CONCLUDE_CONTENTION, *test);
        any_left |= is_suspect(evidence, *test);
    }
    sweep->stage = SWEEP_CONFIRM_TOGETHER;
    if (any_left)
        evidence_gather(evidence, PASS_CONFIRM, (struct selection){ .everything = true },
                        &evidence->together);
}

/* Settles the suspects that need no further host, so that a stop loses none of them. */
static void sort_suspects(struct sweep *sweep)
{
    struct evidence *evidence = &sweep->evidence;
    id_vec red = { 0 };
    VEC_EACH (test, &evidence->planner->selected) {
        enum sight alone = trace_sight(&evidence->alone, *test),
                   first = trace_sight(&evidence->baseline, *test);
        enum sight together = trace_sight(&evidence->together, *test);
        if (!is_suspect(evidence, *test))
            continue;
        if (alone == SIGHT_NONE || together == SIGHT_NONE)
            evidence->standings[*test] = STANDING_LOST;
        else if (together != alone || (first != alone && first != SIGHT_NONE))
            continue;
        else if (alone == SIGHT_FAIL)
            VEC_PUSH(&red, *test);
        else
            conclude_one(evidence, CONCLUDE_CONTENTION, *test);
    }
    conclude(evidence, CONCLUDE_FAILS_ANYWHERE, (struct selection){ .subjects = id_list_of(&red) });
    free(red.items);
    sweep->stage = SWEEP_EXPLAIN;
}

/* "2 tests (A.a, B.b)", or null if none stands like this. */
static const char *name_tests(const struct evidence *evidence, enum standing standing)
{
    SCOPED(buffer_drop) struct buffer names = { 0 };
    int64_t count = 0;
    VEC_EACH (test, &evidence->planner->selected)
        if (evidence->standings[*test] == standing && count++ < MOST_NAMED_TESTS)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "", evidence->suite->tests.items[*test].name);
    if (count == 0)
        return NULL;
    return arena_printf(&evidence->planner->scratch, "%lld test%s (%s%s)", (long long)count,
                        text_plural(count), names.bytes, count > MOST_NAMED_TESTS ? ", ..." : "");
}

static void end(struct sweep *sweep)
{
    struct planner *planner = sweep->evidence.planner;
    const char *lost = name_tests(&sweep->evidence, STANDING_LOST);
    sweep->stage = SWEEP_DONE;
    if (!lost)
        return;
    const char *reason =
        arena_printf(&planner->scratch, "a crash, a stall or a missing result left %s unswept", lost);
    VEC_PUSH(&planner->events,
             (struct run_event){ .type = EVENT_RUN_STOPPING, .stop = STOP_ABORTED, .reason = reason });
}

static void explain(struct sweep *sweep)
{
    const id_vec *selected = &sweep->evidence.planner->selected;
    if (sweep->bisect.stage != BISECT_IDLE)
        bisect_advance(&sweep->bisect);
    else if (sweep->next_test == selected->count)
        end(sweep);
    else if (is_suspect(&sweep->evidence, selected->items[sweep->next_test++]))
        bisect_begin(&sweep->bisect, &sweep->evidence, selected->items[sweep->next_test - 1]);
}

static void sweep_advance(struct strategy *strategy)
{
    struct sweep *sweep = (struct sweep *)strategy;
    if (sweep->stage == SWEEP_SURVEY)
        survey(sweep);
    while (sweep->evidence.open_passes == 0 && sweep->stage != SWEEP_DONE)
        if (sweep->stage == SWEEP_CONFIRM_ALONE)
            confirm_alone(sweep);
        else if (sweep->stage == SWEEP_CONFIRM_TOGETHER)
            sort_suspects(sweep);
        else
            explain(sweep);
}

static bool is_confirmed(const struct sweep *sweep, uint32_t test)
{
    const struct evidence *evidence = &sweep->evidence;
    enum sight effect = effect_on(evidence, test);
    return sweep->stage == SWEEP_EXPLAIN && trace_sight(&evidence->baseline, test) == effect &&
           trace_sight(&evidence->together, test) == effect;
}

static void sweep_stop(struct strategy *strategy)
{
    struct sweep *sweep = (struct sweep *)strategy;
    struct evidence *evidence = &sweep->evidence;
    id_vec confirmed = { 0 };
    VEC_EACH (test, &evidence->planner->selected) {
        bool failed = trace_sight(&evidence->baseline, *test) == SIGHT_FAIL ||
                      trace_sight(&evidence->alone, *test) == SIGHT_FAIL;
        if (failed && evidence->standings[*test] == STANDING_CLEAN)
            evidence->standings[*test] = STANDING_SUSPECT;
        else if (is_suspect(evidence, *test) && is_confirmed(sweep, *test))
            VEC_PUSH(&confirmed, *test);
    }
    conclude(evidence, CONCLUDE_CUT_SHORT,
             (struct selection){ .subjects = id_list_of(&confirmed), .everything = true });
    free(confirmed.items);
    const char *suspects = name_tests(evidence, STANDING_SUSPECT);
    if (!suspects)
        return;
    const char *message = arena_printf(&evidence->planner->scratch,
                                       "the sweep stopped with %s suspected, and not confirmed", suspects);
    VEC_PUSH(&evidence->planner->events,
             (struct run_event){ .type = EVENT_NOTICE, .level = LEVEL_WARNING, .message = message });
}

static void sweep_drop(struct strategy *strategy)
{
    struct sweep *sweep = (struct sweep *)strategy;
    bisect_drop(&sweep->bisect);
    evidence_drop(&sweep->evidence);
    free(sweep);
}

struct strategy *sweep_new(struct planner *planner)
{
    struct sweep *sweep = xcalloc(1, sizeof *sweep);
    sweep->strategy = (struct strategy){ sweep_observe, sweep_advance, sweep_stop, sweep_drop };
    evidence_open(&sweep->evidence, planner);
    return &sweep->strategy;
}
