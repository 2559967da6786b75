/* What a live host reports. Nothing is settled here, since a later result may be worse. */
#include "daemon/engine/inside.h"

static struct entry *find_in_batch(const struct engine_lane *lane, uint32_t test)
{
    struct entry *entry = pass_find(lane->batch.pass, test);
    return entry && entry->lane == lane->number ? entry : NULL;
}

void results_test_started(struct engine *engine, struct engine_lane *lane, uint32_t test)
{
    struct entry *entry = find_in_batch(lane, test);
    if (!entry || entry->flight != NO_ID)
        return;
    entry->flight = (uint32_t)lane->flights.count;
    VEC_PUSH(&lane->flights,
             (struct flight){ .entry = (uint32_t)(entry - entry_at(lane, 0)), .since_ms = engine->now_ms });
    engine_emit_at(engine, EVENT_TEST_STARTED, lane, entry);
}

static void land(struct engine_lane *lane, struct entry *entry)
{
    if (entry->flight == NO_ID)
        return;
    struct flight last = lane->flights.items[--lane->flights.count];
    lane->flights.items[entry->flight] = last;
    entry_at(lane, last.entry)->flight = entry->flight;
    entry->flight = NO_ID;
}

static void measure(struct engine *engine, struct engine_lane *lane, const struct entry *entry,
                    double duration_ms)
{
    lane->batch.last_group = entry->group;
    lane->batch.measured_ms += MAX(duration_ms, 0);
    if (entry->outcome != OUTCOME_NONE)
        return;
    lane->batch.reported++;
    lane->batch.unreported_ms -= sizing_test_ms(engine, entry);
    if (duration_ms >= 0)
        sizing_learn_test(engine, entry, duration_ms);
}

void results_test_finished(struct engine *engine, struct engine_lane *lane, const struct fact *fact)
{
    struct entry *entry = find_in_batch(lane, fact->test);
    if (!entry)
        return;
    bool spoiled = lane->batch.halt == HALT_SPOILED;
    /* The framework's next attempt may come without a start of its own. */
    if (!fact->superseded)
        land(lane, entry);
    if (fact->outcome == OUTCOME_NONE || (spoiled && fact->superseded))
        return;
    struct run_event *event = engine_emit_at(engine, EVENT_TEST_FINISHED, lane, entry);
    event->outcome = spoiled ? OUTCOME_INTERRUPTED : fact->outcome;
    event->duration_ms = fact->duration_ms;
    event->superseded = fact->superseded;
    event->row = fact->row;
    event->error = fact->error;
    event->stack_trace = fact->stack_trace;
    event->output = fact->output;

    bool failure = outcome_is_failure(event->outcome);
    if (fact->superseded) {
        if (failure)
            entry->verdict = verdict_after(entry->verdict, fact->outcome);
        return;
    }
    measure(engine, lane, entry, fact->duration_ms);
    entry->outcome = outcome_worst(entry->outcome, event->outcome);
    if (failure)
        retries_judge(engine, lane, entry, fact->error, fact->stack_trace);
}

void results_impose(struct engine *engine, const struct engine_lane *lane, struct entry *entry,
                    enum outcome outcome, const char *error)
{
    struct run_event *event = engine_emit_at(engine, EVENT_TEST_FINISHED, lane, entry);
    event->outcome = outcome;
    event->error = error;
    event->duration_ms = UNMEASURED;
    entry->outcome = outcome_worst(entry->outcome, outcome);
}

bool results_stand(const struct entry *entry)
{
    return entry->outcome != OUTCOME_NONE && entry->outcome != OUTCOME_INTERRUPTED;
}

void results_cut_short(struct engine *engine, struct engine_lane *lane, const char *reason)
{
    SCOPED(ids_drop) id_vec voided = { 0 };
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        entry->was_running = entry->flight != NO_ID;
        bool may_go_on = entry->was_running || test_of(engine, entry)->may_have_rows;
        if (may_go_on && results_stand(entry) && !outcome_is_failure(entry->outcome)) {
            entry->outcome = OUTCOME_INTERRUPTED;
            VEC_PUSH(&voided, *index);
        }
    }
    if (voided.count > 0) {
        struct run_event *event = engine_emit_at(engine, EVENT_RESULTS_VOIDED, lane, NULL);
        event->tests = engine_list_tests(engine, lane->batch.pass, &voided);
        event->reason =
            arena_printf(&engine->scratch, "%s, and more data rows may have been to come", reason);
    }
    VEC_EACH (flight, &lane->flights) {
        results_impose(engine, lane, entry_at(lane, flight->entry), OUTCOME_INTERRUPTED, NULL);
        VEC_LAST(&engine->step.events)->duration_ms = (double)(engine->now_ms - flight->since_ms);
    }
}
