/* daemon/store/history.h: what earlier runs taught, kept by repository, suite and test name. */
#pragma once
#include "daemon/result/result.h"

struct history_key {
    const char *repository, *worktree, *suite, *framework;
};

/* Each is -1 when unknown. */
struct history_figures {
    double host_ms; /* what a host costs beyond its tests */
    double drift;   /* how far estimates were off, as the standard deviation of a class's log ratio */
    double test_ms, largest_group_ms; /* of the whole suite */
    int64_t peak_bytes;               /* of one host */
};

struct history;

/* History that is missing or cannot be read is empty. */
struct history *history_load(const char *state_folder, const struct history_key *key);
struct history_figures history_figures(const struct history *history);
/* Sets failed_last: the test's latest verdict in this worktree was neither a pass nor a skip. */
void history_mark_failures(const struct history *history, struct suite *suite);
/* Sets expected_ms where it is still unknown. */
void history_estimate(const struct history *history, struct suite *suite);
void history_drop(struct history **history);

/* Adds a run that has ended, whole or not, and keeps what is known of the tests it did not run. */
int history_add(const char *state_folder, const struct result *result, struct error *err);

/* Sets expected_ms from a JSON map of test name or uid to milliseconds, or from an earlier `out` folder,
 * where it looks at every shard of this suite and framework. Returns how many tests it knew. */
int durations_apply(const char *path, const struct history_key *key, struct suite *suite, struct error *err);
