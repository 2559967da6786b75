/* daemon/store/record.h: a run's own folder in the state folder, as its runner writes it. */
#pragma once
#include "daemon/result/result.h"

enum { RECORDS_MOST_RUNS = 100, RECORDS_MOST_BYTES = 1024 * 1024 * 1024, RECORDS_ALWAYS_KEPT = 3 };

struct record;

/* Makes the folder and its empty journal. From now until record_drop, or this process's death, the run is
 * live: `watch`, `status` and `cancel` can find it. `cancel` sends this process SIGUSR1. */
int record_create(const char *state_folder, const char *run_id, const char *worktree, struct record **ret,
                  struct error *err);
const char *record_folder(const struct record *record);
/* Whole lines. After one failure every later call fails, and the journal still ends on a whole line. */
int record_append(struct record *record, const char *bytes, size_t length, struct error *err);
/* Open for reading, and owned by the record. */
int record_journal_fd(const struct record *record);
/* Leaves what `status` shows. Its cost depends on the lanes, not on the tests. */
void record_publish(struct record *record, const struct result *result);
void record_drop(struct record **record);

/* Removes the runs that ended longest ago, down to the limits. The latest few stay whatever their size. */
void records_prune(const char *state_folder);
void records_prune_to(const char *state_folder, size_t most_runs, int64_t most_bytes);
