#include "daemon/report/digest.h"

#include <inttypes.h>

const char *digest_name(const struct digest *digest, uint32_t test)
{
    return test == NO_ID ? NULL : digest->tests[test].name;
}

const struct result_batch *digest_batch(const struct digest *digest, const struct result_attempt *attempt)
{
    return &digest->result->batches.items[attempt->batch];
}

bool digest_is_muted(const struct digest *digest, uint32_t test)
{
    return digest->tests[test].quarantined && digest->verdicts[test] >= VERDICT_INDETERMINATE;
}

bool digest_has_trouble(const struct digest *digest, uint32_t test)
{
    const struct result_test *record = &digest->result->tests.items[test];
    return digest->verdicts[test] >= VERDICT_FLAKY || record->has_finding || record->stall_killed;
}

const struct result_attempt *digest_main_attempt(const struct digest *digest, uint32_t test)
{
    const struct result_attempt *main = NULL;
    enum verdict verdict = digest->verdicts[test];
    RESULT_EACH_ATTEMPT (attempt, digest->result, test) {
        if (attempt->evidence || attempt->outcome == OUTCOME_NONE || attempt->outcome == OUTCOME_INTERRUPTED)
            continue;
        if (attempt->outcome >= (verdict == VERDICT_FAILED ? OUTCOME_STALLED : OUTCOME_MISSING) &&
            verdict >= VERDICT_INDETERMINATE)
            return attempt;
        main = attempt;
    }
    return main;
}

struct case_counts digest_case_counts(const struct digest *digest)
{
    const struct result_totals *totals = &digest->totals;
    int64_t problems = (int64_t)digest->problems.count;
    struct case_counts counts = {
        .total = totals->excluded[EXCLUDED_NOT] + problems,
        .passed = totals->verdicts[VERDICT_PASSED] + totals->verdicts[VERDICT_FLAKY],
        .failed = totals->verdicts[VERDICT_FAILED] - totals->quarantined[VERDICT_FAILED],
        .unknown =
            totals->verdicts[VERDICT_INDETERMINATE] - totals->quarantined[VERDICT_INDETERMINATE] + problems,
    };
    counts.skipped = counts.total - counts.passed - counts.failed - counts.unknown;
    return counts;
}

struct error_tally digest_tally_errors(const struct digest *digest, uint32_t test)
{
    struct error_tally tally = { 0 };
    SCOPED(map_drop) struct map seen = { 0 };
    RESULT_EACH_ATTEMPT (attempt, digest->result, test) {
        if (attempt->outcome <= OUTCOME_INTERRUPTED)
            continue;
        int length;
        const char *line = result_first_line(result_attempt_error(attempt), &length);
        uint32_t at = map_find(&seen, line, (size_t)length);
        if (at == MAP_ABSENT) {
            line = arena_strndup(&tally.arena, line, (size_t)length);
            at = map_add(&seen, line, (uint32_t)tally.errors.count);
            VEC_PUSH(&tally.errors, (struct tallied_error){ line, 0 });
        }
        tally.errors.items[at].count++;
    }
    return tally;
}

void error_tally_drop(struct error_tally *tally)
{
    free(tally->errors.items);
    arena_drop(&tally->arena);
}

static void add_problem(struct digest *digest, const char *name, const char *message, const char *detail)
{
    VEC_PUSH(&digest->problems,
             (struct problem){ arena_strdup(&digest->arena, name), arena_strdup(&digest->arena, message),
                               arena_strdup(&digest->arena, detail) });
}

static void add_stop(struct digest *digest)
{
    const struct result *result = digest->result;
    SCOPED(buffer_drop) struct buffer detail = { 0 };
    VEC_EACH (flight, &result->stopped_in_flight) {
        buffer_printf(&detail, "in flight: ");
        phrase_flight(&detail, digest, flight);
        buffer_printf(&detail, "\n");
    }
    VEC_EACH (notice, &result->notices) {
        if (notice->level == LEVEL_ERROR && notice->output)
            buffer_printf(&detail, "%s\n%s\n", notice->message, notice->output);
    }
    add_problem(digest, arena_printf(&digest->arena, "run %s", stop_cause_names[result->stop]),
                result->stop_reason, detail.bytes);
}

static bool has_red_test(const struct digest *digest)
{
    for (enum verdict verdict = VERDICT_INDETERMINATE; verdict < N_VERDICTS; verdict++)
        if (digest->totals.verdicts[verdict] > digest->totals.quarantined[verdict])
            return true;
    return false;
}

static const char *last_resort(const struct digest *digest)
{
    const struct result *result = digest->result;
    if (digest->totals.excluded[EXCLUDED_NOT] == 0)
        return "no test was selected";
    if (digest->totals.exit_code == EXIT_UNKNOWN)
        return "some tests have no verdict";
    if (result->header.strict && result->findings.count > 0)
        return "the sweep has findings, and is strict";
    if (result->header.fail_on_flaky)
        return "fail-on-flaky is set, and the run recovered from a flake, a crash or a stall";
    return "the run failed";
}

static void find_problems(struct digest *digest)
{
    const struct result *result = digest->result;
    if (result->stop > STOP_MAX_FAILURES)
        add_stop(digest);
    else if (digest->totals.running)
        add_problem(digest, "run not finished", "the run is still going", NULL);
    VEC_EACH (crash, &result->crashes) {
        if (crash->again || crash->tolerated)
            continue;
        SCOPED(buffer_drop) struct buffer message = { 0 };
        phrase_crash(&message, crash);
        add_problem(digest, arena_printf(&digest->arena, "host crash %" PRId64, crash->number), message.bytes,
                    crash->output);
    }
    VEC_EACH (stray, &result->strays)
        add_problem(digest, stray->name, stray->failure->error ?: "an error outside any test",
                    stray->failure->stack_trace);
    digest->explained =
        digest->totals.exit_code == EXIT_PASSED || digest->problems.count > 0 || has_red_test(digest);
    if (!digest->explained)
        add_problem(digest, "run failed", last_resort(digest), NULL);
}

static const char *make_title(struct digest *digest)
{
    const struct run_event *header = &digest->result->header;
    const char *suite = header->suite ?: "tests";
    if (header->names.count > 1)
        return arena_printf(&digest->arena, "%s (%s%s%zu shards)", suite, header->framework ?: "",
                            header->framework ? ", " : "", header->names.count);
    if (!header->framework && !header->shard)
        return suite;
    return arena_printf(&digest->arena, "%s (%s%s%s%s)", suite, header->framework ?: "",
                        header->framework && header->shard ? ", " : "", header->shard ? "shard " : "",
                        header->shard ?: "");
}

static const char *name_outcome(const struct digest *digest)
{
    if (digest->totals.running && digest->result->stop == STOP_NONE)
        return "RUNNING";
    if (digest->totals.exit_code == EXIT_PASSED)
        return digest->result->header.sweep ? "SWEPT" : "PASSED";
    if (digest->totals.exit_code == EXIT_FAILED)
        return "FAILED";
    static const char *const stops[N_STOP_CAUSES] = {
        [STOP_CANCELLED] = "CANCELLED", [STOP_ABORTED] = "ABORTED", [STOP_INTERRUPTED] = "INTERRUPTED"
    };
    return stops[digest->result->stop] ?: "INCONCLUSIVE";
}

struct digest digest_make(const struct result *result)
{
    struct digest digest = { .result = result,
                             .tests = result->suite->tests.items,
                             .test_count = (uint32_t)result->tests.count,
                             .verdicts = xcalloc(result->tests.count + 1, sizeof(enum verdict)),
                             .totals = result_totals(result),
                             .timing = result_timing(result) };
    for (uint32_t test = 0; test < digest.test_count; test++)
        digest.verdicts[test] = result_verdict(result, test);
    VEC_EACH (pass, &result->passes)
        digest.repeated |= pass->kind == PASS_REPEAT;
    digest.title = make_title(&digest);
    digest.outcome = name_outcome(&digest);
    find_problems(&digest);
    return digest;
}

void digest_drop(struct digest *digest)
{
    free(digest->verdicts);
    free(digest->problems.items);
    arena_drop(&digest->arena);
}
