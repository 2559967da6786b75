#include "daemon/monitor/wire.h"

#include <string.h>
#include <sys/param.h>

#include "proto/clock.h"
#include "proto/error.h"

enum { MOST_ERROR_BYTES = 4096, MOST_REASON_BYTES = 300, MOST_ERRORS_KEPT = 10000 };

/* The console has no word for a lost result, and an interrupted attempt runs again. */
static const char *const states[N_OUTCOMES] = {
    [OUTCOME_SKIPPED] = "Skipped",   [OUTCOME_PASSED] = "Passed",   [OUTCOME_MISSING] = "Error",
    [OUTCOME_CRASHED] = "Error",     [OUTCOME_STALLED] = "Timeout", [OUTCOME_CANCELED] = "Cancelled",
    [OUTCOME_TIMED_OUT] = "Timeout", [OUTCOME_FAILED] = "Failed",   [OUTCOME_ERROR] = "Error",
};

/* Null when no console wants it. The console needs `type` to be the first key. */
static struct json_writer *begin(struct wire *wire, enum audience audience, const char *type)
{
    bool wanted = false;
    VEC_EACH (console, &wire->consoles)
        wanted |= console_wants(*console, audience);
    if (!wanted)
        return NULL;
    wire->audience = audience;
    json_open_object(&wire->writer, NULL);
    json_put_string(&wire->writer, "type", type);
    json_put_string(&wire->writer, "runId", wire->run);
    return &wire->writer;
}

static void finish(struct wire *wire, const char *time_key, int64_t at_ms)
{
    json_put_string(&wire->writer, time_key, clock_format(at_ms).text);
    json_close_object(&wire->writer);
    size_t length;
    const char *json = json_written(&wire->writer, &length);
    VEC_EACH (console, &wire->consoles)
        console_post(*console, wire->audience, json, length);
    json_end_line(&wire->writer);
    json_writer_clear(&wire->writer);
}

/* The console refuses a fraction. */
static void put_whole(struct json_writer *out, const char *key, double value)
{
    json_put_measure(out, key, value < 0 ? UNMEASURED : (double)(int64_t)MIN(value, 1e15));
}

static void put_start_of(struct json_writer *out, const char *key, const char *text)
{
    AUTO_FREE char *start = text ? xstrndup(text, text_cut(text, strlen(text), MOST_ERROR_BYTES)) : NULL;
    json_put_string(out, key, start);
}

static const char *uid_in(const struct wire *wire, const struct run_event *event)
{
    return event->test < 0 ? NULL : wire->uid_of(wire->user, (uint32_t)event->test);
}

static struct json_writer *begin_about(struct wire *wire, enum audience audience, const char *type,
                                       const struct run_event *event)
{
    struct json_writer *out = begin(wire, audience, type);
    if (out)
        json_put_string(out, "uid", uid_in(wire, event));
    if (out && audience == FOR_NEW_CONSOLES) {
        json_put_string(out, "displayName", event->name);
        put_whole(out, "lane", (double)event->lane);
    }
    return out;
}

static struct wire_lane *lane_of(struct wire *wire, int64_t lane)
{
    while (wire->lanes.count <= (size_t)MAX(lane, 0))
        VEC_PUSH(&wire->lanes, (struct wire_lane){ 0 });
    return &wire->lanes.items[MAX(lane, 0)];
}

static struct wire_test *test_of(struct wire *wire, int64_t test)
{
    while (wire->tests.count <= (size_t)test)
        VEC_PUSH(&wire->tests, (struct wire_test){ 0 });
    return &wire->tests.items[test];
}

/* A run that has something to say before its tests are counted is announced twice, which a console takes. */
static void announce(struct wire *wire, int64_t total)
{
    wire->announced = true;
    struct json_writer *out = begin(wire, FOR_EVERY_CONSOLE, "run_started");
    if (!out)
        return;
    json_put_string(out, "suite", wire->suite);
    json_put_string(out, "repository", wire->repository);
    json_put_string(out, "branch", wire->branch);
    json_put_string(out, "mode", "supervised");
    put_whole(out, "totalScenarios", (double)total);
    json_put_string(out, "tag", wire->tag);
    finish(wire, "startedAt", wire->started_at_ms);
}

static struct json_writer *begin_announced(struct wire *wire, const char *type)
{
    if (!wire->announced)
        announce(wire, UNMEASURED);
    return begin(wire, FOR_EVERY_CONSOLE, type);
}

static void on_run_started(struct wire *wire, const struct run_event *event)
{
    wire->run = arena_strdup(&wire->arena, event->run);
    wire->suite = arena_strdup(&wire->arena, event->suite ?: "");
    wire->repository = arena_strdup(&wire->arena, event->worktree ?: "");
    wire->branch = arena_strdup(&wire->arena, event->branch);
    wire->started_at_ms = event->at_ms;
}

static void on_tests_planned(struct wire *wire, const struct run_event *event)
{
    announce(wire, event->count);
}

static void on_run_finished(struct wire *wire, const struct run_event *event)
{
    struct json_writer *out = begin_announced(wire, "run_finished");
    if (!out)
        return;
    json_put_int(out, "exitCode", event->exit_code);
    json_put_int(out, "passed", event->verdicts[VERDICT_PASSED] + event->verdicts[VERDICT_SKIPPED]);
    json_put_int(out, "failed", event->verdicts[VERDICT_FAILED]);
    json_put_int(out, "passedOnRetry", event->verdicts[VERDICT_FLAKY]);
    json_put_int(out, "indeterminate", event->verdicts[VERDICT_INDETERMINATE]);
    finish(wire, "finishedAt", event->at_ms);
}

/* To the console, a lane is a batch of first tries; it shows a test that runs alone by itself. */
static bool is_solo(enum purpose purpose)
{
    return purpose == PURPOSE_ISOLATED || purpose == PURPOSE_RETRY || purpose == PURPOSE_STALL;
}

/* A host may start before its batch or after it, and one that never gets a batch is no worker. */
static void announce_worker(struct wire *wire, const struct run_event *event)
{
    struct wire_lane *lane = lane_of(wire, event->lane);
    if (!lane->busy || lane->pid == 0)
        return;
    struct json_writer *out = begin(wire, FOR_NEW_CONSOLES, "worker_started");
    if (out) {
        put_whole(out, "lane", (double)event->lane);
        json_put_string(out, "purpose", is_solo(lane->purpose) ? "Isolated" : "Lane");
        put_whole(out, "processId", (double)lane->pid);
        finish(wire, "at", event->at_ms);
    }
    lane->pid = 0;
}

static void on_host_started(struct wire *wire, const struct run_event *event)
{
    lane_of(wire, event->lane)->pid = event->pid;
    announce_worker(wire, event);
}

static void on_host_exited(struct wire *wire, const struct run_event *event)
{
    lane_of(wire, event->lane)->pid = 0;
}

static void on_lane_started(struct wire *wire, const struct run_event *event)
{
    struct wire_lane *lane = lane_of(wire, event->lane);
    lane->busy = true;
    lane->purpose = event->purpose;
    for (size_t at = 0; at < event->tests.count; at++) {
        struct wire_test *test = test_of(wire, event->tests.items[at]);
        *test = (struct wire_test){ .retries = test->retries };
    }
    struct json_writer *out = is_solo(lane->purpose) ? NULL : begin_announced(wire, "lane_started");
    if (out) {
        json_put_int(out, "lane", event->lane);
        json_open_array(out, "uids");
        for (size_t at = 0; at < event->tests.count; at++)
            json_put_string(out, NULL, wire->uid_of(wire->user, event->tests.items[at]));
        json_close_array(out);
        /* The console takes a second start at the same instant for a repeat of the first. */
        lane->started_at_ms = MAX(event->at_ms, lane->started_at_ms + 1);
        finish(wire, "at", lane->started_at_ms);
    }
    announce_worker(wire, event);
}

static void on_lane_finished(struct wire *wire, const struct run_event *event)
{
    struct wire_lane *lane = lane_of(wire, event->lane);
    lane->busy = false;
    struct json_writer *out = is_solo(lane->purpose) ? NULL : begin_announced(wire, "lane_finished");
    if (!out)
        return;
    json_put_int(out, "lane", event->lane);
    json_put_int(out, "outcomes", MAX(event->count, 0));
    json_put_bool(out, "crashed", event->crashed);
    finish(wire, "at", MAX(event->at_ms, lane->started_at_ms));
}

/* An old console learns a test's name from this alone, and a quick test has a result but no start. */
static void announce_scenario(struct wire *wire, const struct run_event *event)
{
    struct wire_test *test = test_of(wire, event->test);
    struct json_writer *out =
        test->announced ? NULL : begin_about(wire, FOR_OLD_CONSOLES, "scenario_started", event);
    test->announced = true;
    if (!out)
        return;
    json_put_string(out, "feature", wire->suite);
    json_put_string(out, "scenario", event->name);
    json_put_int(out, "attempt", test->retries + 1);
    finish(wire, "at", event->at_ms);
}

static void on_test_started(struct wire *wire, const struct run_event *event)
{
    if (begin_about(wire, FOR_NEW_CONSOLES, "test_started", event))
        finish(wire, "at", event->at_ms);
    announce_scenario(wire, event);
}

static void finish_scenario(struct wire *wire, const struct run_event *event, const struct wire_test *test)
{
    announce_scenario(wire, event);
    struct json_writer *out = begin_about(wire, FOR_OLD_CONSOLES, "scenario_finished", event);
    if (!out)
        return;
    const char *passed = test->retries > 0 ? "PassOnRetry" : "CleanPass";
    json_put_string(out, "outcome", test->worst > OUTCOME_PASSED ? "Failed" : passed);
    json_put_int(out, "attempts", test->retries + 1);
    put_whole(out, "durationMs", MAX(event->duration_ms, 0));
    put_start_of(out, "errorMessage", test->worst > OUTCOME_PASSED ? event->error : NULL);
    finish(wire, "at", event->at_ms);
}

/* The console shows a test's last result, so a row that passes after one that failed is kept from it. */
static void on_test_finished(struct wire *wire, const struct run_event *event)
{
    struct wire_test *test = test_of(wire, event->test);
    if (event->superseded || !states[event->outcome] || event->outcome < test->worst)
        return;
    test->worst = event->outcome;
    if (event->outcome > OUTCOME_PASSED && event->error && wire->errors_kept++ < MOST_ERRORS_KEPT)
        test->error = arena_strndup(&wire->arena, event->error,
                                    text_cut(event->error, strcspn(event->error, "\r\n"), MOST_REASON_BYTES));
    struct json_writer *out = begin_about(wire, FOR_NEW_CONSOLES, "test_finished", event);
    if (out) {
        json_put_string(out, "state", states[event->outcome]);
        put_whole(out, "durationMs", event->duration_ms);
        finish(wire, "at", event->at_ms);
    }
    finish_scenario(wire, event, test);
}

static void on_retry_scheduled(struct wire *wire, const struct run_event *event)
{
    struct wire_test *test = test_of(wire, event->test);
    test->retries = (uint8_t)MIN(test->retries + 1, UINT8_MAX);
    struct json_writer *out = begin_about(wire, FOR_EVERY_CONSOLE, "retry_scheduled", event);
    if (!out)
        return;
    json_put_int(out, "nextAttempt", event->attempt);
    json_put_string(out, "disposition", "RetryInFreshProcess");
    const char *error = test->error ?: "it did not pass";
    AUTO_FREE char *reason = event->reason ? xasprintf("%s (%s)", error, event->reason) : xstrdup(error);
    put_start_of(out, "reason", reason);
    finish(wire, "at", event->at_ms);
}

static void on_stall(struct wire *wire, const struct run_event *event)
{
    struct json_writer *out =
        event->test < 0 ? NULL : begin_about(wire, FOR_NEW_CONSOLES, "test_stalled", event);
    if (!out)
        return;
    put_whole(out, "inFlightMs", MAX(event->in_flight_ms, 0));
    put_whole(out, "processId", (double)event->pid);
    finish(wire, "at", event->at_ms);
}

static void on_crash(struct wire *wire, const struct run_event *event)
{
    struct json_writer *out = begin_announced(wire, "worker_faulted");
    if (!out)
        return;
    AUTO_FREE char *fault = xasprintf("host %ld ended with %s%s", (long)event->pid,
                                      text_exit(event->exit_code, event->signal).text,
                                      event->out_of_memory ? ", out of memory" : "");
    put_whole(out, "lane", (double)event->lane);
    json_put_string(out, "fault", fault);
    put_whole(out, "exitCode",
              (double)(event->signal > 0 ? EXIT_SIGNALLED + event->signal : event->exit_code));
    json_put_string(out, "standardError", event->output);
    finish(wire, "at", event->at_ms);
}

static void on_resource_restarted(struct wire *wire, const struct run_event *event)
{
    struct json_writer *out = begin_announced(wire, "resource_recycled");
    if (!out)
        return;
    json_put_string(out, "resource", event->resource);
    finish(wire, "at", event->at_ms);
}

static void on_heartbeat(struct wire *wire, const struct run_event *event)
{
    struct json_writer *out = wire->announced ? begin(wire, FOR_NEW_CONSOLES, "run_progress") : NULL;
    if (!out)
        return;
    int64_t in_flight = 0;
    VEC_EACH (test, &wire->tests)
        in_flight += test->announced && test->worst == OUTCOME_NONE;
    put_whole(out, "elapsedMs", MAX(event->duration_ms, 0));
    json_put_int(out, "completed", MAX(event->count, 0));
    json_put_int(out, "total", MAX(event->total, 0));
    json_put_int(out, "inFlight", in_flight);
    json_put_string(out, "longestRunningUid", uid_in(wire, event));
    json_put_string(out, "longestRunningDisplayName", event->name);
    put_whole(out, "longestRunningMs", event->test < 0 ? UNMEASURED : event->in_flight_ms);
    put_whole(out, "peakWorkerRssBytes", (double)event->bytes);
    finish(wire, "at", event->at_ms);
}

void wire_tell(struct wire *wire, const struct run_event *event)
{
    static void (*const handlers[N_EVENT_TYPES])(struct wire *, const struct run_event *) = {
        [EVENT_RUN_STARTED] = on_run_started,
        [EVENT_RESOURCE_RESTARTED] = on_resource_restarted,
        [EVENT_TESTS_PLANNED] = on_tests_planned,
        [EVENT_LANE_STARTED] = on_lane_started,
        [EVENT_LANE_FINISHED] = on_lane_finished,
        [EVENT_HOST_STARTED] = on_host_started,
        [EVENT_HOST_EXITED] = on_host_exited,
        [EVENT_TEST_STARTED] = on_test_started,
        [EVENT_TEST_FINISHED] = on_test_finished,
        [EVENT_RETRY_SCHEDULED] = on_retry_scheduled,
        [EVENT_STALL] = on_stall,
        [EVENT_CRASH] = on_crash,
        [EVENT_HEARTBEAT] = on_heartbeat,
        [EVENT_RUN_FINISHED] = on_run_finished,
    };
    if (handlers[event->type])
        handlers[event->type](wire, event);
}

void wire_heartbeat(struct wire *wire, int64_t now_ms)
{
    if (wire->run && begin_announced(wire, "run_heartbeat"))
        finish(wire, "at", now_ms);
}

void wire_drop(struct wire *wire)
{
    VEC_EACH (console, &wire->consoles)
        console_drop(console);
    free(wire->consoles.items);
    free(wire->lanes.items);
    free(wire->tests.items);
    json_writer_drop(&wire->writer);
    arena_drop(&wire->arena);
}
