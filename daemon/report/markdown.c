/* summary.md, which is also GitHub's step summary. */
#include "daemon/report/markdown.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "daemon/report/summary.h"
#include "proto/text.h"

enum {
    MOST_BYTES = 256 * 1024, /* so that several suites fit in one step summary */
    MOST_LINES = 30,
    MOST_DETAILS = 30,
    DETAIL_MOST_BYTES = 6000,
};

static const char CUT_NOTE[] = "\nThe rest did not fit here; see the run's other reports.\n";

/* Written a block at a time, so that a cut leaves no block open. */
struct page {
    const struct sheet *sheet;
    FILE *out;
    size_t room;
    bool cut;
    struct buffer block, lines;
};

static void end_block(struct page *page)
{
    if (page->block.length + strlen(CUT_NOTE) <= page->room) {
        fwrite(buffer_text(&page->block), 1, page->block.length, page->out);
        page->room -= page->block.length;
    } else {
        page->cut = true;
    }
    buffer_clear(&page->block);
}

/* Character references are text in Markdown and in HTML alike. */
void markdown_add_text(struct buffer *block, const char *text)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    for (const char *at = safe; *at; at++) {
        bool inside_word = at > safe && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
        if (strchr("&<>\\`*[]|~#$!@\"", *at) || (*at == '_' && !inside_word))
            buffer_printf(block, "&#%d;", *at);
        else
            buffer_add(block, at, 1);
    }
}

/* The fence is longer than any run of backticks inside it. */
static void add_fenced(struct buffer *block, const char *text, size_t most)
{
    size_t length = strlen(text);
    size_t kept = text_cut(text, length, most);
    AUTO_FREE char *start = xstrndup(text, kept);
    AUTO_FREE char *safe = text_safe(start, TEXT_KEEP_LINES);
    size_t fence_length = 3;
    for (const char *at = strchr(safe, '`'); at; at = strchr(at + strspn(at, "`"), '`'))
        if (strspn(at, "`") >= fence_length)
            fence_length = strspn(at, "`") + 1;
    AUTO_FREE char *fence = memset(xcalloc(fence_length + 1, 1), '`', fence_length);
    buffer_printf(block, "%stext\n%s%s%s%s\n\n", fence, safe, text_ends(safe, "\n") ? "" : "\n",
                  kept < length ? "[cut; the rest is in report.json]\n" : "", fence);
}

static void add_details(struct page *page, const char *label, const char *name, const char *text, size_t most)
{
    buffer_printf(&page->block, "<details><summary>%s", label);
    markdown_add_text(&page->block, name);
    buffer_printf(&page->block, "</summary>\n\n");
    add_fenced(&page->block, text, most);
    buffer_printf(&page->block, "</details>\n\n");
    end_block(page);
}

static void add_cell(struct buffer *block, int64_t count, bool trouble)
{
    const char *mark = trouble && count > 0 ? "**" : "";
    buffer_printf(block, " %s%" PRId64 "%s |", mark, count, mark);
}

static void put_counts(struct page *page)
{
    static const enum verdict columns[] = { VERDICT_PASSED,        VERDICT_FLAKY,   VERDICT_FAILED,
                                            VERDICT_INDETERMINATE, VERDICT_SKIPPED, VERDICT_NOT_RUN };
    const struct sheet *sheet = page->sheet;
    bool clean = sheet->totals.verdicts[VERDICT_FLAKY] == 0 && sheet->result->findings.count == 0;
    buffer_printf(&page->block, "### %s %s ",
                  sheet->totals.exit_code != EXIT_PASSED ? "❌"
                  : clean                                ? "✅"
                                                         : "⚠️",
                  sheet->outcome);
    markdown_add_text(&page->block, sheet->title);
    buffer_printf(&page->block, "\n\n| Tests | Passed | Flaky | Failed | Indeterminate | Skipped | Not run | "
                                "Retries | Time |\n|--:|--:|--:|--:|--:|--:|--:|--:|--:|\n|");
    add_cell(&page->block, sheet->totals.excluded[EXCLUDED_NOT], false);
    for (const enum verdict *verdict = columns; verdict < columns + LENGTH(columns); verdict++)
        add_cell(&page->block, sheet->totals.verdicts[*verdict],
                 *verdict != VERDICT_PASSED && *verdict != VERDICT_SKIPPED);
    add_cell(&page->block, sheet->totals.retries_performed, true);
    buffer_printf(&page->block, " %s |\n\n", text_duration(sheet->timing.wall_ms).text);
    end_block(page);
}

static void gather_line(void *user, enum level level, const char *line)
{
    (void)level;
    struct page *page = user;
    AUTO_FREE char *safe = text_safe(line, TEXT_ONE_LINE);
    buffer_printf(&page->lines, "%s\n", safe);
}

static void put_trouble(struct page *page, struct summary *summary)
{
    summary_tests(summary);
    summary_incidents(summary);
    summary_sweep(summary);
    if (page->lines.length > 0)
        add_fenced(&page->block, page->lines.bytes, page->room / 2);
    buffer_clear(&page->lines);
    end_block(page);
}

static void put_failures(struct page *page)
{
    const struct sheet *sheet = page->sheet;
    size_t count = 0;
    for (enum verdict verdict = VERDICT_FAILED; verdict >= VERDICT_PASSED; verdict--) {
        for (uint32_t test = 0; test < sheet->test_count && count < MOST_DETAILS; test++) {
            if (sheet->verdicts[test] != verdict || !sheet_has_trouble(sheet, test))
                continue;
            AUTO_FREE char *label = xasprintf("<b>%s</b> ", verdict_names[verdict]);
            phrase_attempts(&page->lines, sheet, test);
            add_details(page, label, sheet_name(sheet, test), buffer_text(&page->lines), DETAIL_MOST_BYTES);
            buffer_clear(&page->lines);
            count++;
        }
    }
    VEC_EACH (problem, &sheet->problems)
        if (problem->detail && count++ < 2 * MOST_DETAILS)
            add_details(page, "<b>error</b> ", problem->name, problem->detail, DETAIL_MOST_BYTES);
}

static void put_gathered(struct page *page, const char *name)
{
    if (page->lines.length > 0)
        add_details(page, "", name, page->lines.bytes, page->room / 2);
    buffer_clear(&page->lines);
}

void write_markdown_within(const struct sheet *sheet, size_t most, FILE *out)
{
    struct page page = { .sheet = sheet, .out = out, .room = most < MOST_BYTES ? most : MOST_BYTES };
    SCOPED(summary_drop)
    struct summary summary = { .sheet = sheet, .line = gather_line, .user = &page, .most_lines = MOST_LINES };
    put_counts(&page);
    put_trouble(&page, &summary);
    put_failures(&page);
    summary_exclusions(&summary);
    AUTO_FREE char *excluded =
        xasprintf("Excluded tests: %" PRId64, sheet->test_count - sheet->totals.excluded[EXCLUDED_NOT]);
    put_gathered(&page, excluded);
    summary_time(&summary);
    summary_memory(&summary);
    put_gathered(&page, "Time and memory");
    if (page.cut && page.room >= strlen(CUT_NOTE))
        fputs(CUT_NOTE, out);
    buffer_drop(&page.block);
    buffer_drop(&page.lines);
}

void write_markdown(const struct sheet *sheet, FILE *out)
{
    write_markdown_within(sheet, SIZE_MAX, out);
}
