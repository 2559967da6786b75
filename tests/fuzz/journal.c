/* A journal, through the fold and into every report. Each must be valid text, and report.json valid JSON. */
#include "daemon/store/journal.h"
#include "daemon/report/report.h"
#include "proto/json_tree.h"
#include "tests/fuzz/harness.h"

static void check_report(const struct result *result, enum format format, struct arena *arena)
{
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *out = must_have(open_memstream(&text, &length));
    report_write(result, format, out);
    fclose(out);
    assert(text_valid_length(text, length) == length);
    const struct json *root;
    struct error err;
    if (format == FORMAT_JSON && json_parse(arena, text, length, JSON_FROM_PROGRAM, &root, &err) < 0)
        abort();
}

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    SCOPED(result_drop) struct result *result = NULL;
    struct error err;
    if (journal_load(fuzz_file(bytes, length), &result, &err) < 0)
        return;
    for (enum format format = 0; format < N_FORMATS; format++)
        check_report(result, format, arena);
}
