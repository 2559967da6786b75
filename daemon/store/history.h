/* daemon/store/history.h: what earlier runs taught, kept by repository, suite and test name.
 * Any number of daemons may share it. */
#pragma once
#include "daemon/result/result.h"

struct history_key {
    const char *repository, *worktree, *suite, *framework;
    const char *built_for; /* stands in for a null framework, so an executable has its project's history */
    const char *program;   /* the executable, by which suites of one name keep their failures apart */
};

/* Each is -1 when unknown. */
struct history_figures {
    double host_ms; /* what a host costs beyond its tests */
    double drift;   /* how far estimates were off, as the standard deviation of a group's log ratio */
    double test_ms, largest_group_ms; /* of the whole suite */
    int64_t peak_bytes;               /* of one host */
};

struct history;

/* History that is missing or cannot be read is empty. */
struct history *history_load(const char *state_folder, const struct history_key *key);
struct history_figures history_figures(const struct history *history);
/* Whether the suite has ever selected a test in this worktree. */
bool history_knows_worktree(const struct history *history);
/* Before selection, for `failed`. Sets failed_last where the test's latest verdict in this worktree was
 * neither a pass nor a skip; on the new rows of a method whose failed row has gone; and, when the history is
 * damaged or the last run had a false start, on every test. */
void history_mark_failures(const struct history *history, struct suite *suite);
/* After selection, for the queue. Sets expected_ms where it is still unknown, and clears failed_last on tests
 * that were only not reached. */
void history_estimate(const struct history *history, struct suite *suite);
void history_drop(struct history **history);

/* Notes that the selected tests have yet to pass, in case the runner does not live to call history_add. */
int history_begin(const char *state_folder, const struct history_key *key, const struct suite *suite,
                  struct error *err);
/* Adds a run that has ended, whole or not, and keeps what is known of the tests it did not run. One that
 * ended before it had selected any is a false start, unless it was of `only_failed` tests. */
int history_add(const char *state_folder, const struct history_key *key, const struct result *result,
                bool only_failed, struct error *err);
