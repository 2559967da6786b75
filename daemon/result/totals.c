/* A result's counts, and the one place where they become an exit code. */
#include "daemon/result/result.h"

#include <sys/param.h>

static void count_tests(const struct result *result, struct result_totals *totals)
{
    for (uint32_t id = 0; id < result->tests.count; id++) {
        const struct test *test = &result->suite->tests.items[id];
        const struct result_test *record = &result->tests.items[id];
        totals->excluded[test->excluded]++;
        if (test->excluded != EXCLUDED_NOT)
            continue;
        enum verdict verdict = result_verdict(result, id);
        totals->verdicts[verdict]++;
        totals->quarantined[verdict] += test->quarantined;
        if (!result->header.sweep || test->quarantined || record->has_finding)
            continue;
        bool unknown = verdict == VERDICT_NOT_RUN || verdict == VERDICT_INDETERMINATE ||
                       record->alone == VERDICT_NOT_RUN || record->alone == VERDICT_INDETERMINATE;
        totals->unswept += unknown;
        totals->unexplained += !unknown && verdict == VERDICT_FAILED;
    }
}

static int64_t count_retries(const struct result *result)
{
    int64_t count = 0;
    VEC_EACH (attempt, &result->attempts)
        count += attempt->retry && !attempt->superseded && attempt->outcome != OUTCOME_NONE &&
                 attempt->outcome != OUTCOME_INTERRUPTED;
    VEC_EACH (crash, &result->crashes)
        count += !crash->again && crash->cause == CRASH_VANISHED && crash->tolerated;
    return count;
}

static bool has_open_pass(const struct result *result)
{
    VEC_EACH (pass, &result->passes)
        if (pass->open)
            return true;
    return false;
}

static int64_t counting(const struct result_totals *totals, enum verdict verdict)
{
    return totals->verdicts[verdict] - totals->quarantined[verdict];
}

static bool is_quarantined(const struct result *result, uint32_t test)
{
    return test != NO_ID && result->suite->tests.items[test].quarantined;
}

static bool truth_is_unknown(const struct result *result, const struct result_totals *totals)
{
    if (result->stop > STOP_MAX_FAILURES || !result->planned)
        return true;
    if (totals->excluded[EXCLUDED_NOT] == 0 && !result->empty_allowed)
        return true;
    VEC_EACH (crash, &result->crashes)
        if (!crash->tolerated)
            return true;
    if (result->header.sweep)
        return result->stop != STOP_NONE || totals->unswept > 0 || has_open_pass(result);
    if (counting(totals, VERDICT_INDETERMINATE) > 0)
        return true;
    return result->stop == STOP_NONE && (counting(totals, VERDICT_NOT_RUN) > 0 || has_open_pass(result));
}

/* A pinned crash shows in its test's verdict, and a host that lingers after its work has held nothing up. */
static bool recovered_from_trouble(const struct result *result)
{
    VEC_EACH (crash, &result->crashes)
        if (crash->cause != CRASH_PINNED)
            return true;
    VEC_EACH (stall, &result->stalls)
        if (stall->killed && stall->place != STALL_IN_EXIT && !is_quarantined(result, stall->test))
            return true;
    return false;
}

static bool failed_outside_verdicts(const struct result *result)
{
    return result->strays.count > 0 || (result->header.fail_on_flaky && recovered_from_trouble(result));
}

bool result_has_blameless_fault(const struct result *result)
{
    VEC_EACH (crash, &result->crashes)
        if (!crash->again && !crash->tolerated && crash->cause != CRASH_PINNED)
            return true;
    return failed_outside_verdicts(result);
}

static bool has_failed(const struct result *result, const struct result_totals *totals)
{
    if (failed_outside_verdicts(result) || result->stop == STOP_MAX_FAILURES)
        return true;
    if (result->header.fail_on_flaky && counting(totals, VERDICT_FLAKY) > 0)
        return true;
    if (!result->header.sweep)
        return counting(totals, VERDICT_FAILED) > 0;
    VEC_EACH (finding, &result->findings)
        if (result->header.strict && !is_quarantined(result, finding->test))
            return true;
    return totals->unexplained > 0;
}

struct result_totals result_totals(const struct result *result)
{
    struct result_totals totals = { .retries_performed = count_retries(result),
                                    .running = !result->finished };
    count_tests(result, &totals);
    totals.partial = totals.running || result->stop != STOP_NONE;
    totals.exit_code = truth_is_unknown(result, &totals) ? EXIT_UNKNOWN
                       : has_failed(result, &totals)     ? EXIT_FAILED
                                                         : EXIT_PASSED;
    /* A journal with a gap may have lost the reason that its run was red. */
    totals.exit_code = MAX(totals.exit_code, result->recorded_exit_code);
    return totals;
}

struct run_event result_finished_event(const struct result *result)
{
    struct result_totals totals = result_totals(result);
    struct run_event event = { .type = EVENT_RUN_FINISHED,
                               .exit_code = totals.exit_code,
                               .suite = result->header.suite,
                               .duration_ms = (double)result->wall_ms,
                               .stop = result->stop,
                               .reason = result->stop_reason,
                               .next = result->next };
    for (size_t verdict = 0; verdict < N_VERDICTS; verdict++)
        event.verdicts[verdict] = totals.verdicts[verdict];
    return event;
}
