#include "daemon/result/result.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/suite/verdict.h"
#include "proto/text.h"

enum { FIRST_LINE_MOST_BYTES = 400 };

struct result *result_new(struct suite *suite)
{
    struct result *result = xcalloc(1, sizeof *result);
    result->suite = suite ?: &result->own_suite;
    result->header.lanes = result->header.retries = result->header.retry_budget = UNMEASURED;
    result->groups = result->peak_bytes = result->peak_total_bytes = result->stopped_ms = UNMEASURED;
    return result;
}

void result_drop(struct result **result)
{
    struct result *dropped = MOVE(*result);
    if (!dropped)
        return;
    void *blocks[] = { dropped->tests.items,
                       dropped->attempts.items,
                       dropped->passes.items,
                       dropped->lanes.items,
                       dropped->hosts.items,
                       dropped->batches.items,
                       dropped->stalls.items,
                       dropped->crashes.items,
                       dropped->outages.items,
                       dropped->restarts.items,
                       dropped->strays.items,
                       dropped->refusals.items,
                       dropped->findings.items,
                       dropped->notices.items,
                       dropped->samples.items,
                       dropped->growths.items,
                       dropped->stopped_in_flight.items };
    for (size_t i = 0; i < LENGTH(blocks); i++)
        free(blocks[i]);
    key_map_drop(&dropped->first_deaths);
    suite_drop(&dropped->own_suite);
    arena_drop(&dropped->arena);
    free(dropped);
}

const struct result_attempt *result_attempt(const struct result *result, uint32_t attempt)
{
    return attempt == NO_ID ? NULL : &result->attempts.items[attempt];
}

enum verdict result_verdict(const struct result *result, uint32_t test)
{
    if (result->suite->tests.items[test].excluded != EXCLUDED_NOT)
        return VERDICT_NONE;
    enum verdict worst = verdict_worst(result->tests.items[test].settled, VERDICT_NOT_RUN);
    enum verdict in_pass = VERDICT_NONE;
    uint32_t pass = NO_ID;
    for (const struct result_attempt *attempt = result_attempt(result, result->tests.items[test].first_open);
         attempt; attempt = result_attempt(result, attempt->next)) {
        if (attempt->settled)
            continue;
        if (result->batches.items[attempt->batch].pass != pass) {
            pass = result->batches.items[attempt->batch].pass;
            worst = verdict_worst(worst, in_pass);
            in_pass = VERDICT_NONE;
        }
        /* One that is running again has given only some of its rows. */
        if (!attempt->running || outcome_is_failure(attempt->outcome))
            in_pass = verdict_after(in_pass, attempt->outcome);
    }
    return verdict_worst(worst, in_pass);
}

const struct result_attempt *result_first_trouble(const struct result *result, uint32_t test)
{
    RESULT_EACH_ATTEMPT (attempt, result, test)
        if (attempt->outcome > OUTCOME_INTERRUPTED && !attempt->evidence)
            return attempt;
    return NULL;
}

const char *result_first_line(const char *text, int *ret_length)
{
    text = text ? text + strspn(text, " \t\r\n") : "";
    *ret_length = (int)text_cut(text, strcspn(text, "\r\n"), FIRST_LINE_MOST_BYTES);
    return text;
}

const char *result_attempt_error(const struct result_attempt *attempt)
{
    static const char *const meanings[N_OUTCOMES] = {
        [OUTCOME_INTERRUPTED] = "its host was stopped or died",
        [OUTCOME_MISSING] = "its host ended without reporting a result",
        [OUTCOME_CRASHED] = "its host died",
        [OUTCOME_STALLED] = "it stalled, and its host was killed",
        [OUTCOME_CANCELED] = "the framework cancelled it",
        [OUTCOME_TIMED_OUT] = "it timed out",
        [OUTCOME_FAILED] = "it failed without a message",
        [OUTCOME_ERROR] = "it failed without a message",
    };
    const char *error = attempt->failure ? attempt->failure->error : NULL;
    return error && error[strspn(error, " \t\r\n")] ? error : meanings[attempt->outcome];
}

const char *result_first_error(const struct result *result, uint32_t test, int *ret_length)
{
    const struct result_attempt *attempt = result_first_trouble(result, test);
    return result_first_line(attempt ? result_attempt_error(attempt) : result->tests.items[test].reason,
                             ret_length);
}

double result_first_duration_ms(const struct result *result, uint32_t test)
{
    RESULT_EACH_ATTEMPT (attempt, result, test)
        if (attempt->outcome != OUTCOME_INTERRUPTED && attempt->duration_ms >= 0 && !attempt->evidence)
            return attempt->duration_ms;
    return UNMEASURED;
}

static int oldest_first(const void *left, const void *right)
{
    const struct result_flight *a = left;
    const struct result_flight *b = right;
    if (a->since_ms != b->since_ms)
        return a->since_ms < b->since_ms ? -1 : 1;
    return a->test != b->test ? (a->test > b->test) - (a->test < b->test)
                              : (a->lane > b->lane) - (a->lane < b->lane);
}

void result_in_flight(const struct result *result, flight_vec *into)
{
    size_t unfound = 0;
    VEC_EACH (lane, &result->lanes) {
        const struct result_batch *batch = lane->batch == NO_ID ? NULL : &result->batches.items[lane->batch];
        if (batch && batch->running > 0) {
            unfound += batch->running;
        } else if (lane->host != NO_ID && result->hosts.items[lane->host].purpose != PURPOSE_STANDBY) {
            const struct result_host *host = &result->hosts.items[lane->host];
            VEC_PUSH(into, (struct result_flight){ NO_ID, host->lane, host->pid, host->started_ms });
        }
    }
    /* From the latest, so that asking often during a long batch does not cost its length each time. */
    for (size_t id = result->attempts.count; unfound > 0 && id-- > 0;) {
        const struct result_attempt *attempt = &result->attempts.items[id];
        unfound -= attempt->running;
        const struct result_batch *batch = &result->batches.items[attempt->batch];
        if (attempt->running)
            VEC_PUSH(into,
                     (struct result_flight){ attempt->test, batch->lane, batch->pid, attempt->started_ms });
    }
    if (into->count > 1)
        qsort(into->items, into->count, sizeof *into->items, oldest_first);
}

struct run_event result_heartbeat_event(const struct result *result, int64_t now_ms)
{
    int64_t elapsed_ms = MAX(now_ms - result->started_at_ms, 0);
    struct run_event event = { .type = EVENT_HEARTBEAT,
                               .test = NO_TEST,
                               .lane = NO_LANE,
                               .pid = UNMEASURED,
                               .in_flight_ms = UNMEASURED,
                               .count = result->done,
                               .total = result->total,
                               .duration_ms = (double)elapsed_ms,
                               .bytes = result->peak_bytes };
    flight_vec flights = { 0 };
    result_in_flight(result, &flights);
    VEC_EACH (flight, &flights) {
        if (flight->test == NO_ID)
            continue;
        event.test = flight->test;
        event.name = result->suite->tests.items[flight->test].name;
        event.lane = flight->lane;
        event.pid = flight->pid;
        event.in_flight_ms = (double)MAX(elapsed_ms - flight->since_ms, 0);
        break;
    }
    free(flights.items);
    return event;
}
