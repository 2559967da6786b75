#include "daemon/report/report.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/report/sheet.h"
#include "proto/file.h"

enum {
    STEP_SUMMARY_MOST_BYTES = 1024 * 1024,
    STEP_SUMMARY_LEAST_BYTES = 2048,
    WRITE_BUFFER_BYTES = 256 * 1024
};

/* In the order of writing: a cancelled run has little time, and the first are those that programs read. */
static const struct report {
    enum format format;
    const char *file;
    void (*write)(const struct sheet *sheet, FILE *out);
} reports[] = {
    { FORMAT_JSON, "report.json", write_json },        { FORMAT_JUNIT, "junit.xml", write_junit },
    { FORMAT_MARKDOWN, "summary.md", write_markdown }, { FORMAT_TRX, "results.trx", write_trx },
    { FORMAT_HTML, "report.html", write_html },        { FORMAT_TEXT, NULL, write_text },
};
static const struct report durations = { .file = "durations.json", .write = write_durations };

void report_write(const struct result *result, enum format format, FILE *out)
{
    SCOPED(sheet_drop) struct sheet sheet = sheet_make(result);
    for (const struct report *report = reports; report < reports + LENGTH(reports); report++)
        if (report->format == format)
            report->write(&sheet, out);
}

static void add_path_part(struct buffer *path, const char *part, const char *for_slash)
{
    for (; *part; part++) {
        if (*part == '/')
            buffer_add(path, for_slash, strlen(for_slash));
        else
            buffer_add(path, (unsigned char)*part < ' ' ? "_" : part, 1);
    }
}

/* A merged journal may come from anywhere, so no name in it can lead out of `out`. */
char *report_folder(const struct result *result, const char *out)
{
    const struct run_event *header = &result->header;
    SCOPED(buffer_drop) struct buffer name = { 0 };
    const char *suite = header->suite ?: "";
    add_path_part(&name, suite[strspn(suite, ".")] ? suite : "tests", "_");
    if (header->framework) {
        buffer_add(&name, ".", 1);
        add_path_part(&name, header->framework, "_");
    }
    if (header->shard) {
        buffer_add(&name, ".", 1);
        add_path_part(&name, header->shard, "-of-");
    }
    return path_join(out, name.bytes);
}

static int write_file(const struct sheet *sheet, const struct report *report, const char *folder,
                      struct error *err)
{
    AUTO_FREE char *path = path_join(folder, report->file);
    AUTO_FREE char *room = xreallocarray(NULL, WRITE_BUFFER_BYTES, 1);
    SCOPED(draft_drop) struct draft draft = { 0 };
    if (draft_open(&draft, path, err) < 0)
        return -1;
    setvbuf(draft.out, room, _IOFBF, WRITE_BUFFER_BYTES);
    report->write(sheet, draft.out);
    return draft_commit(&draft, err);
}

/* A run that measured nothing leaves an earlier run's durations for the next. */
static bool has_durations_to_write(const struct sheet *sheet, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, durations.file);
    return sheet->timing.test_ms >= 0 || !path_exists(path);
}

int report_write_all(const struct result *result, const char *folder, struct error *err)
{
    if (folder_make(folder, 0777, err) < 0)
        return -1;
    SCOPED(sheet_drop) struct sheet sheet = sheet_make(result);
    struct error later;
    int status = 0;
    for (const struct report *report = reports; report < reports + LENGTH(reports); report++)
        if (report->file && write_file(&sheet, report, folder, status == 0 ? err : &later) < 0)
            status = -1;
    if (has_durations_to_write(&sheet, folder) &&
        write_file(&sheet, &durations, folder, status == 0 ? err : &later) < 0)
        status = -1;
    return status;
}

void report_clear(const char *folder)
{
    for (const struct report *report = reports; report < reports + LENGTH(reports); report++) {
        if (report->file) {
            AUTO_FREE char *path = path_join(folder, report->file);
            unlink(path);
        }
    }
}

int report_append_step_summary(const struct result *result, const char *path, struct error *err)
{
    FILE *out = fopen(path, "ae");
    if (!out)
        return error_set(err, errno, "open the step summary %s", path);
    struct stat status;
    size_t used = fstat(fileno(out), &status) == 0 ? (size_t)status.st_size : 0;
    bool full = used + STEP_SUMMARY_LEAST_BYTES > STEP_SUMMARY_MOST_BYTES;
    if (!full) {
        SCOPED(sheet_drop) struct sheet sheet = sheet_make(result);
        /* What is there may not end in a blank line. Most of the room is kept for the suites to come. */
        fputs(used > 0 ? "\n\n" : "", out);
        write_markdown_within(&sheet, MAX((STEP_SUMMARY_MOST_BYTES - used) / 8, STEP_SUMMARY_LEAST_BYTES / 2),
                              out);
    }
    bool failed = ferror(out);
    if (fclose(out) != 0 || failed)
        return error_set(err, errno, "write the step summary %s", path);
    return full ? error_set(err, 0, "the step summary %s is at GitHub's limit of 1 MiB", path) : 0;
}
