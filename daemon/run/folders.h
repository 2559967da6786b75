/* daemon/run/folders.h: where a run's reports, logs and artifacts go: under `out` if it is set, else beside
 * the journal. */
#pragma once
#include "daemon/run/run.h"

/* After run_started. A folder that an earlier run of the command has `taken` gets a number. */
void folders_choose(struct run *run, string_vec *taken);
/* Makes the folders, and clears what an older run left under the same names. Never stops the run. */
void folders_prepare(struct run *run);
/* logs/NAME.log, and artifacts/, which is made now. The caller frees them. */
char *folders_log(const struct run *run, const char *format, ...) PRINTF(2, 3);
char *folders_artifacts(const struct run *run);
/* A failure is said loudly, and changes no verdict. Without `out` these do nothing. */
void folders_write_reports(struct run *run);
void folders_write_events(struct run *run);
/* Both, for a run that is stopping, in case it is killed before it ends. */
void folders_write_partial(struct run *run);
void folders_drop(struct run *run);
