#include "daemon/report/ledger.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/report/ledger_lines.h"
#include "daemon/report/ledger_table.h"
#include "proto/text.h"

/* With the longest names and errors, this many rows still fit in GitHub's step summary. */
enum { MOST_MARKDOWN_ROWS = 200, MOST_NAME_BYTES = 400 };

static const char *const trouble_names[N_TROUBLES] = { "flaky", "failed", "indeterminate", "stalled" };

struct page {
    const struct ledger_lines *lines;
    bool markdown;
    FILE *out;
};

static void write_section(const struct page *page, const char *title, const struct table *table)
{
    if (table->cells.count == 0)
        return;
    fprintf(page->out, page->markdown ? "\n### %s\n\n" : "\n%s\n", title);
    (page->markdown ? table_write_markdown : table_write_text)(table, page->out);
}

static void add_suite(struct table *table, const struct book *book)
{
    table_add(table, book->framework ? "%s (%s)" : "%s", book->suite, book->framework);
}

/* Empty for none, so that trouble stands out. */
static void add_count(struct table *table, uint64_t count)
{
    table_add(table, "%.0" PRIu64, count);
}

static void add_rate(struct table *table, uint64_t count, uint64_t of)
{
    double percent = 100.0 * (double)count / (double)MAX(of, 1);
    if (count == 0)
        table_add(table, "%s", "");
    else if (percent < 0.01)
        table_add(table, "%" PRIu64 "/%" PRIu64 " (<0.01%%)", count, of);
    else
        table_add(table, "%" PRIu64 "/%" PRIu64 " (%.*f%%)", count, of, (percent < 10) + (percent < 1),
                  percent);
}

static void write_suites(const struct page *page)
{
    static const struct table_column columns[] = {
        { "Suite", false, false },   { "Retries", false, false },     { "Runs", true, false },
        { "Not clean", true, true }, { "Tests run", true, false },    { "Flaky", true, true },
        { "Failed", true, true },    { "Indeterminate", true, true }, { "Stalled", true, true },
        { "Retried", true, true },   { "Crashes", true, true },
    };
    SCOPED(table_drop) struct table table = { .columns = columns, .column_count = LENGTH(columns) };
    VEC_EACH (line, &page->lines->suites) {
        for (size_t mode = N_MODES; line->now.runs > 0 && mode-- > 0;) {
            const struct tally *tally = &line->book->tallies[mode];
            if (tally->runs == 0)
                continue;
            add_suite(&table, line->book);
            table_add(&table, mode ? "on" : "off");
            add_count(&table, tally->runs);
            add_rate(&table, tally->troubled_runs, tally->runs);
            table_add(&table, "%" PRIu64, tally->tests);
            for (size_t trouble = 0; trouble < N_TROUBLES; trouble++)
                add_count(&table, tally->troubles[trouble]);
            add_count(&table, tally->retries);
            add_count(&table, tally->crashes);
        }
    }
    write_section(page, "Suites", &table);
}

static void add_test(const struct page *page, struct table *table, const struct test_line *line)
{
    size_t length = strlen(line->name);
    size_t kept = page->markdown ? text_cut(line->name, length, MOST_NAME_BYTES) : length;
    add_suite(table, line->book);
    table_add(table, "%.*s%s", (int)kept, line->name, kept < length ? "…" : "");
    for (size_t trouble = 0; trouble < N_TROUBLES; trouble++)
        add_rate(table, line->counts[trouble], line->runs);
    table_add(table, "%s", line->error);
}

static void write_tests(const struct page *page, const char *title, bool (*belongs)(const struct test_line *))
{
    static const struct table_column columns[] = {
        { "Suite", false, false },      { "Test", false, false },        { "Flaky", true, true },
        { "Failed", true, true },       { "Indeterminate", true, true }, { "Stalled", true, true },
        { "First error", false, true },
    };
    SCOPED(table_drop) struct table table = { .columns = columns, .column_count = LENGTH(columns) };
    size_t rows = 0;
    VEC_EACH (line, &page->lines->tests)
        if (belongs(line) && (++rows <= MOST_MARKDOWN_ROWS || !page->markdown))
            add_test(page, &table, line);
    write_section(page, title, &table);
    if (page->markdown && rows > MOST_MARKDOWN_ROWS)
        fprintf(page->out, "\nAnd %zu more, which the text and JSON formats list.\n",
                rows - MOST_MARKDOWN_ROWS);
}

static bool is_new(const struct test_line *line)
{
    return line->is_new;
}

static bool had_retries(const struct test_line *line)
{
    return line->retries;
}

static bool had_no_retries(const struct test_line *line)
{
    return !line->retries;
}

static void add_retries(struct table *table, const struct tally *tally)
{
    if (tally->runs == 0)
        table_add(table, "%s", "");
    else
        table_add(table, "%" PRIu64 " in %" PRIu64 " test%s", tally->retries, tally->tests,
                  text_plural((int64_t)tally->tests));
}

static void write_changes(const struct page *page)
{
    static const struct table_column columns[] = { { "Suite", false, false },
                                                   { "Baseline", true, false },
                                                   { "Now", true, false },
                                                   { "Change", false, false } };
    SCOPED(table_drop) struct table table = { .columns = columns, .column_count = LENGTH(columns) };
    VEC_EACH (line, &page->lines->suites) {
        add_suite(&table, line->book);
        add_retries(&table, &line->before);
        add_retries(&table, &line->now);
        if (line->now.runs == 0 || line->before.runs == 0)
            table_add(&table, line->now.runs == 0 ? "no longer reports" : "new suite");
        else if (line->now.retries == line->before.retries)
            table_add(&table, "none");
        else
            table_add(&table, "%+" PRId64, (int64_t)(line->now.retries - line->before.retries));
    }
    write_section(page, "Retries against the baseline", &table);
    write_tests(page, "New flakes", is_new);
}

static void write_page(const struct page *page)
{
    uint64_t runs = 0;
    int64_t suites = 0;
    VEC_EACH (line, &page->lines->suites) {
        runs += line->now.runs;
        suites += line->now.runs > 0;
    }
    fputs(page->markdown ? "## Flake ledger\n\n" : "Flake ledger: ", page->out);
    if (runs == 0)
        fputs(page->markdown ? "No runs.\n" : "no runs.\n", page->out);
    else
        fprintf(page->out, "%" PRIu64 " run%s of %" PRId64 " suite%s%s.\n", runs, text_plural((int64_t)runs),
                suites, text_plural(suites),
                page->lines->tests.count == 0 ? ", and no test was ever less than clean" : "");
    if (page->lines->has_baseline)
        write_changes(page);
    write_suites(page);
    write_tests(page, "Tests, with retries on", had_retries);
    write_tests(page, "Tests, with retries off", had_no_retries);
}

static void open_line(struct json_writer *writer, const struct book *book, const char *test)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "suite", book->suite);
    json_put_string(writer, "framework", book->framework);
    json_put_string(writer, "test", test);
}

static void put_side(struct json_writer *writer, const char *key, const struct tally *tally)
{
    if (tally->runs == 0) {
        json_put_null(writer, key);
        return;
    }
    json_open_object(writer, key);
    json_put_int(writer, "runs", (int64_t)tally->runs);
    json_put_int(writer, "tests", (int64_t)tally->tests);
    json_put_int(writer, "retried", (int64_t)tally->retries);
    json_close_object(writer);
}

static void write_json(const struct ledger_lines *lines, FILE *out)
{
    SCOPED(json_writer_drop) struct json_writer writer = { .file = out };
    VEC_EACH (line, &lines->tests) {
        open_line(&writer, line->book, line->name);
        json_put_bool(&writer, "retries", line->retries);
        json_put_int(&writer, "runs", line->runs);
        for (size_t trouble = 0; trouble < N_TROUBLES; trouble++)
            json_put_int(&writer, trouble_names[trouble], line->counts[trouble]);
        json_put_string(&writer, "firstError", *line->error ? line->error : NULL);
        if (lines->has_baseline)
            json_put_bool(&writer, "new", line->is_new);
        json_close_object(&writer);
        json_end_line(&writer);
    }
    for (size_t at = 0; lines->has_baseline && at < lines->suites.count; at++) {
        const struct suite_line *line = &lines->suites.items[at];
        open_line(&writer, line->book, NULL);
        put_side(&writer, "baseline", &line->before);
        put_side(&writer, "now", &line->now);
        json_close_object(&writer);
        json_end_line(&writer);
    }
}

void ledger_write(const struct ledger *ledger, const struct ledger *baseline, enum format format, FILE *out)
{
    SCOPED(ledger_lines_drop) struct ledger_lines lines = ledger_lines(ledger, baseline);
    if (format == FORMAT_JSON)
        write_json(&lines, out);
    else
        write_page(&(struct page){ &lines, format == FORMAT_MARKDOWN, out });
}
