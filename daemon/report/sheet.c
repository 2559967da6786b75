#include "daemon/report/sheet.h"

#include <inttypes.h>

const char *sheet_name(const struct sheet *sheet, uint32_t test)
{
    return test == NO_ID ? NULL : sheet->tests[test].name;
}

const struct result_batch *sheet_batch(const struct sheet *sheet, const struct result_attempt *attempt)
{
    return &sheet->result->batches.items[attempt->batch];
}

bool sheet_is_muted(const struct sheet *sheet, uint32_t test)
{
    return sheet->tests[test].quarantined && sheet->verdicts[test] >= VERDICT_INDETERMINATE;
}

bool sheet_has_trouble(const struct sheet *sheet, uint32_t test)
{
    const struct result_test *record = &sheet->result->tests.items[test];
    return sheet->verdicts[test] >= VERDICT_FLAKY || record->has_finding || record->stall_killed;
}

const struct result_attempt *sheet_main_attempt(const struct sheet *sheet, uint32_t test)
{
    const struct result_attempt *main = NULL;
    enum verdict verdict = sheet->verdicts[test];
    RESULT_EACH_ATTEMPT (attempt, sheet->result, test) {
        if (attempt->evidence || attempt->outcome == OUTCOME_NONE || attempt->outcome == OUTCOME_INTERRUPTED)
            continue;
        if (attempt->outcome >= (verdict == VERDICT_FAILED ? OUTCOME_STALLED : OUTCOME_MISSING) &&
            verdict >= VERDICT_INDETERMINATE)
            return attempt;
        main = attempt;
    }
    return main;
}

struct case_counts sheet_case_counts(const struct sheet *sheet)
{
    const struct result_totals *totals = &sheet->totals;
    int64_t problems = (int64_t)sheet->problems.count;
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

struct error_tally sheet_tally_errors(const struct sheet *sheet, uint32_t test)
{
    struct error_tally tally = { 0 };
    SCOPED(map_drop) struct map seen = { 0 };
    RESULT_EACH_ATTEMPT (attempt, sheet->result, test) {
        if (attempt->outcome <= OUTCOME_INTERRUPTED)
            continue;
        int length;
        const char *line = result_first_line(result_attempt_error(attempt), &length);
        uint32_t at = map_find(&seen, line, (size_t)length);
        if (at < tally.errors.count) {
            tally.errors.items[at].count++;
            continue;
        }
        line = arena_strndup(&tally.arena, line, (size_t)length);
        map_add(&seen, line, (uint32_t)tally.errors.count);
        VEC_PUSH(&tally.errors, (struct tallied_error){ line, 1 });
    }
    return tally;
}

void error_tally_drop(struct error_tally *tally)
{
    free(tally->errors.items);
    arena_drop(&tally->arena);
}

static void add_problem(struct sheet *sheet, const char *name, const char *message, const char *detail)
{
    VEC_PUSH(&sheet->problems,
             (struct problem){ arena_strdup(&sheet->arena, name), arena_strdup(&sheet->arena, message),
                               arena_strdup(&sheet->arena, detail) });
}

static void add_stop(struct sheet *sheet)
{
    const struct result *result = sheet->result;
    SCOPED(buffer_drop) struct buffer detail = { 0 };
    VEC_EACH (flight, &result->stopped_in_flight) {
        buffer_printf(&detail, "in flight: ");
        phrase_flight(&detail, sheet, flight);
        buffer_printf(&detail, "\n");
    }
    VEC_EACH (notice, &result->notices) {
        if (notice->level == LEVEL_ERROR && notice->output)
            buffer_printf(&detail, "%s\n%s\n", notice->message, notice->output);
    }
    add_problem(sheet, arena_printf(&sheet->arena, "run %s", stop_cause_names[result->stop]),
                result->stop_reason, detail.bytes);
}

static bool has_red_test(const struct sheet *sheet)
{
    for (enum verdict verdict = VERDICT_INDETERMINATE; verdict < N_VERDICTS; verdict++)
        if (sheet->totals.verdicts[verdict] > sheet->totals.quarantined[verdict])
            return true;
    return false;
}

static const char *last_resort(const struct sheet *sheet)
{
    const struct result *result = sheet->result;
    if (sheet->totals.excluded[EXCLUDED_NOT] == 0)
        return "no test was selected";
    if (sheet->totals.exit_code == EXIT_UNKNOWN)
        return "some tests have no verdict";
    if (result->header.strict && result->findings.count > 0)
        return "the sweep has findings, and is strict";
    if (result->header.fail_on_flaky)
        return "fail-on-flaky is set, and the run recovered from a flake, a crash or a stall";
    return "the run failed";
}

static void find_problems(struct sheet *sheet)
{
    const struct result *result = sheet->result;
    if (result->stop > STOP_MAX_FAILURES)
        add_stop(sheet);
    else if (sheet->totals.running)
        add_problem(sheet, "run not finished", "the run is still going", NULL);
    VEC_EACH (crash, &result->crashes) {
        bool has_case = crash->cause == CRASH_PINNED && sheet->totals.verdicts[VERDICT_INDETERMINATE] >
                                                            sheet->totals.quarantined[VERDICT_INDETERMINATE];
        if (crash->again || crash->tolerated || has_case)
            continue;
        SCOPED(buffer_drop) struct buffer message = { 0 };
        phrase_crash(&message, crash);
        add_problem(sheet, arena_printf(&sheet->arena, "host crash %" PRId64, crash->number), message.bytes,
                    crash->output);
    }
    VEC_EACH (stray, &result->strays)
        add_problem(sheet, stray->name, stray->failure->error ?: "an error outside any test",
                    stray->failure->stack_trace);
    sheet->explained =
        sheet->totals.exit_code == EXIT_PASSED || sheet->problems.count > 0 || has_red_test(sheet);
    if (!sheet->explained)
        add_problem(sheet, "run failed", last_resort(sheet), NULL);
}

static const char *make_title(struct sheet *sheet)
{
    const struct run_event *header = &sheet->result->header;
    const char *suite = header->suite ?: "tests";
    if (header->names.count > 1)
        return arena_printf(&sheet->arena, "%s (%s%s%zu shards)", suite, header->framework ?: "",
                            header->framework ? ", " : "", header->names.count);
    if (!header->framework && !header->shard)
        return suite;
    return arena_printf(&sheet->arena, "%s (%s%s%s%s)", suite, header->framework ?: "",
                        header->framework && header->shard ? ", " : "", header->shard ? "shard " : "",
                        header->shard ?: "");
}

static const char *name_outcome(const struct sheet *sheet)
{
    if (sheet->totals.running && sheet->result->stop == STOP_NONE)
        return "RUNNING";
    if (sheet->totals.exit_code == EXIT_PASSED)
        return sheet->result->header.sweep ? "SWEPT" : "PASSED";
    if (sheet->totals.exit_code == EXIT_FAILED)
        return "FAILED";
    static const char *const stops[N_STOP_CAUSES] = {
        [STOP_CANCELLED] = "CANCELLED", [STOP_ABORTED] = "ABORTED", [STOP_INTERRUPTED] = "INTERRUPTED"
    };
    return stops[sheet->result->stop] ?: "INCONCLUSIVE";
}

struct sheet sheet_make(const struct result *result)
{
    struct sheet sheet = { .result = result,
                           .tests = result->suite->tests.items,
                           .test_count = (uint32_t)result->tests.count,
                           .verdicts = xcalloc(result->tests.count + 1, sizeof(enum verdict)),
                           .totals = result_totals(result),
                           .timing = result_timing(result) };
    for (uint32_t test = 0; test < sheet.test_count; test++)
        sheet.verdicts[test] = result_verdict(result, test);
    VEC_EACH (pass, &result->passes)
        sheet.repeated |= pass->kind == PASS_REPEAT;
    sheet.title = make_title(&sheet);
    sheet.outcome = name_outcome(&sheet);
    find_problems(&sheet);
    return sheet;
}

void sheet_drop(struct sheet *sheet)
{
    free(sheet->verdicts);
    free(sheet->problems.items);
    arena_drop(&sheet->arena);
}
