/* daemon/store/runs.h: the runs in a state folder. Each has a folder, runs/TIME-ID, so names sort by age.
 * A run is live while a process holds the lock on its status file. */
#pragma once
#include <sys/types.h>

#include "proto/error.h"

#define RUNS_FOLDER "runs"
#define JOURNAL_FILE "events.ndjson"
#define STATUS_FILE "status"
/* Ends the name of a folder that is still being made. */
#define UNREADY_SUFFIX ".new"

enum runs_wanted { RUNS_READY, RUNS_ALL };

/* Appends the paths of the runs' folders, the newest first. The strings live in `arena`. */
int runs_list(struct arena *arena, const char *state_folder, enum runs_wanted wanted, string_vec *into,
              struct error *err);
/* For a run that starts now. The caller frees it. */
char *runs_new_folder(const char *state_folder, const char *run_id);
/* Points into `folder`. */
const char *run_id_of(const char *folder);
bool runs_means_last(const char *which);
/* `which` is an id, a unique prefix, or "last", the worktree's newest. The caller frees the path. */
int runs_find_folder(const char *state_folder, const char *which, const char *worktree, char **ret,
                     struct error *err);

/* Opens a file of a run, to read. Closing the status file of a run of this process's own would end
 * its lock. */
int run_open(const char *folder, const char *file);
/* The runner's pid; 0 if it is in a pid namespace that cannot be seen from here; -1 if the run is
 * not live. */
pid_t run_holder(int status_fd);
