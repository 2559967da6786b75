/* The text report: every failing attempt in full, then the summary. */
#include "daemon/report/summary.h"

#include "proto/text.h"

static void put_block(FILE *out, const char *text, const char *indent)
{
    if (!text || !*text)
        return;
    text_put_safe(out, text, TEXT_KEEP_LINES, indent);
    if (!text_ends(text, "\n"))
        fputc('\n', out);
}

void report_print_line(void *file, enum level level, const char *line)
{
    (void)level;
    text_put_safe(file, line, TEXT_ONE_LINE, "");
    fputc('\n', file);
}

static void put_heading(FILE *out, const char *kind, const char *name)
{
    fprintf(out, "--- %s: ", kind);
    report_print_line(out, LEVEL_INFO, name);
}

static void put_test(const struct sheet *sheet, uint32_t test, FILE *out)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    put_heading(out, verdict_names[sheet->verdicts[test]], sheet_name(sheet, test));
    phrase_attempts(&text, sheet, test);
    put_block(out, text.bytes, "  ");
    fputc('\n', out);
}

static void put_detail(FILE *out, const char *kind, const char *name, const char *first, const char *second)
{
    put_heading(out, kind, name);
    put_block(out, first, "    ");
    put_block(out, second, "    ");
    fputc('\n', out);
}

void write_text(const struct sheet *sheet, FILE *out)
{
    const struct result *result = sheet->result;
    for (uint32_t test = 0; test < sheet->test_count; test++)
        if (sheet_has_trouble(sheet, test))
            put_test(sheet, test, out);
    VEC_EACH (stray, &result->strays)
        put_detail(out, "error outside any test", stray->name, stray->failure->error,
                   stray->failure->stack_trace);
    VEC_EACH (crash, &result->crashes) {
        if (crash->again)
            continue;
        SCOPED(buffer_drop) struct buffer text = { 0 };
        phrase_crash(&text, crash);
        put_detail(out, "crash", text.bytes, crash->output, NULL);
    }
    VEC_EACH (notice, &result->notices)
        if (notice->output)
            put_detail(out, level_names[notice->level], notice->message, notice->output, NULL);

    SCOPED(summary_drop)
    struct summary summary = {
        .sheet = sheet, .line = report_print_line, .user = out, .most_lines = SIZE_MAX
    };
    summary_whole(&summary);
}
