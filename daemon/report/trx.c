/* results.trx, as Visual Studio and Azure Pipelines read it. */
#include "daemon/report/sheet.h"

#include <string.h>

#include "daemon/report/xml.h"
#include "proto/clock.h"

/* Fixed by the format: the type of a unit test, and the list of results that are in no other. */
#define UNIT_TEST_TYPE "13cdc9d9-ddb5-4fa4-a97d-d965ccfc6d4b"
#define UNLISTED "8c84fa94-04c1-424b-9868-57a2d4851a1d"

struct trx {
    const struct sheet *sheet;
    FILE *out;
    struct buffer text;
    uint64_t run_hash;
};

/* A test, or one of the run's problems after them. */
struct trx_case {
    uint32_t number;
    const char *name, *class_name;
    struct short_text test_id, execution_id;
};

static struct short_text make_guid(uint64_t high, uint64_t low)
{
    struct short_text guid = { 0 };
    char *at = guid.text;
    for (unsigned digit = 0; digit < 32; digit++) {
        if (digit == 8 || digit == 12 || digit == 16 || digit == 20)
            *at++ = '-';
        *at++ = "0123456789abcdef"[((digit < 16 ? high : low) >> (60 - digit % 16 * 4)) & 0xf];
    }
    return guid;
}

static void each_case(struct trx *trx, void (*put)(struct trx *trx, const struct trx_case *item))
{
    const struct sheet *sheet = trx->sheet;
    for (uint32_t number = 0; number < sheet->test_count + sheet->problems.count; number++) {
        bool test = number < sheet->test_count;
        if (test && sheet->verdicts[number] == VERDICT_NONE)
            continue;
        struct trx_case item = {
            .number = number,
            .name = test ? sheet->tests[number].name : sheet->problems.items[number - sheet->test_count].name,
            .class_name = test ? sheet->tests[number].class_name : PROBLEM_CLASS,
            .test_id = make_guid(~trx->run_hash, number),
            .execution_id = make_guid(trx->run_hash, number),
        };
        put(trx, &item);
    }
}

static void put_guid(FILE *out, const char *opening, const struct short_text *guid)
{
    xml_raw(out, opening);
    fwrite_unlocked(guid->text, 1, RUN_ID_LENGTH, out);
    putc_unlocked('"', out);
}

static void put_duration(FILE *out, double ms)
{
    uint64_t ticks = ms > 0 ? (uint64_t)(ms * 1000 + 0.5) * 10 : 0;
    uint64_t seconds = ticks / 10000000;
    xml_raw(out, " duration=\"");
    if (seconds >= 86400) {
        xml_digits(out, seconds / 86400, 1);
        putc_unlocked('.', out);
    }
    xml_digits(out, seconds / 3600 % 24, 2);
    putc_unlocked(':', out);
    xml_digits(out, seconds / 60 % 60, 2);
    putc_unlocked(':', out);
    xml_digits(out, seconds % 60, 2);
    putc_unlocked('.', out);
    xml_digits(out, ticks % 10000000, 7);
    putc_unlocked('"', out);
}

static void put_stamp(const struct trx *trx, const char *key, int64_t ms)
{
    xml_attribute(trx->out, key, clock_format(trx->sheet->result->started_at_ms + ms).text);
}

static void put_output(FILE *out, const char *output, const char *message, const char *stack_trace)
{
    xml_raw(out, "><Output>");
    xml_element(out, "StdOut", output);
    if (message && *message) {
        xml_raw(out, "<ErrorInfo>");
        xml_element(out, "Message", message);
        xml_element(out, "StackTrace", stack_trace);
        xml_raw(out, "</ErrorInfo>");
    }
    xml_raw(out, "</Output></UnitTestResult>\n");
}

/* The format has one result for a test, so its attempts go into that result's output. */
static void put_test_outcome(struct trx *trx, uint32_t test, const struct result_attempt *main)
{
    const struct sheet *sheet = trx->sheet;
    enum verdict verdict = sheet->verdicts[test];
    if (verdict == VERDICT_PASSED) {
        xml_raw(trx->out, " outcome=\"Passed\"/>\n");
        return;
    }
    bool skipped = verdict <= VERDICT_SKIPPED || sheet_is_muted(sheet, test);
    const struct result_failure *failure = main && !skipped ? main->failure : NULL;
    SCOPED(buffer_drop) struct buffer message = { 0 };
    if (skipped)
        phrase_skip(&message, sheet, test);
    else if (failure && failure->error && verdict != VERDICT_FLAKY)
        buffer_printf(&message, "%s%s%s", failure->row ?: "", failure->row ? ": " : "", failure->error);
    else if (verdict != VERDICT_FLAKY)
        phrase_verdict(&message, sheet, test);
    buffer_clear(&trx->text);
    if (verdict >= VERDICT_FLAKY) {
        buffer_printf(&trx->text, "%s\n", verdict_names[verdict]);
        phrase_attempts(&trx->text, sheet, test);
    }
    xml_attribute(trx->out, "outcome",
                  skipped                    ? "NotExecuted"
                  : verdict == VERDICT_FLAKY ? "Passed"
                                             : "Failed");
    put_output(trx->out, trx->text.bytes, message.bytes, failure ? failure->stack_trace : NULL);
}

static void put_result(struct trx *trx, const struct trx_case *item)
{
    const struct sheet *sheet = trx->sheet;
    bool test = item->number < sheet->test_count;
    const struct result_attempt *main = test ? sheet_main_attempt(sheet, item->number) : NULL;
    put_guid(trx->out, "    <UnitTestResult executionId=\"", &item->execution_id);
    put_guid(trx->out, " testId=\"", &item->test_id);
    xml_attribute(trx->out, "testName", item->name);
    xml_raw(trx->out, " computerName=\"bobcat\" testType=\"" UNIT_TEST_TYPE "\" testListId=\"" UNLISTED "\"");
    put_duration(trx->out, main ? main->duration_ms : 0);
    put_stamp(trx, "startTime", main ? main->started_ms : sheet->result->wall_ms);
    put_stamp(trx, "endTime", main ? main->ended_ms : sheet->result->wall_ms);
    if (test) {
        put_test_outcome(trx, item->number, main);
        return;
    }
    const struct problem *problem = &sheet->problems.items[item->number - sheet->test_count];
    xml_raw(trx->out, " outcome=\"Failed\"");
    put_output(trx->out, NULL, problem->message, problem->detail);
}

static void put_definition(struct trx *trx, const struct trx_case *item)
{
    size_t class_length = strlen(item->class_name);
    bool has_class =
        strncmp(item->name, item->class_name, class_length) == 0 && item->name[class_length] == '.';
    const char *suite = trx->sheet->result->header.suite;
    put_guid(trx->out, "    <UnitTest id=\"", &item->test_id);
    xml_attribute(trx->out, "name", item->name);
    xml_attribute(trx->out, "storage", suite);
    put_guid(trx->out, "><Execution id=\"", &item->execution_id);
    xml_raw(trx->out, "/><TestMethod adapterTypeName=\"executor://bobcat\"");
    xml_attribute(trx->out, "codeBase", suite);
    xml_attribute(trx->out, "className", item->class_name);
    xml_attribute(trx->out, "name", has_class ? item->name + class_length + 1 : item->name);
    xml_raw(trx->out, "/></UnitTest>\n");
}

static void put_entry(struct trx *trx, const struct trx_case *item)
{
    put_guid(trx->out, "    <TestEntry testId=\"", &item->test_id);
    put_guid(trx->out, " executionId=\"", &item->execution_id);
    xml_raw(trx->out, " testListId=\"" UNLISTED "\"/>\n");
}

/* Some readers show an outcome other than Failed as no outcome at all, so what is unknown is Failed too. */
static void put_summary(const struct sheet *sheet, FILE *out)
{
    struct case_counts counts = sheet_case_counts(sheet);
    xml_raw(out, "  <ResultSummary");
    xml_attribute(out, "outcome", sheet->totals.exit_code == EXIT_PASSED ? "Completed" : "Failed");
    xml_raw(out, ">\n    <Counters");
    xml_count(out, "total", counts.total);
    xml_count(out, "executed", counts.total - counts.skipped);
    xml_count(out, "passed", counts.passed);
    xml_count(out, "failed", counts.failed + counts.unknown);
    xml_count(out, "notExecuted", counts.skipped);
    xml_raw(out, " error=\"0\" timeout=\"0\" aborted=\"0\" inconclusive=\"0\" passedButRunAborted=\"0\""
                 " notRunnable=\"0\" disconnected=\"0\" warning=\"0\" completed=\"0\" inProgress=\"0\""
                 " pending=\"0\"/>\n  </ResultSummary>\n");
}

void write_trx(const struct sheet *sheet, FILE *out)
{
    const struct run_event *header = &sheet->result->header;
    struct trx trx = { .sheet = sheet,
                       .out = out,
                       .run_hash = hash_text(hash_text(0, header->run), sheet->title) };
    xml_raw(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                 "<TestRun xmlns=\"http://microsoft.com/schemas/VisualStudio/TeamTest/2010\"");
    xml_attribute(out, "id", make_guid(trx.run_hash, UINT64_MAX).text);
    xml_attribute(out, "name", sheet->title);
    xml_raw(out, ">\n  <Times");
    put_stamp(&trx, "creation", 0);
    put_stamp(&trx, "queuing", 0);
    put_stamp(&trx, "start", 0);
    put_stamp(&trx, "finish", sheet->result->wall_ms);
    xml_raw(out, "/>\n  <Results>\n");
    each_case(&trx, put_result);
    xml_raw(out, "  </Results>\n  <TestDefinitions>\n");
    each_case(&trx, put_definition);
    xml_raw(out, "  </TestDefinitions>\n  <TestEntries>\n");
    each_case(&trx, put_entry);
    xml_raw(out, "  </TestEntries>\n  <TestLists>\n"
                 "    <TestList name=\"Results Not in a List\" id=\"" UNLISTED "\"/>\n"
                 "    <TestList name=\"All Loaded Results\" id=\"19431567-8539-422a-85d7-44ee4e166bda\"/>\n"
                 "  </TestLists>\n");
    put_summary(sheet, out);
    xml_raw(out, "</TestRun>\n");
    buffer_drop(&trx.text);
}
