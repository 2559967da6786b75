#include "daemon/store/runs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "daemon/store/record.h"
#include "daemon/store/status.h"
#include "proto/file.h"
#include "proto/text.h"

enum { STAMP_LENGTH = sizeof "20270104T093000.250000Z-" - 1 };

char *runs_new_folder(const char *state_folder, const char *run_id)
{
    struct timespec now;
    struct tm parts;
    char seconds[STAMP_LENGTH];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(seconds, sizeof seconds, "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &parts));
    return xasprintf("%s/" RUNS_FOLDER "/%s.%06ldZ-%s", state_folder, seconds, now.tv_nsec / 1000, run_id);
}

const char *run_id_of(const char *folder)
{
    return basename(folder) + STAMP_LENGTH;
}

static bool is_wanted(const char *name, enum runs_wanted wanted)
{
    return strlen(name) > STAMP_LENGTH && text_starts(name + STAMP_LENGTH - 2, "Z-") &&
           (wanted == RUNS_ALL || !text_ends(name, UNREADY_SUFFIX));
}

static int newest_first(const void *a, const void *b)
{
    return strcmp(*(const char *const *)b, *(const char *const *)a);
}

int runs_list(struct arena *arena, const char *state_folder, enum runs_wanted wanted, string_vec *into,
              struct error *err)
{
    AUTO_FREE char *path = path_join(state_folder, RUNS_FOLDER);
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT || errno == ENOTDIR ? 0 : error_set(err, errno, "list %s", path);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (is_wanted(entry->d_name, wanted))
            VEC_PUSH(into, arena_printf(arena, "%s/%s", path, entry->d_name));
    closedir(folder);
    if (into->count > 1)
        qsort(into->items, into->count, sizeof *into->items, newest_first);
    return 0;
}

static const char *find_last(struct arena *arena, const string_vec *folders, const char *worktree,
                             struct error *err)
{
    const char *stored = worktree ? text_clean(arena, worktree, strlen(worktree)) : NULL;
    VEC_EACH (folder, folders) {
        struct run_status status;
        errno = 0;
        bool readable = status_load(arena, *folder, &status, err) == 0;
        /* It may be the one, and an older run's verdict must not stand in for it. */
        if (!readable && errno != ENOENT)
            return NULL;
        if (readable && (!stored || text_equal(status.worktree, stored)))
            return *folder;
    }
    error_write(err, 0, "no run has been recorded in %s", worktree ?: "this state folder");
    return NULL;
}

static const char *find_prefix(const string_vec *folders, const char *prefix, struct error *err)
{
    const char *found = NULL;
    VEC_EACH (folder, folders) {
        if (!*prefix || strncasecmp(run_id_of(*folder), prefix, strlen(prefix)) != 0)
            continue;
        if (found) {
            error_write(err, 0, "'%s' fits more than one run, such as %s and %s", prefix, run_id_of(found),
                        run_id_of(*folder));
            return NULL;
        }
        found = *folder;
    }
    if (!found)
        error_write(err, 0,
                    "there is no run '%.100s'; `bobcatctl status` lists the recent ones, and at most the "
                    "latest %d are kept",
                    prefix, RECORDS_MOST_RUNS);
    return found;
}

bool runs_means_last(const char *which)
{
    return strcasecmp(which, "last") == 0;
}

int runs_find_folder(const char *state_folder, const char *which, const char *worktree, char **ret,
                     struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    string_vec folders = { 0 };
    if (runs_list(&arena, state_folder, RUNS_READY, &folders, err) < 0)
        return -1;
    const char *found = runs_means_last(which) ? find_last(&arena, &folders, worktree, err)
                                               : find_prefix(&folders, which, err);
    free(folders.items);
    if (!found)
        return -1;
    *ret = xstrdup(found);
    return 0;
}

int run_open(const char *folder, const char *file)
{
    AUTO_FREE char *path = path_join(folder, file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

pid_t run_holder(int status_fd)
{
    struct flock lock = { .l_type = F_WRLCK };
    if (fcntl(status_fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return -1;
    return lock.l_pid > 0 ? lock.l_pid : 0;
}
