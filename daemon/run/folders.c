#include "daemon/run/folders.h"

#include <dirent.h>
#include <fnmatch.h>
#include <unistd.h>

#include "daemon/report/report.h"
#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/text.h"

enum { FOLDER_MODE = 0777 };

void folders_choose(struct run *run, string_vec *taken)
{
    if (!run->settings->out)
        return;
    struct arena *arena = &run->session->arena;
    AUTO_FREE char *usual = report_folder(run->stream->result, run->settings->out);
    run->out_folder = arena_strdup(arena, usual);
    for (unsigned number = 2; text_index(taken->items, taken->count, run->out_folder) >= 0; number++)
        run->out_folder = arena_printf(arena, "%s-%u", usual, number);
    VEC_PUSH(taken, run->out_folder);
}

/* `out` may be a folder of the user's, so only what a run itself would have named is removed. */
static void remove_matching(const char *top, const char *name, const char *pattern)
{
    AUTO_FREE char *folder = path_join(top, name);
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        struct error err;
        if (fnmatch(pattern, entry->d_name, FNM_EXTMATCH) == 0)
            folder_remove(path, &err);
    }
    closedir(listing);
}

static void clear_out_folder(const char *folder)
{
    report_clear(folder);
    remove_matching(folder, ".", JOURNAL_FILE);
    remove_matching(folder, "logs",
                    "@(build|?(before-kill-)host-+([0-9])|?(lane-)@(setup|teardown)?(-+([0-9]))).log");
    remove_matching(folder, "artifacts", "host-+([0-9])");
}

static int work_in(struct run *run, const char *folder, struct error *err)
{
    AUTO_FREE char *logs = path_join(folder, "logs");
    run->work_folder = folder;
    return folder_make(logs, FOLDER_MODE, err);
}

static void work_in_scratch(struct run *run)
{
    const char *temporary = getenv("TMPDIR");
    char *folder =
        arena_printf(&run->arena, "%s/bobcat-XXXXXX", temporary && *temporary ? temporary : P_tmpdir);
    struct error err;
    run->work_folder = folder;
    run->work_folder_is_scratch = mkdtemp(folder) != NULL;
    if (run->work_folder_is_scratch)
        work_in(run, folder, &err);
}

static int save_events(struct run *run, struct error *err)
{
    AUTO_FREE char *path = path_join(run->out_folder, JOURNAL_FILE);
    return stream_save(run->stream, path, err);
}

void folders_prepare(struct run *run)
{
    struct error err;
    if (run->out_folder) {
        clear_out_folder(run->out_folder);
        if (work_in(run, run->out_folder, &err) == 0) {
            /* If the runner is killed, `merge` must find an unfinished run here, and not nothing. */
            save_events(run, &err);
            return;
        }
        run_notice(run, LEVEL_WARNING, "Going on without a folder for the reports: %s", err.text);
    }
    if (!run->stream || !run->stream->record || work_in(run, record_folder(run->stream->record), &err) < 0)
        work_in_scratch(run);
}

char *folders_log(const struct run *run, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *name = xvasprintf(format, arguments);
    va_end(arguments);
    return xasprintf("%s/logs/%s.log", run->work_folder, name);
}

char *folders_artifacts(const struct run *run)
{
    char *folder = path_join(run->work_folder, "artifacts");
    struct error err;
    folder_make(folder, FOLDER_MODE, &err);
    return folder;
}

void folders_write_reports(struct run *run)
{
    struct error err;
    if (run->out_folder && report_write_all(run->stream->result, run->out_folder, &err) < 0)
        run_notice(run, LEVEL_ERROR, "The reports could not all be written: %s", err.text);
}

void folders_write_events(struct run *run)
{
    struct error err;
    /* Writing the reports has already told why there is no folder. */
    if (run->out_folder && path_is_folder(run->out_folder) && save_events(run, &err) < 0)
        session_fail(run->session, EXIT_UNKNOWN, &err);
}

/* A failure will be told of when they are written again, at the end. */
void folders_write_partial(struct run *run)
{
    if (!run->out_folder)
        return;
    struct error err;
    report_write_all(run->stream->result, run->out_folder, &err);
    save_events(run, &err);
}

void folders_drop(struct run *run)
{
    struct error err;
    if (run->work_folder_is_scratch)
        folder_remove(run->work_folder, &err);
}
