/* daemon/result/merge.h: the shards of one suite and framework, as the events of one run.
 * Add every shard, begin, pass each chosen shard's events through, and end. Shards appear to have started
 * together, each on lanes of its own. A missing, doubled or mismatched shard aborts the merged run. */
#pragma once
#include "daemon/result/result.h"

struct merge;

typedef void merge_emit_fn(void *user, struct run_event *event);

struct merge *merge_new(void);
/* Copies what it needs. `source` names the shard's journal, in messages and for merge_next. */
void merge_add(struct merge *merge, const struct result *shard, const char *source);

/* Emits run_started and the tests. Events lack run and seq. At least one shard has been added. */
void merge_begin(struct merge *merge, merge_emit_fn *emit, void *user);
/* The source whose events are wanted next, or null when none is left. */
const char *merge_next(struct merge *merge);
void merge_event(struct merge *merge, const struct run_event *event);
/* Emits all but run_finished, and returns the worst of the shards' own exit codes. */
enum exit_code merge_end(struct merge *merge);
void merge_drop(struct merge **merge);
