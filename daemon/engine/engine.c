/* A step: take in one fact, then start whatever has become possible. */
#include "daemon/engine/inside.h"

#include <string.h>

struct engine *engine_new(const struct engine_setup *setup)
{
    struct engine *engine = xcalloc(1, sizeof *engine);
    const struct suite *suite = setup->suite;
    engine->suite = suite;
    engine->settings = setup->settings;
    engine->drift = setup->drift;
    engine->lane_count = engine->room = setup->lanes;
    engine->lanes = xcalloc(setup->lanes, sizeof *engine->lanes);
    EACH_LANE (lane, engine)
        lane->number = (int)(lane - engine->lanes);
    engine->counted = xcalloc(suite->tests.count, sizeof *engine->counted);
    engine->group_places = xcalloc(suite->group_count, sizeof *engine->group_places);
    for (uint32_t group = 0; group < suite->group_count; group++)
        engine->group_places[group] = NO_ID;
    engine->next_item_ms = engine->next_stall_ms = CLOCK_NEVER;
    TAILQ_INIT(&engine->passes);
    sizing_begin(engine, setup->host_ms);
    return engine;
}

void engine_drop(struct engine **engine)
{
    struct engine *gone = MOVE(*engine);
    if (!gone)
        return;
    crashes_abandon(gone);
    for (struct pass *pass = TAILQ_FIRST(&gone->passes), *next; pass; pass = next) {
        next = TAILQ_NEXT(pass, link);
        pass_free(gone, pass);
    }
    EACH_LANE (lane, gone) {
        free(lane->entries.items);
        free(lane->flights.items);
        free(lane->retries.items);
        free(lane->restarts.reason);
    }
    free(gone->lanes);
    free(gone->restarts.reason);
    free(gone->settlements.items);
    free(gone->counted);
    free(gone->group_places);
    free(gone->step.events.items);
    free(gone->step.orders.items);
    arena_drop(&gone->scratch);
    free(gone);
}

struct run_event *engine_emit(struct engine *engine, enum event_type type)
{
    VEC_PUSH(&engine->step.events, (struct run_event){ .type = type, .test = NO_TEST });
    return VEC_LAST(&engine->step.events);
}

struct run_event *engine_emit_at(struct engine *engine, enum event_type type, const struct engine_lane *lane,
                                 const struct entry *entry)
{
    struct run_event *event = engine_emit(engine, type);
    event->lane = lane->number;
    event->pid = lane->batch.pid;
    if (entry) {
        event->test = entry->test;
        event->name = test_of(engine, entry)->name;
    }
    return event;
}

struct id_list engine_list_tests(struct engine *engine, const struct pass *pass, const id_vec *entries)
{
    uint32_t *tests = arena_alloc(&engine->scratch, entries->count, sizeof *tests);
    for (size_t i = 0; i < entries->count; i++)
        tests[i] = pass->entries.items[entries->items[i]].test;
    return (struct id_list){ tests, entries->count };
}

struct string_list engine_list_names(struct engine *engine, struct id_list tests)
{
    const char **names = arena_alloc(&engine->scratch, tests.count, sizeof *names);
    for (size_t i = 0; i < tests.count; i++)
        names[i] = engine->suite->tests.items[tests.items[i]].name;
    return (struct string_list){ names, tests.count };
}

void engine_halt(struct engine *engine, struct engine_lane *lane, enum halt halt)
{
    if (!lane->batch.pass || lane->batch.halt || lane->batch.answered || lane->batch.ended)
        return;
    lane->batch.halt = halt;
    VEC_PUSH(&engine->step.orders,
             (struct order){ .type = ORDER_STOP_HOST, .lane = lane->number, .test = NO_ID });
}

static void announce_passes(struct engine *engine)
{
    for (struct pass *pass = MOVE(engine->unannounced), *next; pass; pass = next) {
        next = TAILQ_NEXT(pass, link);
        struct run_event *event = engine_emit(engine, EVENT_PASS_STARTED);
        event->pass = pass->number;
        event->pass_kind = pass->spec.kind;
        event->count = (int64_t)pass->entries.count;
        if (engine->stopped)
            stop_pass(engine, pass, STOP_CANCELLED);
    }
}

static void report_stray_error(struct engine *engine, const struct engine_lane *lane, const struct fact *fact)
{
    struct run_event *event = engine_emit_at(engine, EVENT_STRAY_ERROR, lane, NULL);
    event->name = fact->row;
    event->error = fact->error;
    event->stack_trace = fact->stack_trace;
}

static void hear_from_host(struct engine *engine, const struct fact *fact)
{
    struct engine_lane *lane = &engine->lanes[fact->lane];
    if (!lane->batch.pass)
        return;
    lane->batch.pid = fact->pid;
    lane->batch.heard_ms = engine->now_ms;
    lane->batch.silence_announced = false;
    if (fact->type == FACT_HOST_ENDED)
        ending_of_host(engine, lane, fact);
    else if (fact->type == FACT_STRAY_ERROR)
        report_stray_error(engine, lane, fact);
    else if (engine->stopped)
        return;
    else if (fact->type == FACT_TEST_FINISHED)
        results_test_finished(engine, lane, fact);
    else if (fact->type == FACT_TEST_STARTED)
        results_test_started(engine, lane, fact->test);
    else if (fact->type == FACT_HOST_ANSWERED)
        lane->batch.answered = true;
    else {
        crashes_host_began(engine);
        stalls_watch(engine, lane);
    }
}

static void take_in(struct engine *engine, const struct fact *fact)
{
    switch (fact->type) {
    case FACT_TICK:
        stalls_check(engine);
        break;
    case FACT_RESOURCE_DOWN:
        restarts_ask(engine, (resource_set)1 << fact->resource, fact->lane, fact->reason);
        break;
    case FACT_RESTARTED:
        restarts_finished(engine, fact->lane);
        break;
    case FACT_ROOM:
        engine->room = MIN(MAX(fact->room, 1), engine->lane_count);
        engine->changed = true;
        break;
    case FACT_STOP:
        stop_run(engine, fact->stop, fact->reason);
        break;
    default:
        hear_from_host(engine, fact);
    }
}

const struct step *engine_step(struct engine *engine, const struct fact *fact, int64_t now_ms)
{
    struct step *step = &engine->step;
    step->events.count = step->orders.count = 0;
    arena_reset(&engine->scratch);
    engine->now_ms = now_ms;

    announce_passes(engine);
    take_in(engine, fact);
    stop_if_too_many_failed(engine);
    if (!engine->stopped && (engine->changed || now_ms >= engine->next_item_ms)) {
        restarts_advance(engine);
        queue_dispatch(engine);
    }

    bool restarting = !engine->stopped && engine->busy == 0 && restarts_under_way(engine);
    step->done = TAILQ_EMPTY(&engine->passes) && !restarting;
    step->wake_ms =
        engine->stopped || step->done ? CLOCK_NEVER : MIN(engine->next_item_ms, engine->next_stall_ms);
    return step;
}
