#include "daemon/store/journal.h"

#include <errno.h>
#include <fcntl.h>

#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/lines.h"

enum { EVENT_MOST_BYTES = 512 * 1024 * 1024 };

struct loading {
    struct result *result;
    struct arena arena;
    size_t line_number;
    bool damaged;
};

static void loading_drop(struct loading *loading)
{
    result_drop(&loading->result);
    arena_drop(&loading->arena);
}

static int fold_line(struct loading *loading, const char *line, size_t length, struct error *err)
{
    struct run_event event;
    arena_reset(&loading->arena);
    loading->damaged = event_read(&loading->arena, line, length, &event, err) < 0;
    if (++loading->line_number == 1) {
        if (loading->damaged || event.type != EVENT_RUN_STARTED)
            return error_set(err, 0, "it does not start with a run_started event");
        if (event.format != JOURNAL_FORMAT)
            return error_set(err, 0, "it is stored in format %lld, and this version reads format %d",
                             (long long)event.format, JOURNAL_FORMAT);
    }
    if (!loading->damaged)
        result_fold(loading->result, &event);
    return 0;
}

/* Stops at a damaged line: that may have been a failure, so what follows it proves nothing. */
static int fold_lines(struct loading *loading, int fd, struct error *err)
{
    SCOPED(lines_drop) struct lines lines = { .most = EVENT_MOST_BYTES };
    for (ssize_t got; (got = lines_read(&lines, fd)) != 0;) {
        if (got < 0)
            return error_set(err, errno, "line %zu", loading->line_number + 1);
        size_t length;
        for (const char *line; (line = lines_next(&lines, &length));) {
            if (fold_line(loading, line, length, err) < 0)
                return -1;
            if (loading->damaged)
                return 0;
        }
    }
    return 0;
}

/* Leaves a run that has not finished as it is. */
static int load(const char *path, struct loading *loading, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "read %s", path);
    loading->result = result_new(NULL);
    if (fold_lines(loading, fd, err) < 0)
        return error_wrap(err, "read %s", path);
    if (loading->line_number == 0)
        return error_set(err, 0, "%s has no events yet", path);
    return 0;
}

static struct result *close_result(struct loading *loading)
{
    if (!loading->result->finished)
        result_cut_short(
            loading->result,
            loading->damaged
                ? arena_printf(&loading->arena, "line %zu of the journal is damaged", loading->line_number)
                : JOURNAL_CUT_SHORT);
    return MOVE(loading->result);
}

int journal_load(const char *path, struct result **ret, struct error *err)
{
    SCOPED(loading_drop) struct loading loading = { 0 };
    if (load(path, &loading, err) < 0)
        return -1;
    *ret = close_result(&loading);
    return 0;
}

int runs_find(const char *state_folder, const char *which, const char *worktree, char **ret_id,
              struct error *err)
{
    AUTO_FREE char *folder = NULL;
    if (runs_find_folder(state_folder, which, worktree, &folder, err) < 0)
        return -1;
    *ret_id = xstrdup(run_id_of(folder));
    return 0;
}

int runs_load(const char *state_folder, const char *run_id, struct result **ret, struct error *err)
{
    AUTO_FREE char *folder = NULL;
    if (runs_find_folder(state_folder, run_id, NULL, &folder, err) < 0)
        return -1;
    AUTO_CLOSE int status = run_open(folder, STATUS_FILE);
    bool live = run_holder(status) >= 0;
    AUTO_FREE char *path = path_join(folder, JOURNAL_FILE);
    SCOPED(loading_drop) struct loading loading = { 0 };
    if (load(path, &loading, err) < 0)
        return -1;
    *ret = live && !loading.damaged ? MOVE(loading.result) : close_result(&loading);
    return 0;
}
