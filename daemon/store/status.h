/* daemon/store/status.h: the little that is known of a run without folding its journal. It is one line of
 * JSON, which the runner overwrites in place, so the exit code finds room even on a disk that has
 * filled up. */
#pragma once
#include "daemon/result/result.h"

enum { STATUS_FORMAT = 1 };

enum run_state {
    RUN_STARTING,
    RUN_WAITING,
    RUN_RUNNING,
    RUN_STOPPING,
    RUN_FINISHED,
    RUN_INTERRUPTED,
    N_RUN_STATES
};
extern const char *const run_state_names[N_RUN_STATES];

struct lane_status {
    int64_t lane, pid, bytes; /* the last two are -1 without a host */
    const char *purpose;      /* null while it is idle */
    const char *test;         /* the longest in flight, or null */
    int64_t since_ms;
};

/* Times are since 1970. A string may be null, and a number that is not known is -1. */
struct run_status {
    enum run_state state;
    enum stop_cause stop;
    const char *run, *folder, *worktree, *suite, *framework, *shard;
    const char *phase, *reason; /* what it waits for, or why it stopped */
    const char *next;
    int64_t started_ms, updated_ms, done, total;
    int64_t exit_code, verdicts[N_VERDICTS], bytes; /* once it has ended; `bytes` is its folder's size */
    struct lane_status *lanes;
    size_t lane_count;
};

/* Of a run that has not yet said anything. */
struct run_status status_new(const char *run_id, const char *folder, const char *worktree);
/* Afterwards `status` points into `arena`, and not into the result. */
void status_update(struct run_status *status, struct arena *arena, const struct result *result);
bool status_is_live(const struct run_status *status);

void status_write(struct json_writer *writer, const struct run_status *status);
/* From the open status file. A run that has neither finished nor a runner is RUN_INTERRUPTED. */
int status_read(struct arena *arena, int fd, struct run_status *ret, struct error *err);
int status_load(struct arena *arena, const char *folder, struct run_status *ret, struct error *err);
