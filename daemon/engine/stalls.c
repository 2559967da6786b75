/* Tests and hosts that make no progress. Deadlines only ever move later, so one early alarm serves
 * them all. */
#include "daemon/engine/inside.h"

#include "proto/text.h"

void stalls_watch(struct engine *engine, struct engine_lane *lane)
{
    lane->batch.running = true;
    if (engine->settings->stall_after_ms > 0)
        engine->next_stall_ms = MIN(engine->next_stall_ms, engine->now_ms + engine->settings->stall_after_ms);
}

static bool overdue(struct engine *engine, int64_t since_ms)
{
    int64_t due_ms = since_ms + engine->settings->stall_after_ms;
    if (due_ms > engine->now_ms)
        engine->next_stall_ms = MIN(engine->next_stall_ms, due_ms);
    return due_ms <= engine->now_ms;
}

/* `flight` is null for a stall outside any test. */
static void announce(struct engine *engine, enum event_type type, const struct engine_lane *lane,
                     const struct flight *flight)
{
    struct run_event *event =
        engine_emit_at(engine, type, lane, flight ? entry_at(lane, flight->entry) : NULL);
    event->place = flight ? STALL_IN_TEST : STALL_IN_FIXTURE;
    event->in_flight_ms = (double)(engine->now_ms - (flight ? flight->since_ms : lane->batch.heard_ms));
}

static const char *describe(struct engine *engine, const struct engine_lane *lane,
                            const struct flight *flight)
{
    if (!flight)
        return arena_printf(&engine->scratch, "the host on lane %d stalled outside any test for %s",
                            lane->number,
                            text_duration((double)(engine->now_ms - lane->batch.heard_ms)).text);
    return arena_printf(&engine->scratch, "%s stalled for %s",
                        test_of(engine, entry_at(lane, flight->entry))->name,
                        text_duration((double)(engine->now_ms - flight->since_ms)).text);
}

static void kill_host(struct engine *engine, struct engine_lane *lane, const struct flight *longest)
{
    const struct settings *settings = engine->settings;
    const char *reason = describe(engine, lane, longest);
    engine_halt(engine, lane, longest ? HALT_TEST_STALL : HALT_FIXTURE_STALL);
    struct order *order = VEC_LAST(&engine->step.orders);
    order->stalled = true;
    order->test = longest ? entry_at(lane, longest->entry)->test : NO_ID;
    order->reason = reason;
    if (!longest)
        announce(engine, EVENT_STALL_KILLED, lane, NULL);
    bool all_quarantined = longest;
    VEC_EACH (flight, &lane->flights) {
        flight->killed = flight->announced;
        if (!flight->killed)
            continue;
        announce(engine, EVENT_STALL_KILLED, lane, flight);
        all_quarantined &= test_of(engine, entry_at(lane, flight->entry))->quarantined;
    }
    if (all_quarantined)
        return;
    if (settings->on_stall == ON_STALL_ABORT)
        stop_run(engine, STOP_ABORTED, reason);
    else if (engine->stall_kills++ >= settings->max_stall_kills)
        stop_run(engine, STOP_ABORTED,
                 arena_printf(&engine->scratch, "%s, and max-stall-kills (%u) is used up", reason,
                              settings->max_stall_kills));
}

static void check_lane(struct engine *engine, struct engine_lane *lane)
{
    const struct flight *longest = NULL;
    VEC_EACH (flight, &lane->flights) {
        if (flight->announced || !overdue(engine, flight->since_ms))
            continue;
        flight->announced = true;
        announce(engine, EVENT_STALL, lane, flight);
        if (!longest || flight->since_ms < longest->since_ms)
            longest = flight;
    }
    bool silent =
        lane->flights.count == 0 && !lane->batch.silence_announced && overdue(engine, lane->batch.heard_ms);
    if (silent) {
        lane->batch.silence_announced = true;
        announce(engine, EVENT_STALL, lane, NULL);
    }
    if ((longest || silent) && engine->settings->on_stall != ON_STALL_REPORT)
        kill_host(engine, lane, longest);
}

void stalls_check(struct engine *engine)
{
    if (engine->now_ms < engine->next_stall_ms)
        return;
    engine->next_stall_ms = CLOCK_NEVER;
    EACH_LANE (lane, engine) {
        const struct assignment *batch = &lane->batch;
        if (engine->stopped || !batch->pass || !batch->running || batch->answered || batch->halt)
            continue;
        stalls_watch(engine, lane);
        check_lane(engine, lane);
    }
}

static void after_test_stall(struct engine *engine, struct engine_lane *lane, struct terms terms)
{
    VEC_EACH (flight, &lane->flights) {
        struct entry *entry = entry_at(lane, flight->entry);
        if (!flight->killed || results_stand(entry))
            continue;
        if (entry->stalled)
            results_impose(engine, lane, entry, OUTCOME_STALLED,
                           "The test stalled twice, and its host was killed.");
        else
            queue_add_alone(engine, lane->batch.pass, terms, flight->entry, 0);
        entry->stalled = true;
    }
}

/* Nothing says whose fixture it was, so each group that is left gets a host to show it in. */
static void after_fixture_stall(struct engine *engine, struct engine_lane *lane, struct terms terms)
{
    SCOPED(ids_drop) id_vec left = { 0 };
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        if (results_stand(entry))
            continue;
        if (lane->batch.terms.purpose == PURPOSE_STALL)
            results_impose(engine, lane, entry, OUTCOME_STALLED,
                           "The host stalled outside any test, most likely in a fixture, and was killed.");
        else
            VEC_PUSH(&left, *index);
    }
    queue_add(engine, lane->batch.pass, terms, &left);
}

void stalls_host_ended(struct engine *engine, struct engine_lane *lane)
{
    struct terms terms = lane->batch.terms;
    terms.purpose = PURPOSE_STALL;
    terms.own = true;
    if (lane->batch.halt == HALT_TEST_STALL)
        after_test_stall(engine, lane, terms);
    else if (lane->batch.halt == HALT_FIXTURE_STALL)
        after_fixture_stall(engine, lane, terms);
}
