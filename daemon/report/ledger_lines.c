#include "daemon/report/ledger_lines.h"

#include <string.h>
#include <sys/param.h>

static int compare_books(const struct book *a, const struct book *b)
{
    int order = strcmp(a->suite, b->suite);
    return order ?: strcmp(a->framework ?: "", b->framework ?: "");
}

static int compare_suites(const void *left, const void *right)
{
    return compare_books(((const struct suite_line *)left)->book, ((const struct suite_line *)right)->book);
}

/* A stall may come on top of a verdict, so the two are not added. */
static uint32_t troubled_runs(const struct test_line *line)
{
    const uint32_t *counts = line->counts;
    return MAX(counts[TROUBLE_FLAKY] + counts[TROUBLE_FAILED] + counts[TROUBLE_INDETERMINATE],
               counts[TROUBLE_STALLED]);
}

static int compare_tests(const void *left, const void *right)
{
    const struct test_line *a = left;
    const struct test_line *b = right;
    uint64_t a_rate = (uint64_t)troubled_runs(a) * MAX(b->runs, 1);
    uint64_t b_rate = (uint64_t)troubled_runs(b) * MAX(a->runs, 1);
    if (a_rate != b_rate)
        return a_rate > b_rate ? -1 : 1;
    if (a->runs != b->runs)
        return a->runs > b->runs ? -1 : 1;
    return compare_books(a->book, b->book) ?: strcmp(a->name, b->name) ?: b->retries - a->retries;
}

static struct tally tally_of(const struct book *book)
{
    struct tally sum = { 0 };
    for (size_t mode = 0; book && mode < N_MODES; mode++)
        tally_add(&sum, &book->tallies[mode]);
    return sum;
}

static bool has_flaked(const struct book *book, const char *name)
{
    const struct book_trouble *trouble = book ? book_trouble(book, name) : NULL;
    return trouble && (trouble->counts[false][TROUBLE_FLAKY] > 0 || trouble->counts[true][TROUBLE_FLAKY] > 0);
}

static void add_tests(struct ledger_lines *lines, const struct book *book, const struct book *before)
{
    VEC_EACH (trouble, &book->troubles) {
        const struct book_test *test = book_test(book, digest_key(trouble->name));
        for (size_t mode = 0; test && mode < N_MODES; mode++) {
            struct test_line line = { .book = book,
                                      .name = trouble->name,
                                      .error = trouble->error[mode],
                                      .retries = mode,
                                      .runs = test->runs[mode],
                                      .counts = trouble->counts[mode] };
            line.is_new =
                lines->has_baseline && line.counts[TROUBLE_FLAKY] > 0 && !has_flaked(before, line.name);
            if (troubled_runs(&line) > 0)
                VEC_PUSH(&lines->tests, line);
        }
    }
}

static void add_suite(struct ledger_lines *lines, const struct book *now, const struct book *before)
{
    struct suite_line line = { now ? now : before, tally_of(now), tally_of(before) };
    if (line.now.runs > 0 || line.before.runs > 0)
        VEC_PUSH(&lines->suites, line);
}

struct ledger_lines ledger_lines(const struct ledger *ledger, const struct ledger *baseline)
{
    static const struct ledger empty;
    struct ledger_lines lines = { .has_baseline = baseline };
    baseline = baseline ?: &empty;
    VEC_EACH (book, &ledger->books) {
        const struct book *before = ledger_find(baseline, book->suite, book->framework);
        add_suite(&lines, book, before);
        add_tests(&lines, book, before);
    }
    VEC_EACH (before, &baseline->books)
        if (!ledger_find(ledger, before->suite, before->framework))
            add_suite(&lines, NULL, before);
    if (lines.suites.items)
        qsort(lines.suites.items, lines.suites.count, sizeof *lines.suites.items, compare_suites);
    if (lines.tests.items)
        qsort(lines.tests.items, lines.tests.count, sizeof *lines.tests.items, compare_tests);
    return lines;
}

void ledger_lines_drop(struct ledger_lines *lines)
{
    free(lines->suites.items);
    free(lines->tests.items);
}
