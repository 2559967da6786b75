/* A host has ended, so each test of its batch is concluded or queued again. */
#include "daemon/engine/inside.h"

static const char never_reported[] =
    "its host ended without a result for it; most likely its uid changes between discovery and the run, as "
    "when its data comes from the clock, a GUID or the lane's environment";

static void ask_again_for_silent(struct engine *engine, struct engine_lane *lane)
{
    struct terms terms = lane->batch.terms;
    SCOPED(ids_drop) id_vec silent = { 0 };
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        if (entry->outcome != OUTCOME_NONE)
            continue;
        if (terms.purpose == PURPOSE_SILENT)
            results_impose(engine, lane, entry, OUTCOME_MISSING, never_reported);
        else
            VEC_PUSH(&silent, *index);
    }
    terms.purpose = PURPOSE_SILENT;
    queue_add(engine, lane->batch.pass, terms, &silent);
}

static void resume_the_rest(struct engine *engine, struct engine_lane *lane)
{
    SCOPED(ids_drop) id_vec left = { 0 };
    VEC_EACH (index, &lane->entries) {
        const struct entry *entry = entry_at(lane, *index);
        if (entry->lane == lane->number && !results_stand(entry))
            VEC_PUSH(&left, *index);
    }
    struct terms terms = lane->batch.terms;
    /* These two say that a chance is the last. */
    if (terms.purpose != PURPOSE_SILENT && terms.purpose != PURPOSE_STALL)
        terms.purpose = PURPOSE_RESUME;
    queue_add(engine, lane->batch.pass, terms, &left);
}

const char *ending_reason(const struct entry *entry)
{
    switch (entry->outcome) {
    case OUTCOME_MISSING:
        return never_reported;
    case OUTCOME_CRASHED:
        return "it kills its host, even when it runs alone";
    case OUTCOME_STALLED:
        return "it stalled again in a host of its own";
    case OUTCOME_SKIPPED:
        return entry->verdict == VERDICT_SKIPPED ? NULL : "a later skip does not undo an earlier attempt";
    default:
        return entry->verdict == VERDICT_INDETERMINATE ? "a crash left it without a result" : NULL;
    }
}

static void conclude_tests(struct engine *engine, struct engine_lane *lane)
{
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        entry->verdict = verdict_after(entry->verdict, entry->outcome);
        if (entry->lane == lane->number && entry->retry != RETRY_GRANTED)
            pass_conclude(engine, lane->batch.pass, entry, ending_reason(entry));
    }
    retries_queue(engine, lane);
}

static bool halted_for_stall(const struct engine_lane *lane)
{
    return lane->batch.halt == HALT_TEST_STALL || lane->batch.halt == HALT_FIXTURE_STALL;
}

/* A before-kill command may itself end the host, as by taking a dump. A stop that nobody ordered is
 * a death. */
static enum batch_ending true_ending(const struct engine_lane *lane, enum batch_ending ending)
{
    if (ending == BATCH_DIED && halted_for_stall(lane))
        return BATCH_STOPPED;
    return ending == BATCH_STOPPED && !lane->batch.halt && !lane->batch.answered ? BATCH_DIED : ending;
}

static void sort_out(struct engine *engine, struct engine_lane *lane, const struct fact *fact,
                     enum batch_ending ending)
{
    if (ending == BATCH_NEVER_BEGAN) {
        crashes_false_start(engine, lane, fact);
    } else if (ending == BATCH_DIED) {
        crashes_host_began(engine);
        crashes_host_died(engine, lane, fact);
    } else if (ending == BATCH_STOPPED && !lane->batch.answered) {
        results_cut_short(engine, lane, "the host was stopped");
        stalls_host_ended(engine, lane);
    } else {
        crashes_host_began(engine);
        sizing_learn_host(engine, lane, fact->start_ms);
        ask_again_for_silent(engine, lane);
    }
    if (engine->stopped)
        return;
    resume_the_rest(engine, lane);
    conclude_tests(engine, lane);
    crashes_release(engine, lane->batch.terms.death, lane->entries.count);
}

static void vacate(struct engine *engine, struct engine_lane *lane)
{
    struct pass *pass = lane->batch.pass;
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        entry->lane = NO_LANE;
        entry->flight = NO_ID;
        pass->groups.items[entry->group].lane = NO_LANE;
    }
    lane->entries.count = lane->flights.count = lane->retries.count = 0;
    lane->batch.pass = NULL;
    pass->hosts--;
    engine->busy--;
    engine->changed = true;
}

void ending_of_host(struct engine *engine, struct engine_lane *lane, const struct fact *fact)
{
    struct pass *pass = lane->batch.pass;
    enum batch_ending ending = engine->stopped ? BATCH_STOPPED : true_ending(lane, fact->ending);
    lane->batch.ended = true;
    if (!engine->stopped)
        sort_out(engine, lane, fact, ending);
    struct run_event *event = engine_emit_at(engine, EVENT_LANE_FINISHED, lane, NULL);
    event->count = (int64_t)lane->batch.reported;
    event->crashed = ending == BATCH_DIED || ending == BATCH_NEVER_BEGAN;
    vacate(engine, lane);
    pass_review(engine, pass);
}
