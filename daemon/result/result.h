/* daemon/result/result.h: the fold of a run's events. Every report, live, final, recovered or merged, reads
 * this. Events may come from a torn or foreign journal, so no id or lane in them is trusted. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/event.h"

struct result;

/* A live run lends its suite, which is not copied: test_discovered for an id that is already in the table
 * only makes that test known. With null, the result builds a table of its own. */
struct result *result_new(struct suite *suite);
void result_fold(struct result *result, const struct run_event *event);
/* For a journal that has no run_finished. Open tests get the verdict that their attempts allow, and the exit
 * code is 2. */
void result_cut_short(struct result *result, const char *reason);
void result_drop(struct result **result);

/* run_finished as things stand: the exit code, the counts and the wall time up to the latest event. Selecting
 * no test gives 2, unless tests_planned allowed it. */
struct run_event result_finished_event(const struct result *result);
struct run_event result_heartbeat_event(const struct result *result, int64_t now_ms);
