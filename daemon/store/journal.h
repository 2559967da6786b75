/* daemon/store/journal.h: finding a run, and folding its events again. */
#pragma once
#include "daemon/result/result.h"

#define JOURNAL_CUT_SHORT "the journal stops before the end of the run: it was killed, or the disk was full"

/* `which` is an id, a unique prefix, or "last", the worktree's newest. The caller frees the id. */
int runs_find(const char *state_folder, const char *which, const char *worktree, char **ret_id,
              struct error *err);
/* A finished, live or interrupted run. */
int runs_load(const char *state_folder, const char *run_id, struct result **ret, struct error *err);
/* Any events.ndjson. A torn last line is dropped, and a run that never finished is cut short. */
int journal_load(const char *path, struct result **ret, struct error *err);

typedef void journal_event_fn(void *user, const struct run_event *event);
/* Gives the events that journal_load folds. It stops at a damaged line. */
int journal_replay(const char *path, journal_event_fn *on_event, void *user, struct error *err);
