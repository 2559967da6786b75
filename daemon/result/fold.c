#include "daemon/result/fold.h"

#include <string.h>
#include <sys/param.h>

#include "proto/text.h"

enum {
    /* A host's texts come with their middles cut, and must not lose their ends too. An output is two. */
    TEXT_MOST_BYTES = 130 * 1024,
    ALL_TEXT_BYTES = 12 * 1024 * 1024,
    TEXT_LEAST_BYTES = 120, /* once the allowance is spent */
    MOST_NOTICES = 1000,
    MOST_PASS_GAP = 65536,
};

_Static_assert(MAP_ABSENT == NO_ID, "a map's answer is used as a link");

int64_t fold_time(const struct result *result, const struct run_event *event)
{
    return MIN(MAX(event->at_ms - result->started_at_ms, 0), UINT32_MAX);
}

uint32_t fold_test_id(const struct result *result, int64_t id)
{
    return id >= 0 && (uint64_t)id < result->tests.count ? (uint32_t)id : NO_ID;
}

bool fold_is_evidence(const struct result *result, uint32_t pass)
{
    return pass < result->passes.count && result->passes.items[pass].kind > PASS_BASELINE;
}

const char *fold_keep(struct result *result, const char *text)
{
    if (!text)
        return NULL;
    size_t length = strlen(text);
    size_t kept =
        text_cut(text, length, result->kept_bytes < ALL_TEXT_BYTES ? TEXT_MOST_BYTES : TEXT_LEAST_BYTES);
    result->kept_bytes += kept;
    if (kept == length)
        return arena_strndup(&result->arena, text, length);
    return arena_printf(&result->arena, "%.*s\n[%zu more bytes are in events.ndjson]", (int)kept, text,
                        length - kept);
}

struct result_failure *fold_keep_failure(struct result *result, const struct run_event *event)
{
    struct result_failure *failure = arena_alloc(&result->arena, 1, sizeof *failure);
    bool room = result->kept_bytes < ALL_TEXT_BYTES;
    failure->row = fold_keep(result, event->row);
    failure->error = fold_keep(result, event->error);
    failure->stack_trace = room ? fold_keep(result, event->stack_trace) : NULL;
    failure->output = room ? fold_keep(result, event->output) : NULL;
    return failure;
}

static const char *copy(struct result *result, const char *text)
{
    return arena_strdup(&result->arena, text);
}

static struct string_list copy_names(struct arena *arena, const struct string_list *names)
{
    const char **items = arena_alloc(arena, names->count + 1, sizeof(char *));
    for (size_t i = 0; i < names->count; i++)
        items[i] = arena_strdup(arena, names->items[i]);
    return (struct string_list){ items, names->count };
}

struct run_event fold_copy_header(struct arena *arena, const struct run_event *started)
{
    struct run_event header = *started;
    const char **strings[] = { &header.run,    &header.suite,      &header.framework, &header.target,
                               &header.shard,  &header.repository, &header.worktree,  &header.branch,
                               &header.commit, &header.folder };
    for (size_t i = 0; i < LENGTH(strings); i++)
        *strings[i] = arena_strdup(arena, *strings[i]);
    header.names = copy_names(arena, &started->names);
    header.lanes = MIN(header.lanes, RESULT_MOST_LANES);
    return header;
}

static void run_started(struct result *result, const struct run_event *event)
{
    result->header = fold_copy_header(&result->arena, event);
}

static void end_phase(struct result *result, int64_t at_ms)
{
    int64_t ms = MAX(at_ms - result->phase_started_ms, 0);
    if (result->waiting)
        result->waited_ms += ms;
    else if (result->has_phase)
        result->phase_ms[result->phase] += ms;
    result->phase_started_ms = at_ms;
    result->waiting = false;
    result->waiting_message = NULL;
}

static void run_waiting(struct result *result, const struct run_event *event)
{
    end_phase(result, fold_time(result, event));
    result->waiting = true;
    result->waiting_message = copy(result, event->message);
}

static void phase_started(struct result *result, const struct run_event *event)
{
    end_phase(result, fold_time(result, event));
    result->has_phase = true;
    result->phase = event->phase;
    if (result->phase_ms[event->phase] == 0)
        result->phase_from_ms[event->phase] = result->phase_started_ms;
}

static void notice(struct result *result, const struct run_event *event)
{
    if (event->level < LEVEL_WARNING || !event->message)
        return;
    if (event->level == LEVEL_ERROR || result->notices.count < MOST_NOTICES)
        VEC_PUSH(&result->notices, (struct result_notice){ event->level, fold_keep(result, event->message),
                                                           fold_keep(result, event->output) });
}

static void gap(struct result *result, const struct run_event *event)
{
    const char *message = arena_printf(&result->arena, "events are missing from this run's journal: %s",
                                       event->reason ?: "no reason was given");
    VEC_PUSH(&result->notices, (struct result_notice){ LEVEL_WARNING, message, NULL });
}

static void incident(struct result *result, const struct run_event *event)
{
    incident_vec *incidents = event->type == EVENT_RESOURCE_RESTARTED ? &result->restarts : &result->outages;
    VEC_PUSH(incidents, (struct result_incident){ .resource = copy(result, event->resource ?: "a resource"),
                                                  .reason = fold_keep(result, event->reason),
                                                  .output = fold_keep(result, event->output),
                                                  .lane = event->lane,
                                                  .at_ms = fold_time(result, event) });
}

static void tests_planned(struct result *result, const struct run_event *event)
{
    result->planned = true;
    result->empty_allowed = event->empty_allowed;
    result->groups = event->groups;
    result->split = copy(result, event->split);
}

static void pass_started(struct result *result, const struct run_event *event)
{
    if (event->pass < 0 || (uint64_t)event->pass > result->passes.count + MOST_PASS_GAP)
        return;
    while (result->passes.count <= (uint64_t)event->pass)
        VEC_PUSH(&result->passes, (struct result_pass){ 0 });
    result->passes.items[event->pass] = (struct result_pass){ event->pass_kind, true };
    result->total += MIN(MAX(event->count, 0), SUITE_MOST_TESTS);
}

static void pass_finished(struct result *result, const struct run_event *event)
{
    if ((uint64_t)event->pass < result->passes.count)
        result->passes.items[event->pass].open = false;
}

static void stray_error(struct result *result, const struct run_event *event)
{
    VEC_PUSH(&result->strays,
             (struct result_stray){ fold_keep(result, event->name ?: "an unnamed node"), event->lane,
                                    event->pid, fold_keep_failure(result, event) });
}

static void retry_refused(struct result *result, const struct run_event *event)
{
    uint32_t test = fold_test_id(result, event->test);
    if (test == NO_ID)
        return;
    /* A spent budget refuses every later failure in the same words. */
    const char *reason = event->reason ?: "no reason was given";
    const char *last = result->refusals.count > 0 ? VEC_LAST(&result->refusals)->reason : NULL;
    reason = text_equal(last, reason) ? last : fold_keep(result, reason);
    VEC_PUSH(&result->refusals, (struct result_refusal){ test, reason });
}

/* A kill follows the announcement of its stall, and the two are one entry. */
static struct result_stall *announced(struct result *result, const struct result_stall *kill)
{
    for (size_t i = result->stalls.count; i-- > 0;) {
        struct result_stall *stall = &result->stalls.items[i];
        if (stall->lane == kill->lane && stall->pid == kill->pid && stall->test == kill->test &&
            stall->place == kill->place && !stall->killed)
            return stall;
    }
    return NULL;
}

static void stall(struct result *result, const struct run_event *event)
{
    struct result_stall stall = { .test = fold_test_id(result, event->test),
                                  .lane = event->lane,
                                  .pid = event->pid,
                                  .at_ms = fold_time(result, event),
                                  .place = event->place,
                                  .in_flight_ms = event->in_flight_ms,
                                  .killed = event->type == EVENT_STALL_KILLED };
    struct result_stall *earlier = stall.killed ? announced(result, &stall) : NULL;
    if (earlier)
        *earlier = stall;
    else
        VEC_PUSH(&result->stalls, stall);
    if (stall.test != NO_ID) {
        result->tests.items[stall.test].stalled = true;
        result->tests.items[stall.test].stall_killed |= stall.killed;
    }
}

static void crash(struct result *result, const struct run_event *event)
{
    struct result_crash death = { .number = event->crash,
                                  .lane = event->lane,
                                  .pid = event->pid,
                                  .at_ms = fold_time(result, event),
                                  .exit_code = event->exit_code,
                                  .signal = event->signal,
                                  .out_of_memory = event->out_of_memory,
                                  .output = fold_keep(result, event->output),
                                  .names = copy_names(&result->arena, &event->names) };
    uint32_t id = (uint32_t)result->crashes.count;
    uint32_t first = key_map_add(&result->first_deaths, (uint64_t)death.number, id);
    death.again = first != id;
    death.next_death = death.again ? result->crashes.items[first].next_death : NO_ID;
    if (death.again)
        result->crashes.items[first].next_death = id;
    VEC_PUSH(&result->crashes, death);
}

static void crash_resolved(struct result *result, const struct run_event *event)
{
    struct string_list blamed = copy_names(&result->arena, &event->names);
    for (uint32_t id = key_map_get(&result->first_deaths, (uint64_t)event->crash); id != NO_ID;) {
        struct result_crash *death = &result->crashes.items[id];
        death->cause = event->crash_cause;
        death->tolerated = event->tolerated;
        death->blamed = blamed;
        id = death->next_death;
    }
}

static void finding(struct result *result, const struct run_event *event)
{
    uint32_t test = fold_test_id(result, event->test);
    if (test == NO_ID)
        return;
    result->tests.items[test].has_finding = true;
    VEC_PUSH(&result->findings,
             (struct result_finding){ test, event->finding, copy(result, event->cause),
                                      copy(result, event->reason), copy(result, event->command) });
}

/* The first stop stands, unless it was max-failures, which claims that the truth is known. */
static void stop(struct result *result, enum stop_cause cause, const char *reason, int64_t at_ms)
{
    if (result->stop == STOP_NONE) {
        result->stopped_ms = at_ms;
        result_in_flight(result, &result->stopped_in_flight);
    }
    if (result->stop <= STOP_MAX_FAILURES && cause > result->stop) {
        result->stop = cause;
        result->stop_reason = copy(result, reason ?: stop_cause_names[cause]);
    }
}

static void run_stopping(struct result *result, const struct run_event *event)
{
    stop(result, event->stop ?: STOP_ABORTED, event->reason, fold_time(result, event));
}

static void run_finished(struct result *result, const struct run_event *event)
{
    if (event->stop != STOP_NONE)
        run_stopping(result, event);
    end_phase(result, fold_time(result, event));
    result->finished = true;
    result->recorded_exit_code = event->exit_code == EXIT_PASSED   ? EXIT_PASSED
                                 : event->exit_code == EXIT_FAILED ? EXIT_FAILED
                                                                   : EXIT_UNKNOWN;
    result->next = copy(result, event->next);
}

static void (*const folds[N_EVENT_TYPES])(struct result *result, const struct run_event *event) = {
    [EVENT_RUN_STARTED] = run_started,
    [EVENT_RUN_WAITING] = run_waiting,
    [EVENT_PHASE_STARTED] = phase_started,
    [EVENT_NOTICE] = notice,
    [EVENT_RESOURCE_DOWN] = incident,
    [EVENT_RESOURCE_RESTARTED] = incident,
    [EVENT_TEST_DISCOVERED] = fold_test_discovered,
    [EVENT_TESTS_PLANNED] = tests_planned,
    [EVENT_PASS_STARTED] = pass_started,
    [EVENT_PASS_FINISHED] = pass_finished,
    [EVENT_LANE_STARTED] = fold_lane_started,
    [EVENT_LANE_FINISHED] = fold_lane_finished,
    [EVENT_HOST_STARTED] = fold_host_started,
    [EVENT_HOST_EXITED] = fold_host_exited,
    [EVENT_TEST_STARTED] = fold_test_started,
    [EVENT_TEST_FINISHED] = fold_test_finished,
    [EVENT_RESULTS_VOIDED] = fold_results_voided,
    [EVENT_TESTS_SETTLED] = fold_tests_settled,
    [EVENT_STRAY_ERROR] = stray_error,
    [EVENT_RETRY_REFUSED] = retry_refused,
    [EVENT_STALL] = stall,
    [EVENT_STALL_KILLED] = stall,
    [EVENT_CRASH] = crash,
    [EVENT_CRASH_RESOLVED] = crash_resolved,
    [EVENT_MEMORY] = fold_memory,
    [EVENT_FINDING] = finding,
    [EVENT_RUN_STOPPING] = run_stopping,
    [EVENT_GAP] = gap,
    [EVENT_RUN_FINISHED] = run_finished,
};

void result_fold(struct result *result, const struct run_event *event)
{
    if (result->started_at_ms == 0 && event->at_ms > 0)
        result->started_at_ms = event->at_ms;
    if (!result->finished)
        result->wall_ms = MAX(result->wall_ms, fold_time(result, event));
    if (folds[event->type])
        folds[event->type](result, event);
}

void result_cut_short(struct result *result, const char *reason)
{
    if (result->finished)
        return;
    stop(result, STOP_INTERRUPTED, reason, result->wall_ms);
    end_phase(result, result->wall_ms);
    result->finished = true;
}
