#include "daemon/report/summary.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "proto/text.h"

enum { MOST_LINES = 50, MOST_DISTINCT_ERRORS = 5 };

void summary_end_line(struct summary *summary, enum level level)
{
    summary->line(summary->user, level, buffer_text(&summary->text));
    buffer_clear(&summary->text);
}

bool summary_has_room(const struct summary *summary, size_t *count)
{
    return (*count)++ < summary->most_lines;
}

void summary_rest(struct summary *summary, enum level level, size_t count, const char *kind)
{
    if (count <= summary->most_lines)
        return;
    buffer_printf(&summary->text, "  and %zu more %s, all in report.json", count - summary->most_lines, kind);
    summary_end_line(summary, level);
}

void summary_drop(struct summary *summary)
{
    buffer_drop(&summary->text);
}

static void count_exclusions(struct summary *summary)
{
    static const char *const reasons[N_EXCLUSIONS] = {
        [EXCLUDED_BY_FLAG_FILTER] = "by --filter",
        [EXCLUDED_EXPLICIT] = "explicit",
        [EXCLUDED_NOT_FAILED] = "that did not fail last time",
        [EXCLUDED_BY_SHARD] = "in other shards",
    };
    for (size_t reason = 0; reason < N_EXCLUSIONS; reason++) {
        int64_t count = summary->sheet->totals.excluded[reason];
        if (reasons[reason] && count > 0)
            buffer_printf(&summary->text, "%s%" PRId64 " %s",
                          summary->text.length > 0 ? ", " : "Excluded: ", count, reasons[reason]);
    }
    if (summary->text.length > 0)
        summary_end_line(summary, LEVEL_INFO);
}

void summary_exclusions(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    count_exclusions(summary);
    int64_t count = sheet->totals.excluded[EXCLUDED_BY_FILE_FILTER];
    if (count == 0)
        return;
    buffer_printf(&summary->text, "The settings file's filter excluded %" PRId64 " test%s:", count,
                  text_plural(count));
    summary_end_line(summary, LEVEL_WARNING);
    for (uint32_t test = 0; test < sheet->test_count; test++) {
        if (sheet->tests[test].excluded != EXCLUDED_BY_FILE_FILTER)
            continue;
        buffer_printf(&summary->text, "  %s", sheet_name(sheet, test));
        summary_end_line(summary, LEVEL_WARNING);
    }
}

/* A plain run counts each row, and its larger total would look like tests that were lost. */
static void count_rows(struct summary *summary)
{
    int64_t tests = 0, results = 0;
    for (uint32_t test = 0; test < summary->sheet->test_count; test++) {
        uint32_t most = 0;
        RESULT_EACH_ATTEMPT (attempt, summary->sheet->result, test)
            most = MAX(most, attempt->results);
        tests += most > 1;
        results += most > 1 ? most : 0;
    }
    if (tests == 0)
        return;
    buffer_printf(&summary->text,
                  "Rows: %" PRId64 " test%s for %" PRId64 " results, which a plain run counts singly", tests,
                  tests == 1 ? " stands" : "s stand", results);
    summary_end_line(summary, LEVEL_INFO);
}

static void distinct_errors(struct summary *summary, uint32_t test, enum level level)
{
    SCOPED(error_tally_drop) struct error_tally tally = sheet_tally_errors(summary->sheet, test);
    for (size_t i = 0; i < tally.errors.count && i < MOST_DISTINCT_ERRORS; i++) {
        buffer_printf(&summary->text, "  %ux %s", tally.errors.items[i].count, tally.errors.items[i].line);
        summary_end_line(summary, level);
    }
    if (tally.errors.count > MOST_DISTINCT_ERRORS) {
        buffer_printf(&summary->text, "  and %zu more distinct errors",
                      tally.errors.count - MOST_DISTINCT_ERRORS);
        summary_end_line(summary, level);
    }
}

static unsigned count_attempts(const struct result *result, uint32_t test)
{
    unsigned count = 0;
    RESULT_EACH_ATTEMPT (attempt, result, test)
        count += !attempt->evidence && attempt->outcome != OUTCOME_INTERRUPTED;
    return count;
}

static void test_line(struct summary *summary, uint32_t test, const char *tag, enum level level)
{
    const struct sheet *sheet = summary->sheet;
    const struct result_test *record = &sheet->result->tests.items[test];
    enum verdict verdict = sheet->verdicts[test];
    buffer_printf(&summary->text, "[%s] %s", tag, sheet_name(sheet, test));
    if (sheet->repeated && record->failures > 0) {
        buffer_printf(&summary->text, ": failed %u of %u runs (%.3g%%)", record->failures, record->runs,
                      100.0 * record->failures / record->runs);
        summary_end_line(summary, level);
        distinct_errors(summary, test, level);
        return;
    }
    unsigned attempts = sheet->repeated ? 0 : count_attempts(sheet->result, test);
    if (sheet->tests[test].quarantined)
        buffer_printf(&summary->text, " (%s)", verdict_names[verdict]);
    else if (attempts > 1)
        buffer_printf(&summary->text, verdict == VERDICT_FLAKY ? " (passed on attempt %u)" : " (%u attempts)",
                      attempts);
    buffer_printf(&summary->text, ": ");
    phrase_verdict(&summary->text, sheet, test);
    summary_end_line(summary, level);
}

/* A sweep's finding says more of a test than its verdict does. */
static void tests_with(struct summary *summary, enum verdict verdict, const char *tag, enum level level)
{
    const struct sheet *sheet = summary->sheet;
    size_t count = 0;
    for (uint32_t test = 0; test < sheet->test_count && sheet->totals.verdicts[verdict] > 0; test++)
        if (sheet->verdicts[test] == verdict && !sheet->tests[test].quarantined &&
            !sheet->result->tests.items[test].has_finding && summary_has_room(summary, &count))
            test_line(summary, test, tag, level);
    summary_rest(summary, level, count, verdict_names[verdict]);
}

static void quarantined_tests(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    size_t count = 0;
    for (uint32_t test = 0; test < sheet->test_count; test++)
        if (sheet->tests[test].quarantined && sheet->verdicts[test] >= VERDICT_FLAKY &&
            summary_has_room(summary, &count))
            test_line(summary, test, "QUARANTINED", LEVEL_WARNING);
    summary_rest(summary, LEVEL_WARNING, count, "quarantined");
    int64_t passed = sheet->totals.quarantined[VERDICT_PASSED];
    if (passed > 0) {
        buffer_printf(&summary->text, "%" PRId64 " quarantined test%s passed", passed, text_plural(passed));
        summary_end_line(summary, LEVEL_INFO);
    }
}

void summary_tests(struct summary *summary)
{
    tests_with(summary, VERDICT_FAILED, "FAILED", LEVEL_ERROR);
    tests_with(summary, VERDICT_INDETERMINATE, "INDETERMINATE", LEVEL_ERROR);
    tests_with(summary, VERDICT_FLAKY, "FLAKY", LEVEL_WARNING);
    quarantined_tests(summary);
}

static void finding_lines(struct summary *summary, const struct result_finding *finding, enum level level)
{
    static const char *const tags[N_FINDING_KINDS] = {
        [FINDING_ORDER_DEPENDENT] = "ORDER-DEPENDENT",
        [FINDING_INTERFERENCE_VICTIM] = "INTERFERENCE-VICTIM",
        [FINDING_FAILED_IN_BOTH] = "FAILED-IN-BOTH",
        [FINDING_ENVIRONMENT_SENSITIVE] = "ENVIRONMENT-SENSITIVE",
    };
    buffer_printf(&summary->text, "[%s] %s", tags[finding->kind], sheet_name(summary->sheet, finding->test));
    if (finding->cause)
        buffer_printf(&summary->text, ": %s %s",
                      finding->kind == FINDING_ORDER_DEPENDENT ? "needs" : "broken by", finding->cause);
    summary_end_line(summary, level);
    if (finding->reason) {
        buffer_printf(&summary->text, "  %s", finding->reason);
        summary_end_line(summary, level);
    }
    if (finding->command) {
        buffer_printf(&summary->text, "  reproduce: %s", finding->command);
        summary_end_line(summary, level);
    }
}

/* Lanes break up the order of groups and run them side by side. A test that fails either way is no worse. */
static void lane_safety(struct summary *summary, enum level level)
{
    const struct sheet *sheet = summary->sheet;
    int64_t at_risk = 0;
    int64_t unsteady = 0;
    VEC_EACH (finding, &sheet->result->findings) {
        at_risk += finding->kind == FINDING_ORDER_DEPENDENT || finding->kind == FINDING_INTERFERENCE_VICTIM;
        unsteady += finding->kind == FINDING_ENVIRONMENT_SENSITIVE;
    }
    if (at_risk > 0) {
        buffer_printf(&summary->text, "Not safe for lanes: %" PRId64 " test%s on what else runs", at_risk,
                      at_risk == 1 ? " depends" : "s depend");
    } else if (unsteady > 0) {
        buffer_printf(&summary->text,
                      "Not shown to be safe for lanes: %" PRId64 " test%s failed only some of the time",
                      unsteady, text_plural(unsteady));
    } else if (sheet->totals.exit_code == EXIT_UNKNOWN || sheet->totals.excluded[EXCLUDED_NOT] == 0) {
        buffer_printf(&summary->text, "Whether the suite is safe for lanes is not known");
        level = LEVEL_WARNING;
    } else {
        const int64_t *excluded = sheet->totals.excluded;
        int64_t left_out =
            excluded[EXCLUDED_BY_FLAG_FILTER] + excluded[EXCLUDED_NOT_FAILED] + excluded[EXCLUDED_BY_SHARD];
        buffer_printf(&summary->text, "Safe for lanes%s%s: no test's verdict changed with what else ran",
                      sheet->result->header.names.count > 1 ? ", within each shard" : "",
                      left_out > 0 ? ", as far as the swept tests go" : "");
        level = LEVEL_GOOD;
    }
    summary_end_line(summary, level);
}

void summary_sweep(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    const struct result *result = sheet->result;
    if (!result->header.sweep)
        return;
    enum level level = result->header.strict ? LEVEL_ERROR : LEVEL_WARNING;
    size_t count = 0;
    VEC_EACH (finding, &result->findings)
        if (summary_has_room(summary, &count))
            finding_lines(summary, finding, level);
    summary_rest(summary, level, count, "findings");

    int64_t tests = sheet->totals.excluded[EXCLUDED_NOT];
    int64_t groups = result->groups > 0 ? result->groups : 0;
    buffer_printf(&summary->text, "Swept ");
    if (sheet->totals.unswept > 0)
        buffer_printf(&summary->text, "%" PRId64 " of ", tests - sheet->totals.unswept);
    buffer_printf(&summary->text, "%" PRId64 " test%s in %" PRId64 " group%s: %zu finding%s", tests,
                  text_plural(tests), groups, text_plural(groups), count, text_plural((int64_t)count));
    summary_end_line(summary, count > 0                                ? level
                              : sheet->totals.exit_code == EXIT_PASSED ? LEVEL_GOOD
                                                                       : LEVEL_WARNING);
    lane_safety(summary, level);
}

static void counts(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    buffer_printf(&summary->text, "%s %s: ", sheet->outcome, sheet->title);
    phrase_counts(&summary->text, sheet);
    uint32_t runs = 0;
    for (uint32_t test = 0; sheet->repeated && test < sheet->test_count; test++)
        if (sheet->result->tests.items[test].runs > runs)
            runs = sheet->result->tests.items[test].runs;
    if (sheet->result->header.sweep)
        buffer_printf(&summary->text, " in the baseline; done");
    if (sheet->repeated)
        buffer_printf(&summary->text, " over %u repetition%s", runs, text_plural(runs));
    buffer_printf(&summary->text, " in %s", text_duration(sheet->timing.wall_ms).text);
    enum level green = sheet->result->findings.count > 0 ? LEVEL_WARNING : LEVEL_GOOD;
    summary_end_line(summary, sheet->totals.exit_code == EXIT_PASSED ? green : LEVEL_ERROR);
}

void summary_whole(struct summary *summary)
{
    summary_exclusions(summary);
    count_rows(summary);
    summary_time(summary);
    summary_memory(summary);
    summary_tests(summary);
    summary_incidents(summary);
    summary_sweep(summary);
    counts(summary);
}

void report_summary(const struct result *result, summary_line_fn *line, void *user)
{
    SCOPED(sheet_drop) struct sheet sheet = sheet_make(result);
    SCOPED(summary_drop)
    struct summary summary = { .sheet = &sheet, .line = line, .user = user, .most_lines = MOST_LINES };
    summary_whole(&summary);
}
