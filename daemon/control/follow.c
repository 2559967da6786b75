#include "daemon/control/follow.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/control/runners.h"
#include "daemon/store/bell.h"
#include "daemon/store/runs.h"
#include "proto/clock.h"
#include "proto/file.h"

static int open_watched(struct daemon *daemon, const char *folder, const char *file, uint32_t changes)
{
    AUTO_FREE char *path = path_join(folder, file);
    bell_attach(daemon->bell, path, changes);
    return run_open(folder, file);
}

int follow_open(struct daemon *daemon, const char *folder, struct follow *ret, struct error *err)
{
    int journal = open_watched(daemon, folder, JOURNAL_FILE, IN_MODIFY);
    int status = journal < 0 ? -1 : open_watched(daemon, folder, STATUS_FILE, IN_CLOSE_WRITE);
    if (status < 0) {
        descriptor_drop(&journal);
        return error_set(err, errno, "read the run in %s", folder);
    }
    *ret = (struct follow){ .run_id = xstrdup(run_id_of(folder)), .journal = journal, .status = status };
    return 0;
}

/* The worktree's newest, if that has no record and is newer than the run in `folder`, which may be null. */
static const struct told_run *unrecorded_last(const struct daemon *daemon, const char *worktree,
                                              const char *folder)
{
    const struct told_run *told = TAILQ_FIRST(&daemon->told_runs);
    while (told && worktree && !text_equal(told->status.worktree, worktree))
        told = TAILQ_NEXT(told, link);
    if (!told || told->recorded)
        return NULL;
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct run_status stored;
    struct error ignored;
    bool older = folder && status_load(&arena, folder, &stored, &ignored) == 0 &&
                 stored.started_ms > told->status.started_ms;
    return older ? NULL : told;
}

int follow_find(struct daemon *daemon, const char *which, const char *worktree, struct follow *ret,
                struct error *err)
{
    AUTO_FREE char *folder = NULL;
    runs_find_folder(daemon->state_folder, which, worktree, &folder, err);
    const struct told_run *told =
        runs_means_last(which) ? unrecorded_last(daemon, worktree, folder) : told_run_find(daemon, which);
    if (!told || told->recorded)
        return folder ? follow_open(daemon, folder, ret, err) : -1;
    *ret = (struct follow){ .run_id = xstrdup(told->status.run), .journal = -1, .status = -1 };
    return 0;
}

pid_t follow_holder(const struct follow *follow, const struct daemon *daemon)
{
    if (follow->status >= 0)
        return run_holder(follow->status);
    const struct told_run *told = told_run_find(daemon, follow->run_id);
    return told && status_is_live(&told->status) ? told->pid : -1;
}

/* The offset after the last newline between `from` and `to`, or `from`. */
static off_t after_last_newline(int fd, off_t from, off_t to)
{
    char chunk[4096];
    while (to > from) {
        off_t start = MAX(from, to - (off_t)sizeof chunk);
        ssize_t got = pread(fd, chunk, (size_t)(to - start), start);
        const char *newline = got > 0 ? memrchr(chunk, '\n', (size_t)got) : NULL;
        if (newline)
            return start + (newline + 1 - chunk);
        to = start;
    }
    return from;
}

/* EVENT_UNKNOWN, with `seq` 0, if there is none that can be read. */
static struct run_event last_event(const struct follow *follow, struct arena *arena)
{
    off_t start = after_last_newline(follow->journal, 0, follow->sent - 1);
    size_t length = (size_t)MIN(follow->sent - start, LINE_MOST_BYTES);
    AUTO_FREE char *line = xcalloc(length + 1, 1);
    struct run_event event;
    struct error ignored;
    if (pread(follow->journal, line, length, start) <= 0 ||
        event_read(arena, line, length, &event, &ignored) < 0)
        return (struct run_event){ .type = EVENT_UNKNOWN };
    return event;
}

static void set_ending(struct follow *follow, int64_t exit_code, const char *next)
{
    follow->exit_code = exit_code == EXIT_PASSED || exit_code == EXIT_FAILED || exit_code == EXIT_USAGE
                            ? (enum exit_code)exit_code
                            : EXIT_UNKNOWN;
    follow->next = next ? xstrdup(next) : NULL;
}

/* The journal does not say how the run ended. Its status may, or its runner may have. */
static bool recall_ending(struct follow *follow, const struct daemon *daemon, struct arena *arena)
{
    struct run_status status;
    struct error ignored;
    if (status_read(arena, follow->status, &status, &ignored) < 0 || status.state != RUN_FINISHED) {
        const struct told_run *told = told_run_find(daemon, follow->run_id);
        status = told ? told->status : (struct run_status){ .state = RUN_INTERRUPTED };
    }
    bool finished = status.state == RUN_FINISHED;
    set_ending(follow, finished ? status.exit_code : EXIT_UNKNOWN, status.next);
    return finished;
}

static void end(struct follow *follow, const struct daemon *daemon, struct feed *feed)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct run_event last = last_event(follow, &arena);
    if (last.type == EVENT_RUN_FINISHED) {
        set_ending(follow, last.exit_code, last.next);
        return;
    }
    struct run_event gap = { .type = EVENT_GAP, .run = follow->run_id, .seq = MAX(last.seq, 0) + 1 };
    gap.at_ms = clock_now_ms();
    gap.reason =
        recall_ending(follow, daemon, &arena)
            ? arena_printf(&arena,
                           "the rest of the journal could not be written; the run ended with exit code %d",
                           follow->exit_code)
            : "the run was interrupted; `bobcatctl report` gives what is known";
    if (feed)
        feed_add_event(feed, &gap);
}

bool follow_advance(struct follow *follow, const struct daemon *daemon, struct feed *feed)
{
    /* Asked first, so that the length which follows is final if the run has ended. */
    bool live = follow_holder(follow, daemon) >= 0;
    struct stat journal;
    if (fstat(follow->journal, &journal) == 0) {
        off_t whole = after_last_newline(follow->journal, follow->sent, journal.st_size);
        if (feed)
            feed_add_file(feed, follow->journal, follow->sent, whole);
        follow->sent = whole;
    }
    if (!live)
        end(follow, daemon, feed);
    return !live;
}

void follow_drop(struct follow *follow)
{
    descriptor_drop(&follow->journal);
    descriptor_drop(&follow->status);
    free(follow->run_id);
    free(follow->next);
}
