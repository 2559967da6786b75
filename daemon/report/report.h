/* daemon/report/report.h: a result, in each format. Reports read a result and nothing else. */
#pragma once
#include <stdio.h>

#include "daemon/result/result.h"
#include "proto/request.h"

void report_write(const struct result *result, enum format format, FILE *out);
/* report.json, on one line. */
void report_write_json_line(const struct result *result, FILE *out);

/* OUT/SUITE[.FRAMEWORK][.I-of-N]. The caller frees it. */
char *report_folder(const struct result *result, const char *out);
/* Makes the folder and writes each report, and durations.json, atomically. One failure does not stop the
 * rest. */
int report_write_all(const struct result *result, const char *folder, struct error *err);
/* Removes an earlier run's reports, but not its durations.json, which this run may be about to read. */
void report_clear(const char *folder);
/* Appends to GitHub's step summary, keeping the whole file within its limit. */
int report_append_step_summary(const struct result *result, const char *path, struct error *err);

/* The closing summary, a line at a time: what was excluded, every kind of trouble, where the time went, and
 * last the counts. LEVEL_INFO lines are those that --quiet leaves out. */
typedef void summary_line_fn(void *user, enum level level, const char *line);
void report_summary(const struct result *result, summary_line_fn *line, void *user);
/* A summary_line_fn that writes harmless text to a FILE. */
void report_print_line(void *file, enum level level, const char *line);
