/* daemon/run/step_summary.h: a result's place on the page of a GitHub Actions job. */
#pragma once
#include "daemon/report/report.h"

/* Does nothing elsewhere. */
int step_summary_add(const struct result *result, struct error *err);
