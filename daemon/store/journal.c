#include "daemon/store/journal.h"

#include <errno.h>
#include <fcntl.h>

#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/lines.h"

enum { EVENT_MOST_BYTES = 512 * 1024 * 1024 };

struct loading {
    journal_event_fn *on_event;
    void *user;
    size_t line_number;
    bool damaged;
};

static int replay_line(struct loading *loading, struct arena *arena, const char *line, size_t length,
                       struct error *err)
{
    struct run_event event;
    arena_reset(arena);
    loading->damaged = event_read(arena, line, length, &event, err) < 0;
    if (++loading->line_number == 1) {
        if (loading->damaged || event.type != EVENT_RUN_STARTED)
            return error_set(err, 0, "it does not start with a run_started event");
        if (event.format != JOURNAL_FORMAT)
            return error_set(err, 0, "it is stored in format %lld, and this version reads format %d",
                             (long long)event.format, JOURNAL_FORMAT);
    }
    if (!loading->damaged)
        loading->on_event(loading->user, &event);
    return 0;
}

/* Stops at a damaged line: that may have been a failure, so what follows it proves nothing. */
static int replay_lines(struct loading *loading, int fd, struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(lines_drop) struct lines lines = { .most = EVENT_MOST_BYTES };
    for (ssize_t got; (got = lines_read(&lines, fd)) != 0;) {
        if (got < 0)
            return error_set(err, errno, "line %zu", loading->line_number + 1);
        size_t length;
        for (const char *line; (line = lines_next(&lines, &length));) {
            if (replay_line(loading, &arena, line, length, err) < 0)
                return -1;
            if (loading->damaged)
                return 0;
        }
    }
    return 0;
}

static int replay(const char *path, struct loading *loading, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, errno, "read %s", path);
    if (replay_lines(loading, fd, err) < 0)
        return error_wrap(err, "read %s", path);
    if (loading->line_number == 0)
        return error_set(err, 0, "%s has no events yet", path);
    return 0;
}

int journal_replay(const char *path, journal_event_fn *on_event, void *user, struct error *err)
{
    return replay(path, &(struct loading){ .on_event = on_event, .user = user }, err);
}

static void fold(void *user, const struct run_event *event)
{
    result_fold(user, event);
}

static int load(const char *path, bool live, struct result **ret, struct error *err)
{
    SCOPED(result_drop) struct result *result = result_new(NULL);
    struct loading loading = { .on_event = fold, .user = result };
    if (replay(path, &loading, err) < 0)
        return -1;
    AUTO_FREE char *damage = xasprintf("line %zu of the journal is damaged", loading.line_number);
    if (!result->finished && (loading.damaged || !live))
        result_cut_short(result, loading.damaged ? damage : JOURNAL_CUT_SHORT);
    *ret = MOVE(result);
    return 0;
}

int journal_load(const char *path, struct result **ret, struct error *err)
{
    return load(path, false, ret, err);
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
    return load(path, live, ret, err);
}
