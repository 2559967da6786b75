/* The fold of tests, their attempts and their verdicts. */
#include "daemon/result/fold.h"

#include <sys/param.h>

#include "daemon/suite/verdict.h"

enum { MOST_ROWS = 20 };

struct run_event result_discovered_event(const struct test *test, uint32_t id)
{
    return (struct run_event){ .type = EVENT_TEST_DISCOVERED,
                               .test = id,
                               .name = test->name,
                               .uid = test->uid,
                               .class_name = test->class_name,
                               .group = test->group == NO_ID ? UNMEASURED : (int64_t)test->group,
                               .file = test->file,
                               .line = test->line,
                               .quarantined = test->quarantined,
                               .excluded = test->excluded };
}

static void add_to_own_suite(struct suite *suite, const struct run_event *event)
{
    struct test *test = suite_add(suite, NULL);
    test->name = arena_strdup(&suite->arena, event->name ?: "(a test whose name was lost)");
    test->uid = arena_strdup(&suite->arena, event->uid ?: "");
    test->class_name = suite_intern(suite, event->class_name ?: "");
    test->file = suite_intern(suite, event->file);
    test->line = (int32_t)MIN(MAX(event->line, UNMEASURED), INT32_MAX);
    test->quarantined = event->quarantined;
    test->excluded = event->excluded;
    test->group = event->group >= 0 && event->group < SUITE_MOST_TESTS ? (uint32_t)event->group : NO_ID;
    if (test->group != NO_ID)
        suite->group_count = MAX(suite->group_count, test->group + 1);
}

/* A test whose own event was lost still takes its place, so that it cannot go missing from the counts. */
void fold_test_discovered(struct result *result, const struct run_event *event)
{
    static const struct run_event lost = { .line = UNMEASURED, .group = UNMEASURED };
    bool own = result->suite == &result->own_suite;
    if (event->test < 0 || (uint64_t)event->test >= (own ? SUITE_MOST_TESTS : result->suite->tests.count))
        return;
    while (result->tests.count <= (size_t)event->test) {
        if (own)
            add_to_own_suite(&result->own_suite, result->tests.count == (size_t)event->test ? event : &lost);
        VEC_PUSH(&result->tests, (struct result_test){ .first_attempt = NO_ID,
                                                       .last_attempt = NO_ID,
                                                       .first_open = NO_ID,
                                                       .counted_pass = NO_ID });
    }
}

/* The test's latest attempt in a batch, or NO_ID. Passes overlap, so it need not be its latest of all. */
static uint32_t attempt_in(const struct result *result, uint32_t test, uint32_t batch)
{
    uint32_t id = result->tests.items[test].last_attempt;
    for (; id != NO_ID && id >= result->batches.items[batch].first_attempt;
         id = result->attempts.items[id].previous)
        if (result->attempts.items[id].batch == batch)
            return id;
    return NO_ID;
}

static uint32_t add_attempt(struct result *result, uint32_t test_id, uint32_t batch_id, int64_t at_ms)
{
    struct result_test *test = &result->tests.items[test_id];
    const struct result_batch *batch = &result->batches.items[batch_id];
    uint32_t id = (uint32_t)result->attempts.count;
    struct result_attempt attempt = { .test = test_id,
                                      .batch = batch_id,
                                      .previous = test->last_attempt,
                                      .next = NO_ID,
                                      .started_ms = (uint32_t)at_ms,
                                      .ended_ms = (uint32_t)at_ms,
                                      .duration_ms = UNMEASURED,
                                      .retry = batch->purpose == PURPOSE_RETRY,
                                      .evidence = fold_is_evidence(result, batch->pass) };
    attempt.settled = attempt.evidence;
    if (test->last_attempt == NO_ID) {
        test->first_attempt = id;
    } else {
        struct result_attempt *last = &result->attempts.items[test->last_attempt];
        last->next = id;
        attempt.retry |= last->retry && last->outcome == OUTCOME_INTERRUPTED;
    }
    if (test->first_open == NO_ID && !attempt.settled)
        test->first_open = id;
    test->last_attempt = id;
    VEC_PUSH(&result->attempts, attempt);
    return id;
}

/* The attempt that an event from a lane's host is about, or NO_ID. */
static uint32_t attempt_of(struct result *result, struct result_lane *lane, const struct run_event *event)
{
    uint32_t test = fold_test_id(result, event->test);
    if (test == NO_ID || !lane)
        return NO_ID;
    struct result_batch *batch = fold_batch(result, lane, event);
    if (event->pid > 0)
        batch->pid = event->pid;
    uint32_t id = attempt_in(result, test, lane->batch);
    if (id == NO_ID || result->attempts.items[id].superseded)
        id = add_attempt(result, test, lane->batch, fold_time(result, event));
    fold_note_activity(lane, id);
    return id;
}

static void set_running(struct result *result, struct result_lane *lane, uint32_t id, bool running)
{
    struct result_attempt *attempt = &result->attempts.items[id];
    if (attempt->running == running)
        return;
    attempt->running = running;
    lane->running_xor ^= id;
    if (running)
        result->batches.items[attempt->batch].running++;
    else
        result->batches.items[attempt->batch].running--;
}

void fold_test_started(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    uint32_t id = attempt_of(result, lane, event);
    if (id != NO_ID)
        set_running(result, lane, id, true);
}

/* A skip's reason gives way to a failure, and failed rows follow one another up to a limit. */
static void add_failure(struct result *result, struct result_attempt *attempt, const struct run_event *event)
{
    bool trouble = event->outcome > OUTCOME_PASSED;
    if (outcome_is_failure(event->outcome) ? !outcome_is_failure(attempt->outcome)
                                           : event->outcome > attempt->outcome)
        attempt->failure = NULL;
    else if (!outcome_is_failure(event->outcome))
        return;
    if (event->outcome == OUTCOME_PASSED ||
        !(event->error || event->stack_trace || (trouble && event->row) || (trouble && event->output)))
        return;
    struct result_failure **link = &attempt->failure;
    for (unsigned rows = 1; *link; link = &(*link)->next, rows++) {
        if (rows == MOST_ROWS) {
            (*link)->rows_left_out++;
            return;
        }
    }
    *link = fold_keep_failure(result, event);
}

/* Rows that came before a superseded result still stand, so they move to a new attempt after it. */
static void make_way(struct result *result, uint32_t id)
{
    struct result_attempt rows = result->attempts.items[id];
    uint32_t later_id = add_attempt(result, rows.test, rows.batch, rows.started_ms);
    struct result_attempt *later = &result->attempts.items[later_id];
    struct result_attempt *vacated = &result->attempts.items[id];
    later->failure = MOVE(vacated->failure);
    later->outcome = rows.outcome;
    later->duration_ms = rows.duration_ms;
    later->ended_ms = rows.ended_ms;
    later->results = rows.results;
    vacated->results = 0;
    vacated->outcome = OUTCOME_NONE;
    vacated->duration_ms = UNMEASURED;
}

static void count_done(struct result *result, uint32_t test_id, uint32_t pass)
{
    struct result_test *test = &result->tests.items[test_id];
    if (test->counted_pass != pass && result->done < result->total)
        result->done++;
    test->counted_pass = pass;
}

void fold_test_finished(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    uint32_t id = event->outcome == OUTCOME_NONE ? NO_ID : attempt_of(result, lane, event);
    if (id == NO_ID)
        return;
    bool goes_on = event->superseded && result->attempts.items[id].running;
    set_running(result, lane, id, false);
    if (event->superseded && result->attempts.items[id].outcome != OUTCOME_NONE)
        make_way(result, id);

    struct result_attempt *attempt = &result->attempts.items[id];
    add_failure(result, attempt, event);
    attempt->outcome = outcome_worst(attempt->outcome, event->outcome);
    attempt->superseded = event->superseded;
    attempt->results += event->outcome <= OUTCOME_PASSED || event->outcome >= OUTCOME_CANCELED;
    attempt->ended_ms = MAX((uint32_t)fold_time(result, event), attempt->started_ms);
    if (event->duration_ms >= 0)
        attempt->duration_ms = (float)MIN(MAX(attempt->duration_ms, 0) + event->duration_ms, UINT32_MAX);
    if (event->outcome != OUTCOME_INTERRUPTED)
        count_done(result, attempt->test, result->batches.items[attempt->batch].pass);
    if (goes_on)
        fold_test_started(result, event);
}

void fold_land_attempts(struct result *result, struct result_lane *lane, int64_t at_ms)
{
    const struct result_batch *batch = &result->batches.items[lane->batch];
    for (uint32_t id = batch->first_attempt; batch->running > 0 && id < result->attempts.count; id++) {
        struct result_attempt *attempt = &result->attempts.items[id];
        if (attempt->batch != lane->batch || !attempt->running)
            continue;
        set_running(result, lane, id, false);
        attempt->ended_ms = MAX((uint32_t)at_ms, attempt->started_ms);
        if (attempt->outcome == OUTCOME_NONE)
            attempt->outcome = OUTCOME_INTERRUPTED;
    }
}

void fold_results_voided(struct result *result, const struct run_event *event)
{
    const struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane || lane->batch == NO_ID)
        return;
    for (size_t i = 0; i < event->tests.count; i++) {
        uint32_t test = fold_test_id(result, event->tests.items[i]);
        uint32_t id = test == NO_ID ? NO_ID : attempt_in(result, test, lane->batch);
        for (; id != NO_ID && id >= result->batches.items[lane->batch].first_attempt;
             id = result->attempts.items[id].previous)
            if (result->attempts.items[id].batch == lane->batch)
                result->attempts.items[id].outcome = OUTCOME_INTERRUPTED;
    }
}

static void settle_attempts(struct result *result, struct result_test *test, uint32_t pass)
{
    uint32_t first_open = NO_ID;
    for (uint32_t id = test->first_open; id != NO_ID; id = result->attempts.items[id].next) {
        struct result_attempt *attempt = &result->attempts.items[id];
        attempt->settled |= result->batches.items[attempt->batch].pass == pass;
        if (!attempt->settled && first_open == NO_ID)
            first_open = id;
    }
    test->first_open = first_open;
}

void fold_tests_settled(struct result *result, const struct run_event *event)
{
    uint32_t pass = (uint32_t)MIN(MAX(event->pass, 0), UINT32_MAX);
    bool evidence = fold_is_evidence(result, pass);
    const char *reason = evidence ? NULL : fold_keep(result, event->reason);
    for (size_t i = 0; i < event->tests.count; i++) {
        uint32_t id = fold_test_id(result, event->tests.items[i]);
        if (id == NO_ID)
            continue;
        struct result_test *test = &result->tests.items[id];
        if (evidence) {
            if (result->passes.items[pass].kind != PASS_BISECT)
                test->alone = event->verdict;
            continue;
        }
        if (event->verdict > test->settled)
            test->reason = reason;
        test->settled = verdict_worst(test->settled, event->verdict);
        test->runs += event->verdict > VERDICT_NOT_RUN;
        test->failures += event->verdict == VERDICT_FAILED;
        settle_attempts(result, test, pass);
    }
}
