/* Ending a run before its work is done: every open test gets its verdict in that same step. */
#include "daemon/engine/inside.h"

#include "proto/text.h"

/* Why the test's truth is unknown, or null if it has simply not had its turn. */
static const char *doubt_about(const struct entry *entry, enum stop_cause cause)
{
    if (entry->suspect)
        return "it was running when its host crashed, and the run stopped before the cause was found";
    if (cause == STOP_MAX_FAILURES)
        return NULL;
    if (entry->lane != NO_LANE && entry->was_running)
        return "it was running when the run stopped";
    if (entry->lane != NO_LANE && entry->outcome == OUTCOME_INTERRUPTED)
        return "the run stopped before all its results were known to be in";
    if (entry->stalled && !(entry->lane != NO_LANE && results_stand(entry)))
        return "it stalled, and the run stopped before its second chance";
    return NULL;
}

static void settle(struct engine *engine, struct pass *pass, struct entry *entry, enum stop_cause cause)
{
    enum verdict verdict =
        entry->lane == NO_LANE ? entry->verdict : verdict_after(entry->verdict, entry->outcome);
    const char *reason = verdict == VERDICT_FAILED ? NULL : doubt_about(entry, cause);
    if (reason)
        verdict = verdict_after(verdict, OUTCOME_MISSING);
    else if (verdict == VERDICT_NONE)
        verdict = VERDICT_NOT_RUN;
    else if (verdict == VERDICT_INDETERMINATE)
        reason = ending_reason(entry);
    entry->verdict = verdict;
    entry->suspect = false;
    pass_conclude(engine, pass, entry, reason);
}

void stop_pass(struct engine *engine, struct pass *pass, enum stop_cause cause)
{
    VEC_EACH (entry, &pass->entries)
        if (!entry->settled)
            settle(engine, pass, entry, cause);
    pass_review(engine, pass);
}

static void stop_host(struct engine *engine, struct engine_lane *lane, enum stop_cause cause)
{
    if (!lane->batch.pass || lane->batch.ended)
        return;
    if (!engine->stopped && !lane->batch.answered)
        results_cut_short(engine, lane, "the run stopped");
    /* Only the user cuts short the dump of a stalled host. */
    if (lane->batch.halt && cause != STOP_CANCELLED && cause != STOP_INTERRUPTED)
        return;
    lane->batch.halt = HALT_NONE;
    lane->batch.answered = false;
    engine_halt(engine, lane, HALT_PLAIN);
}

void stop_run(struct engine *engine, enum stop_cause cause, const char *reason)
{
    if (!engine->stopped) {
        struct run_event *event = engine_emit(engine, EVENT_RUN_STOPPING);
        event->stop = cause;
        event->reason = reason;
    }
    EACH_LANE (lane, engine)
        stop_host(engine, lane, cause);
    engine->stopped = true;
    crashes_abandon(engine);
    for (struct pass *pass = TAILQ_FIRST(&engine->passes), *next; pass; pass = next) {
        next = TAILQ_NEXT(pass, link);
        stop_pass(engine, pass, cause);
    }
}

/* A run whose last test is the one too many has nothing to be spared, and may as well end whole. */
static bool anything_left(const struct engine *engine)
{
    EACH_LANE (lane, engine)
        if (lane->batch.pass && (lane->batch.reported < lane->entries.count || lane->flights.count > 0))
            return true;
    const struct pass *pass;
    TAILQ_FOREACH (pass, &engine->passes, link)
        if (pass->waiting.count > 0 || pass->spec.kind != PASS_MAIN)
            return true;
    return false;
}

void stop_if_too_many_failed(struct engine *engine)
{
    unsigned most = engine->settings->max_failures;
    if (engine->stopped || most == 0 || engine->failures < most || !anything_left(engine))
        return;
    stop_run(engine, STOP_MAX_FAILURES,
             arena_printf(&engine->scratch, "%u test%s failed, and max-failures is %u", engine->failures,
                          text_plural(engine->failures), most));
}
