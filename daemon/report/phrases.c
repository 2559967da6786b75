/* The wording that formats share. */
#include "daemon/report/sheet.h"

#include <inttypes.h>
#include <string.h>

#include "proto/text.h"

enum { MOST_NAMES = 3 };

void phrase_counts(struct buffer *text, const struct sheet *sheet)
{
    static const enum verdict order[] = { VERDICT_FLAKY, VERDICT_FAILED, VERDICT_INDETERMINATE,
                                          VERDICT_SKIPPED, VERDICT_NOT_RUN };
    buffer_printf(text, "%" PRId64 " passed", sheet->totals.verdicts[VERDICT_PASSED]);
    for (const enum verdict *verdict = order; verdict < order + LENGTH(order); verdict++) {
        if (sheet->totals.verdicts[*verdict] == 0)
            continue;
        buffer_printf(text, ", %" PRId64 " %s", sheet->totals.verdicts[*verdict],
                      *verdict == VERDICT_NOT_RUN ? "not run" : verdict_names[*verdict]);
        if (*verdict >= VERDICT_FLAKY && sheet->totals.quarantined[*verdict] > 0)
            buffer_printf(text, " (%" PRId64 " quarantined)", sheet->totals.quarantined[*verdict]);
    }
}

static void phrase_names(struct buffer *text, const char *lead, const struct string_list *names)
{
    text_add_names(text, lead, names->items, names->count, MOST_NAMES);
}

void phrase_crash(struct buffer *text, const struct result_crash *crash)
{
    buffer_printf(text, "a host %s with %s (%s)",
                  crash->out_of_memory ? "ran out of memory and died" : "died",
                  text_exit(crash->exit_code, crash->signal).text, text_host(crash->lane, crash->pid).text);
    if (crash->cause == CRASH_PINNED) {
        phrase_names(text, "; caused by ", &crash->blamed);
    } else if (crash->cause == CRASH_OPEN) {
        buffer_printf(text, "; the cause was not found");
        phrase_names(text, "; left without a result: ", &crash->names);
    } else {
        buffer_printf(text, crash->cause == CRASH_VANISHED ? "; it did not happen again"
                                                           : "; it came back, and fits no single test");
        phrase_names(text, "; suspects: ", &crash->blamed);
    }
}

void phrase_stall(struct buffer *text, const struct sheet *sheet, const struct result_stall *stall)
{
    static const char *const places[N_STALL_PLACES] = {
        [STALL_IN_TEST] = "a test was in flight",
        [STALL_IN_FIXTURE] = "a host was silent outside any test",
        [STALL_IN_DISCOVERY] = "a host was stuck in discovery",
        [STALL_IN_EXIT] = "a host would not exit",
    };
    if (stall->test != NO_ID)
        buffer_printf(text, "%s: in flight", sheet_name(sheet, stall->test));
    else
        buffer_printf(text, "%s", places[stall->place]);
    if (stall->in_flight_ms >= 0)
        buffer_printf(text, " for %s", text_duration(stall->in_flight_ms).text);
    buffer_printf(text, " (%s)", text_host(stall->lane, stall->pid).text);
}

void phrase_flight(struct buffer *text, const struct sheet *sheet, const struct result_flight *flight)
{
    int64_t until_ms = sheet->result->stopped_ms >= 0 ? sheet->result->stopped_ms : sheet->result->wall_ms;
    buffer_printf(text, "%s (%s", sheet_name(sheet, flight->test) ?: "a host with no test in flight",
                  text_host(flight->lane, flight->pid).text);
    if (flight->test != NO_ID && until_ms >= flight->since_ms)
        buffer_printf(text, ", for %s", text_duration((double)(until_ms - flight->since_ms)).text);
    buffer_printf(text, ")");
}

void phrase_verdict(struct buffer *text, const struct sheet *sheet, uint32_t test)
{
    const struct result_attempt *trouble = result_first_trouble(sheet->result, test);
    if (trouble && trouble->failure && trouble->failure->row)
        buffer_printf(text, "%s: ", trouble->failure->row);
    int length;
    const char *line = result_first_error(sheet->result, test, &length);
    if (length == 0 && sheet->verdicts[test] == VERDICT_NOT_RUN)
        line = result_first_line(sheet->result->stop_reason ?: "the run has not reached it", &length);
    if (length == 0)
        line = result_first_line("no reason was recorded", &length);
    buffer_add(text, line, (size_t)length);
    /* A line that only introduces the next says little without it. */
    if (line[length - 1] == ':') {
        line = result_first_line(line + length, &length);
        buffer_printf(text, "%s%.*s", length > 0 ? " " : "", length, line);
    }
}

/* "attempt 2: failed after 12 ms (lane 1, pid 77)". */
static void phrase_attempt(struct buffer *text, const struct sheet *sheet,
                           const struct result_attempt *attempt, unsigned number)
{
    const struct result_batch *batch = sheet_batch(sheet, attempt);
    buffer_printf(text, "attempt %u: %s", number, outcome_names[attempt->outcome] ?: "in flight");
    if (attempt->duration_ms >= 0)
        buffer_printf(text, " after %s", text_duration(attempt->duration_ms).text);
    buffer_printf(text, " (%s", text_host(batch->lane, batch->pid).text);
    if (attempt->evidence)
        buffer_printf(text, ", %s pass", pass_kind_names[sheet->result->passes.items[batch->pass].kind]);
    buffer_printf(text, attempt->superseded ? ", retried by the framework)" : ")");
}

static void add_paragraph(struct buffer *text, size_t start, const char *paragraph)
{
    size_t length = paragraph ? strlen(paragraph) : 0;
    while (length > 0 && strchr("\r\n", paragraph[length - 1]))
        length--;
    if (length == 0)
        return;
    if (text->length > start)
        buffer_add(text, "\n", 1);
    buffer_add(text, paragraph, length);
}

void phrase_failure(struct buffer *text, const struct result_attempt *attempt)
{
    size_t start = text->length;
    if (!attempt->failure)
        add_paragraph(text, start, result_attempt_error(attempt));
    for (const struct result_failure *row = attempt->failure; row; row = row->next) {
        add_paragraph(text, start, row->row);
        add_paragraph(text, start, row == attempt->failure ? result_attempt_error(attempt) : row->error);
        add_paragraph(text, start, row->stack_trace);
        if (row->rows_left_out > 0)
            buffer_printf(text, "\n[%u more failed rows are in events.ndjson]", row->rows_left_out);
    }
}

void phrase_output(struct buffer *text, const struct result_attempt *attempt)
{
    size_t start = text->length;
    for (const struct result_failure *row = attempt->failure; row; row = row->next)
        add_paragraph(text, start, row->output);
}

static void add_indented(struct buffer *text, const char *lines)
{
    while (*lines) {
        size_t length = strcspn(lines, "\n");
        buffer_add(text, "  ", 2);
        buffer_add(text, lines, length);
        buffer_add(text, "\n", 1);
        lines += length + (lines[length] == '\n');
    }
}

void phrase_attempts(struct buffer *text, const struct sheet *sheet, uint32_t test)
{
    SCOPED(buffer_drop) struct buffer part = { 0 };
    unsigned number = 0;
    RESULT_EACH_ATTEMPT (attempt, sheet->result, test) {
        number++;
        if (sheet->repeated && attempt->outcome <= OUTCOME_PASSED)
            continue;
        phrase_attempt(text, sheet, attempt, number);
        buffer_add(text, "\n", 1);
        buffer_clear(&part);
        phrase_failure(&part, attempt);
        if (attempt->failure && attempt->failure->output) {
            buffer_printf(&part, "\noutput:\n");
            phrase_output(&part, attempt);
        }
        add_indented(text, buffer_text(&part));
    }
    if (sheet->result->tests.items[test].reason)
        buffer_printf(text, "%s\n", sheet->result->tests.items[test].reason);
}

void phrase_skip(struct buffer *text, const struct sheet *sheet, uint32_t test)
{
    enum verdict verdict = sheet->verdicts[test];
    if (verdict == VERDICT_SKIPPED) {
        const struct result_attempt *attempt = sheet_main_attempt(sheet, test);
        buffer_printf(text, "%s", (attempt ? result_attempt_error(attempt) : NULL) ?: "skipped");
        return;
    }
    if (verdict == VERDICT_NOT_RUN)
        buffer_printf(text, "not run: ");
    else
        buffer_printf(text, "quarantined, and %s: ", verdict_names[verdict]);
    phrase_verdict(text, sheet, test);
}
