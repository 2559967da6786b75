/* daemon/run/phases.h: a run from start to finish. Each phase turns the event loop until it is done, or the
 * run is stopping. */
#pragma once
#include "daemon/run/run.h"
#include "daemon/run/score.h"

/* From run_started to teardown. `out_folders` are those that the command's earlier runs have written to. */
void phases_perform(struct run *run, string_vec *out_folders);
/* History, reports, the summary and run_finished. `next` is the command's next run, or null after its last,
 * whose summary ends with the score. */
void phases_finish(struct run *run, const char *next, struct score *score);
/* Builds, discovers and selects, and nothing else. */
void phases_survey(struct run *run);
