/* Checks events and verdicts against the facts. It keeps its own books, and shares no logic with
 * the engine. */
#include "tests/sim/harness.h"

#include <string.h>
#include <sys/param.h>

void audit_pass(struct world *world, const struct pass_spec *spec)
{
    struct pass_record *pass = &world->audit.passes[world->audit.pass_count++];
    pass->spec = *spec;
    for (size_t i = 0; i < spec->tests.count; i++)
        pass->tests[spec->tests.items[i]].included = true;
}

/* The first rule that matches, or null. */
static const struct rule *rule_for(const struct world *world, const char *error)
{
    VEC_EACH (rule, &world->settings.rules)
        if (!rule->error || (error && strstr(error, "Broker")))
            return rule;
    return NULL;
}

static void hear_result(struct world *world, struct host_record *host, const struct fact *fact)
{
    struct record *record = &host->pass->tests[fact->test];
    record->flying &= fact->superseded;
    if (!fact->superseded)
        host->last_group = world->suite.tests.items[fact->test].group;
    if (host->spoiled) {
        if (!fact->superseded)
            record->outcome = MAX(record->outcome, OUTCOME_INTERRUPTED);
        return;
    }
    if (!fact->superseded)
        record->outcome = MAX(record->outcome, fact->outcome);
    if (fact->outcome <= OUTCOME_PASSED)
        return;
    record->failed = true;
    record->passed_since_failing = false;
    const struct rule *rule = fact->superseded ? NULL : rule_for(world, fact->error);
    host->spoiled =
        rule && rule->restart_host && host->count > 1 && !host->told_to_stop && !host->pass->spec.one_host;
}

static void close_batch(struct world *world, struct host_record *host, bool whole, bool died, bool pinned)
{
    bool any_left = false, any_flying = false;
    for (size_t i = 0; i < host->count; i++) {
        struct record *record = &host->pass->tests[host->tests[i]];
        bool stands = whole || (!record->flying && !world->suite.tests.items[host->tests[i]].may_have_rows);
        stands &= !pinned;
        record->passed |= stands && record->outcome == OUTCOME_PASSED;
        record->passed_since_failing |= stands && record->outcome == OUTCOME_PASSED;
        record->skipped |= stands && record->outcome == OUTCOME_SKIPPED;
        record->near_trouble |= died || host->stalled;
        record->pinned |= pinned;
        host->pass->any_pinned |= pinned || (died && host->count == 1 && record->outcome >= OUTCOME_STALLED);
        record->stall_kills += host->stalled && !whole && record->flying && record->stall_told &&
                               record->outcome < OUTCOME_STALLED;
        PROMISE(world, record->stall_kills <= 2);
        record->may_repeat =
            record->outcome < OUTCOME_STALLED &&
            (!stands || record->outcome == OUTCOME_NONE || record->outcome == OUTCOME_INTERRUPTED);
        record->retry_from_ms = world->now_ms;
        any_left |= record->outcome == OUTCOME_NONE;
        any_flying |= record->flying;
    }
    /* What has finished is run again only when a clean-up is in doubt. */
    for (size_t i = 0; died && i < host->count; i++) {
        struct record *record = &host->pass->tests[host->tests[i]];
        bool last = !any_flying && world->suite.tests.items[host->tests[i]].group == host->last_group;
        record->may_repeat |= (!any_left || last) && record->outcome < OUTCOME_STALLED;
    }
}

static size_t events_of(const struct step *step, enum event_type type)
{
    size_t count = 0;
    VEC_EACH (event, &step->events)
        count += event->type == type;
    return count;
}

static void note_crash(struct world *world, struct host_record *host, const struct run_event *event,
                       bool died)
{
    struct audit *audit = &world->audit;
    bool first = event->crash > (int64_t)audit->crashes.count;
    if (first)
        VEC_PUSH(&audit->crashes, 0);
    PROMISE(world, event->crash >= 1 && event->crash <= (int64_t)audit->crashes.count);
    audit->crashes.items[event->crash - 1] += died;
    for (size_t i = 0; first && i < host->count; i++)
        host->pass->tests[host->tests[i]].suspected |= host->pass->tests[host->tests[i]].flying;
}

static void hear_end(struct world *world, struct host_record *host, const struct fact *fact,
                     const struct step *step)
{
    bool died = fact->ending == BATCH_DIED && !host->stalled;
    if (!world->audit.stopped) {
        bool blamed = false;
        VEC_EACH (event, &step->events)
            blamed |= event->outcome == OUTCOME_CRASHED;
        PROMISE(world, !blamed || !fact->out_of_memory || world->audit.live == 1);
        bool pinned = died && host->count == 1 && (blamed || !fact->out_of_memory);
        close_batch(world, host, fact->ending == BATCH_FINISHED, died, pinned);
        PROMISE(world, events_of(step, EVENT_CRASH) == (died || fact->ending == BATCH_NEVER_BEGAN));
    }
    VEC_EACH (event, &step->events)
        if (event->type == EVENT_CRASH)
            note_crash(world, host, event, died);
    PROMISE(world, events_of(step, EVENT_LANE_FINISHED) == 1);
    host->pass = NULL;
    world->audit.live--;
}

static void hear_from_host(struct world *world, const struct fact *fact, const struct step *step)
{
    struct host_record *host = &world->audit.hosts[fact->lane];
    struct record *record = &host->pass->tests[fact->test];
    host->running |= fact->type == FACT_HOST_RUNNING;
    host->answered |= fact->type == FACT_HOST_ANSWERED;
    if (fact->type == FACT_HOST_ENDED) {
        hear_end(world, host, fact, step);
    } else if (fact->type == FACT_STRAY_ERROR) {
        PROMISE(world, events_of(step, EVENT_STRAY_ERROR) == 1);
    } else if (fact->type == FACT_TEST_FINISHED && !world->audit.stopped) {
        hear_result(world, host, fact);
    } else if (fact->type == FACT_TEST_STARTED && !world->audit.stopped && !record->flying) {
        record->flying = true;
        record->stall_told = false;
        record->since_ms = world->now_ms;
    }
}

static void hear(struct world *world, const struct fact *fact, const struct step *step)
{
    struct audit *audit = &world->audit;
    size_t place = fact->lane == NO_LANE ? SIM_MOST_LANES : (size_t)fact->lane;
    if (fact->type == FACT_ROOM)
        audit->room = fact->room;
    else if (fact->type == FACT_RESTARTED)
        audit->restarting[place] = false;
    else if (fact->type == FACT_RESOURCE_DOWN)
        audit->restart_earned[place] |= !audit->restarting[place];
    else if (fact->type == FACT_STOP)
        PROMISE(world, audit->stopped || events_of(step, EVENT_RUN_STOPPING) == 1);
    else if (fact->type != FACT_TICK)
        hear_from_host(world, fact, step);
    if (fact->outcome > OUTCOME_PASSED || fact->ending == BATCH_DIED)
        audit->restart_earned[place] = audit->restart_earned[SIM_MOST_LANES] = true;
}

static void check_verdict(struct world *world, const struct record *record, uint32_t test,
                          const struct run_event *event)
{
    enum verdict verdict = event->verdict;
    bool stopped = world->audit.stopped;
    if (record->failed && !record->passed_since_failing)
        PROMISE(world, verdict == VERDICT_FAILED);
    if (verdict == VERDICT_PASSED || verdict == VERDICT_FLAKY)
        PROMISE(world, record->passed && !world->incorrigible[test]);
    if (verdict == VERDICT_PASSED || verdict == VERDICT_SKIPPED)
        PROMISE(world, !record->failed && !record->pinned);
    if (verdict == VERDICT_SKIPPED)
        PROMISE(world, record->skipped);
    if (verdict == VERDICT_FLAKY)
        PROMISE(world, record->failed || record->suspected || record->pinned ||
                           world->characters[test].habit == HABIT_SILENT);
    if (verdict == VERDICT_FAILED)
        PROMISE(world, record->failed || (record->near_trouble && world->audit.stall_kills >= 2));
    if (verdict == VERDICT_INDETERMINATE)
        PROMISE(world, event->reason && (stopped || record->pinned || record->suspected ||
                                         world->characters[test].habit == HABIT_SILENT));
    PROMISE(world, verdict > VERDICT_NOT_RUN || (verdict == VERDICT_NOT_RUN && stopped));
    PROMISE(world, !record->retry_promised || stopped);
}

static void check_settled(struct world *world, const struct run_event *event)
{
    struct pass_record *pass = &world->audit.passes[event->pass];
    PROMISE(world, pass->started && !pass->finished && event->tests.count > 0);
    PROMISE(world, event->names.count == (event->verdict >= VERDICT_FLAKY ? event->tests.count : 0));
    for (size_t i = 0; i < event->tests.count; i++) {
        struct record *record = &pass->tests[event->tests.items[i]];
        PROMISE(world, record->included && !record->settled);
        record->settled = true;
        PROMISE(world, event->verdict != VERDICT_PASSED || !record->suspected || pass->any_pinned);
        PROMISE(world, event->verdict >= VERDICT_INDETERMINATE || !record->doubtful);
        check_verdict(world, record, event->tests.items[i], event);
    }
}

static void check_all_settled(struct world *world, const struct pass_record *pass)
{
    for (size_t id = 0; id < world->suite.tests.count; id++)
        PROMISE(world, pass->tests[id].settled == pass->tests[id].included);
}

static void check_pass_finished(struct world *world, struct pass_record *pass)
{
    PROMISE(world, pass->started && !pass->finished);
    pass->finished = true;
    check_all_settled(world, pass);
    for (unsigned lane = 0; lane < world->lanes; lane++)
        PROMISE(world, world->audit.hosts[lane].pass != pass);
}

static void check_crash_resolved(struct world *world, const struct run_event *event)
{
    world->audit.crashes_resolved++;
    PROMISE(world, event->crash_cause != CRASH_VANISHED || world->audit.crashes.items[event->crash - 1] <= 1);
    if (!event->tolerated)
        return;
    PROMISE(world, event->crash_cause == CRASH_PINNED || event->crash_cause == CRASH_VANISHED);
    world->audit.retries += event->crash_cause == CRASH_VANISHED;
    for (size_t i = 0; i < event->names.count && world->settings.retries == 0; i++) {
        unsigned long id = strtoul(strchr(event->names.items[i], 't') + 1, NULL, 10);
        PROMISE(world, world->suite.tests.items[id].quarantined);
    }
    PROMISE(world, world->settings.retries > 0 || event->crash_cause == CRASH_PINNED);
}

static void check_stall(struct world *world, const struct run_event *event)
{
    struct host_record *host = &world->audit.hosts[event->lane];
    PROMISE(world, host->running && !host->answered && world->settings.stall_after_ms > 0);
    PROMISE(world, event->in_flight_ms >= (double)world->settings.stall_after_ms);
    if (event->test == NO_TEST)
        return;
    struct record *record = &host->pass->tests[event->test];
    PROMISE(world, record->flying && !record->stall_told);
    PROMISE(world, world->now_ms - record->since_ms == world->settings.stall_after_ms);
    record->stall_told = true;
}

/* `pass` is that of the host that the step's fact came from. */
static void check_retry(struct world *world, struct pass_record *pass, const struct run_event *event)
{
    struct record *record = &pass->tests[event->test];
    bool scheduled = event->type == EVENT_RETRY_SCHEDULED;
    PROMISE(world, scheduled ? !record->retry_promised : event->reason != NULL);
    PROMISE(world, pass->spec.retries && !world->suite.tests.items[event->test].quarantined);
    record->retry_promised = scheduled;
    record->retry_delay_ms = (int64_t)event->delay_ms;
}

static void check_stopping(struct world *world, enum stop_cause cause)
{
    PROMISE(world, !world->audit.stopped);
    world->audit.stopped = true;
    for (struct host_record *host = world->audit.hosts; host < world->audit.hosts + world->lanes; host++) {
        if (!host->pass)
            continue;
        close_batch(world, host, host->answered, false, false);
        for (size_t i = 0; i < host->count && cause != STOP_MAX_FAILURES && !host->answered; i++)
            host->pass->tests[host->tests[i]].doubtful = host->pass->tests[host->tests[i]].flying;
    }
}

static void check_event(struct world *world, struct pass_record *pass, const struct run_event *event)
{
    struct audit *audit = &world->audit;
    if (event->type == EVENT_PASS_STARTED)
        audit->passes[event->pass].started = true;
    else if (event->type == EVENT_PASS_FINISHED)
        check_pass_finished(world, &audit->passes[event->pass]);
    else if (event->type == EVENT_TESTS_SETTLED)
        check_settled(world, event);
    else if (event->type == EVENT_CRASH_RESOLVED)
        check_crash_resolved(world, event);
    else if (event->type == EVENT_STALL)
        check_stall(world, event);
    else if (event->type == EVENT_RETRY_SCHEDULED || event->type == EVENT_RETRY_REFUSED)
        check_retry(world, pass, event);
    else if (event->type == EVENT_RUN_STOPPING)
        check_stopping(world, event->stop);
}

static void check_live_host(struct world *world, const struct host_record *host)
{
    PROMISE(world, host->told_to_stop || !world->audit.stopped);
    PROMISE(world, host->told_to_stop || !host->spoiled);
    if (host->told_to_stop || host->answered || world->settings.stall_after_ms == 0)
        return;
    for (size_t i = 0; i < host->count; i++) {
        const struct record *record = &host->pass->tests[host->tests[i]];
        PROMISE(world, !record->settled);
        PROMISE(world, !record->flying || record->stall_told ||
                           world->now_ms - record->since_ms <= world->settings.stall_after_ms);
    }
}

void audit_step(struct world *world, const struct fact *fact, const struct step *step)
{
    struct audit *audit = &world->audit;
    struct pass_record *pass = audit->hosts[MAX(fact->lane, 0)].pass;
    hear(world, fact, step);
    VEC_EACH (event, &step->events)
        check_event(world, pass, event);
    audit_orders(world, step);
    PROMISE(world, audit->retries <= world->settings.retry_budget);
    for (unsigned lane = 0; lane < world->lanes; lane++)
        if (audit->hosts[lane].pass)
            check_live_host(world, &audit->hosts[lane]);
    for (unsigned i = 0; i < audit->pass_count; i++) {
        if (audit->stopped)
            check_all_settled(world, &audit->passes[i]);
        PROMISE(world, audit->passes[i].finished || !step->done);
    }
    if (step->done)
        PROMISE(world,
                audit->live == 0 && (audit->stopped || audit->crashes_resolved == audit->crashes.count));
}
