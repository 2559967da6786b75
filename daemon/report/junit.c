/* junit.xml, with Surefire's elements for flakes and reruns. */
#include "daemon/report/sheet.h"

#include "daemon/report/xml.h"
#include "proto/clock.h"

struct junit {
    const struct sheet *sheet;
    FILE *out;
    struct buffer text;
    struct map names;
};

static void put_time(FILE *out, double ms)
{
    uint64_t whole_ms = ms > 0 ? (uint64_t)(ms + 0.5) : 0;
    xml_raw(out, " time=\"");
    xml_digits(out, whole_ms / 1000, 1);
    putc_unlocked('.', out);
    xml_digits(out, whole_ms % 1000, 3);
    putc_unlocked('"', out);
}

static const char *failure_text(struct junit *junit, const struct result_attempt *attempt)
{
    buffer_clear(&junit->text);
    if (attempt)
        phrase_failure(&junit->text, attempt);
    return buffer_text(&junit->text);
}

static void put_output(struct junit *junit, const struct result_attempt *attempt)
{
    buffer_clear(&junit->text);
    phrase_output(&junit->text, attempt);
    xml_element(junit->out, "system-out", junit->text.bytes);
}

/* Every attempt that went wrong, but for the one that the test's own element holds. */
static void put_other_attempts(struct junit *junit, uint32_t test, const struct result_attempt *main,
                               bool flaky)
{
    for (int errors = 0; errors < 2; errors++) {
        const char *name =
            flaky ? (errors ? "flakyError" : "flakyFailure") : (errors ? "rerunError" : "rerunFailure");
        RESULT_EACH_ATTEMPT (attempt, junit->sheet->result, test) {
            if (attempt == main || attempt->evidence || attempt->outcome <= OUTCOME_INTERRUPTED ||
                (attempt->outcome < OUTCOME_STALLED) != errors)
                continue;
            fprintf(junit->out, "\n      <%s", name);
            xml_attribute(junit->out, "message", result_attempt_error(attempt));
            xml_attribute(junit->out, "type", outcome_names[attempt->outcome]);
            xml_raw(junit->out, ">");
            xml_element(junit->out, "stackTrace", failure_text(junit, attempt));
            put_output(junit, attempt);
            fprintf(junit->out, "</%s>", name);
        }
    }
}

/* The suspect of a crash that did not come back is flaky without a failed attempt. */
static void put_flaky(struct junit *junit, uint32_t test)
{
    if (result_first_trouble(junit->sheet->result, test)) {
        put_other_attempts(junit, test, NULL, true);
        return;
    }
    buffer_clear(&junit->text);
    phrase_verdict(&junit->text, junit->sheet, test);
    xml_raw(junit->out, "\n      <flakyError");
    xml_attribute(junit->out, "message", junit->text.bytes);
    xml_raw(junit->out, " type=\"interrupted\">");
    xml_element(junit->out, "stackTrace", junit->text.bytes);
    xml_raw(junit->out, "</flakyError>");
}

static void put_red(struct junit *junit, uint32_t test, const struct result_attempt *main)
{
    enum verdict verdict = junit->sheet->verdicts[test];
    const char *name = verdict == VERDICT_FAILED ? "failure" : "error";
    if (main && main->outcome <= OUTCOME_INTERRUPTED)
        main = NULL;
    buffer_clear(&junit->text);
    phrase_verdict(&junit->text, junit->sheet, test);
    fprintf(junit->out, "\n      <%s", name);
    xml_attribute(junit->out, "message", main ? result_attempt_error(main) : junit->text.bytes);
    xml_attribute(junit->out, "type", main ? outcome_names[main->outcome] : verdict_names[verdict]);
    xml_raw(junit->out, ">");
    xml_text(junit->out, main ? failure_text(junit, main) : junit->text.bytes);
    fprintf(junit->out, "</%s>", name);
    put_other_attempts(junit, test, main, false);
    if (main)
        put_output(junit, main);
}

static void put_skipped(struct junit *junit, uint32_t test, const struct result_attempt *main)
{
    buffer_clear(&junit->text);
    phrase_skip(&junit->text, junit->sheet, test);
    xml_raw(junit->out, "\n      <skipped");
    xml_attribute(junit->out, "message", junit->text.bytes);
    xml_raw(junit->out, "/>");
    if (sheet_is_muted(junit->sheet, test))
        xml_element(junit->out, "system-out", failure_text(junit, main));
}

/* Readers take two cases of one name for one test. */
static void put_name(struct junit *junit, uint32_t test)
{
    const char *name = sheet_name(junit->sheet, test);
    if (map_add(&junit->names, name, test) != test) {
        buffer_clear(&junit->text);
        buffer_printf(&junit->text, "%s #%u", name, test);
        name = junit->text.bytes;
    }
    xml_attribute(junit->out, "name", name);
}

static void put_case(struct junit *junit, uint32_t test)
{
    const struct sheet *sheet = junit->sheet;
    const struct result_attempt *main = sheet_main_attempt(sheet, test);
    enum verdict verdict = sheet->verdicts[test];
    xml_raw(junit->out, "    <testcase");
    put_name(junit, test);
    xml_attribute(junit->out, "classname", sheet->tests[test].class_name);
    put_time(junit->out, main ? main->duration_ms : 0);
    if (verdict == VERDICT_PASSED) {
        xml_raw(junit->out, "/>\n");
        return;
    }
    xml_raw(junit->out, ">");
    if (verdict <= VERDICT_SKIPPED || sheet_is_muted(sheet, test))
        put_skipped(junit, test, main);
    else if (verdict == VERDICT_FLAKY)
        put_flaky(junit, test);
    else
        put_red(junit, test, main);
    xml_raw(junit->out, "\n    </testcase>\n");
}

static void put_problem(FILE *out, const struct problem *problem)
{
    xml_raw(out, "    <testcase");
    xml_attribute(out, "name", problem->name);
    xml_raw(out, " classname=\"" PROBLEM_CLASS "\" time=\"0.000\">\n      <error");
    xml_attribute(out, "message", problem->message);
    xml_raw(out, " type=\"run\">");
    xml_text(out, problem->message);
    xml_text(out, problem->detail ? "\n" : NULL);
    xml_text(out, problem->detail);
    xml_raw(out, "</error>\n    </testcase>\n");
}

static void put_totals(const struct sheet *sheet, FILE *out)
{
    struct case_counts counts = sheet_case_counts(sheet);
    xml_attribute(out, "name", sheet->title);
    xml_count(out, "tests", counts.total);
    xml_count(out, "failures", counts.failed);
    xml_count(out, "errors", counts.unknown);
    xml_count(out, "skipped", counts.skipped);
    put_time(out, sheet->timing.wall_ms);
}

void write_junit(const struct sheet *sheet, FILE *out)
{
    struct junit junit = { .sheet = sheet, .out = out };
    xml_raw(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites");
    put_totals(sheet, out);
    xml_raw(out, ">\n  <testsuite");
    put_totals(sheet, out);
    xml_count(out, "flakes", sheet->totals.verdicts[VERDICT_FLAKY]);
    xml_attribute(out, "timestamp", clock_format(sheet->result->started_at_ms).text);
    xml_raw(out, ">\n");
    for (uint32_t test = 0; test < sheet->test_count; test++)
        if (sheet->verdicts[test] != VERDICT_NONE)
            put_case(&junit, test);
    VEC_EACH (problem, &sheet->problems)
        put_problem(out, problem);
    xml_raw(out, "  </testsuite>\n</testsuites>\n");
    buffer_drop(&junit.text);
    map_drop(&junit.names);
}
