/* report.html: page.html, with each {{slot}} filled in. The verdict, the counts and the trouble are plain
 * HTML, for viewers that forbid scripts; the scripts draw the rest from html_data.c's data. */
#include "daemon/report/html.h"

#include <inttypes.h>
#include <string.h>

#include "daemon/report/summary.h"
#include "daemon/report/xml.h"
#include "proto/clock.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared. */
#define EMBED(name, file)                                                                                    \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"daemon/report/" file "\"\n.byte 0\n.popsection");    \
    extern const char name[] __attribute__((visibility("hidden")))
/* NOLINTEND(bugprone-macro-parentheses) */

EMBED(page_html, "page.html");
EMBED(page_css, "page.css");
EMBED(page_js, "page.js");
EMBED(page_tests_js, "page_tests.js");
EMBED(page_timeline_js, "page_timeline.js");

enum { MOST_LINES = 20 };

static void put_title(const struct sheet *sheet, FILE *out)
{
    xml_text(out, sheet->title);
}

static void put_outcome(const struct sheet *sheet, FILE *out)
{
    xml_raw(out, sheet->outcome);
}

static void put_tone(const struct sheet *sheet, FILE *out)
{
    static const char *const tones[] = {
        [EXIT_PASSED] = "passed", [EXIT_FAILED] = "failed", [EXIT_UNKNOWN] = "indeterminate"
    };
    bool wary = sheet->totals.exit_code == EXIT_PASSED && sheet->result->findings.count > 0;
    xml_raw(out, wary ? "warning" : tones[sheet->totals.exit_code]);
}

static void put_fact(FILE *out, const char *name, const char *value)
{
    if (!value)
        return;
    xml_raw(out, "<div>");
    xml_element(out, "dt", name);
    xml_element(out, "dd", value);
    xml_raw(out, "</div>");
}

static void put_facts(const struct sheet *sheet, FILE *out)
{
    const struct run_event *header = &sheet->result->header;
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct short_text stamp = clock_format(sheet->result->started_at_ms);
    put_fact(out, "Started", arena_printf(&arena, "%.10s %.8s UTC", stamp.text, strchr(stamp.text, 'T') + 1));
    put_fact(out, "Took", text_duration(sheet->timing.wall_ms).text);
    put_fact(out, "Lanes", arena_printf(&arena, "%" PRId64, header->lanes));
    if (!sheet->totals.running || sheet->result->stop != STOP_NONE)
        put_fact(out, "Exit code", arena_printf(&arena, "%d", sheet->totals.exit_code));
    put_fact(out, "Branch", header->branch);
    put_fact(out, "Commit", header->commit ? arena_printf(&arena, "%.10s", header->commit) : NULL);
    put_fact(out, "Run", header->run ? arena_printf(&arena, "%.8s", header->run) : NULL);
}

static const enum verdict shown_verdicts[] = { VERDICT_PASSED,        VERDICT_FLAKY,   VERDICT_FAILED,
                                               VERDICT_INDETERMINATE, VERDICT_SKIPPED, VERDICT_NOT_RUN };

static void put_counts(const struct sheet *sheet, FILE *out)
{
    for (const enum verdict *verdict = shown_verdicts; verdict < shown_verdicts + LENGTH(shown_verdicts);
         verdict++) {
        const char *name = verdict_names[*verdict];
        int64_t count = sheet->totals.verdicts[*verdict];
        int64_t quarantined = sheet->totals.quarantined[*verdict];
        fprintf(out, "<a class=\"count %s%s\" href=\"#tests\" data-verdict=\"%s\"><b>%" PRId64 "</b> %s",
                name, count == 0 ? " none" : "", name, count, *verdict == VERDICT_NOT_RUN ? "not run" : name);
        if (quarantined > 0 && *verdict >= VERDICT_FLAKY)
            fprintf(out, " <small>%" PRId64 " quarantined</small>", quarantined);
        xml_raw(out, "</a>\n");
    }
}

static void put_shares(const struct sheet *sheet, FILE *out)
{
    for (const enum verdict *verdict = shown_verdicts; verdict < shown_verdicts + LENGTH(shown_verdicts);
         verdict++)
        if (sheet->totals.verdicts[*verdict] > 0)
            fprintf(out, "<i class=\"%s\" style=\"flex-grow:%" PRId64 "\"></i>", verdict_names[*verdict],
                    sheet->totals.verdicts[*verdict]);
}

/* A summary's line starts with its [TAG], or with spaces where it goes on from the line before. */
static void put_line(void *file, enum level level, const char *line)
{
    size_t tag_length = line[0] == '[' ? strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") : 0;
    fprintf(file, "<li class=\"%s%s\">", level_names[level], line[0] == ' ' ? " more" : "");
    if (tag_length > 0 && line[tag_length + 1] == ']') {
        fprintf(file, "<b class=\"%.*s\">%.*s</b>", (int)tag_length, line + 1, (int)tag_length, line + 1);
        line += tag_length + 2;
    }
    xml_raw((FILE *)file, "<span>");
    xml_text(file, line + strspn(line, " "));
    xml_raw((FILE *)file, "</span></li>\n");
}

static void put_trouble(const struct sheet *sheet, FILE *out)
{
    SCOPED(summary_drop)
    struct summary summary = { .sheet = sheet, .line = put_line, .user = out, .most_lines = MOST_LINES };
    summary_sweep(&summary);
    summary_tests(&summary);
    summary_incidents(&summary);
}

static void put_advice(const struct sheet *sheet, FILE *out)
{
    SCOPED(summary_drop) struct summary summary = { .sheet = sheet, .line = put_line, .user = out };
    summary_ceiling(&summary);
}

static void put_style(const struct sheet *sheet, FILE *out)
{
    (void)sheet;
    xml_raw(out, page_css);
}

static void put_scripts(const struct sheet *sheet, FILE *out)
{
    (void)sheet;
    fprintf(out, "%s\n%s\n%s", page_js, page_tests_js, page_timeline_js);
}

static const struct slot {
    const char *name;
    void (*put)(const struct sheet *sheet, FILE *out);
} slots[] = {
    { "{{title}}", put_title },     { "{{outcome}}", put_outcome }, { "{{tone}}", put_tone },
    { "{{facts}}", put_facts },     { "{{counts}}", put_counts },   { "{{shares}}", put_shares },
    { "{{trouble}}", put_trouble }, { "{{advice}}", put_advice },   { "{{style}}", put_style },
    { "{{data}}", html_put_data },  { "{{scripts}}", put_scripts },
};

void write_html(const struct sheet *sheet, FILE *out)
{
    const char *rest = page_html;
    for (const char *mark; (mark = strstr(rest, "{{"));) {
        fwrite(rest, 1, (size_t)(mark - rest), out);
        for (const struct slot *slot = slots; slot < slots + LENGTH(slots); slot++)
            if (text_starts(mark, slot->name))
                slot->put(sheet, out);
        rest = mark + strcspn(mark, "}") + 2;
    }
    xml_raw(out, rest);
}
