/* tests/e2e/harness_suites.h: the real suites of tests/suites/, and their own record of what ran. */
#pragma once
#include "tests/e2e/harness.h"

enum framework { XUNIT, XUNIT_V1, MSTEST, NUNIT, TUNIT, N_FRAMEWORKS };

/* In a TEST_EACH over the frameworks. */
#define FRAMEWORK ((enum framework)(_i % N_FRAMEWORKS))

/* `bobcatctl run` on a suite with these faults (see Common/Probe.cs). The record is "ran", and the report is
 * in "out"; both start afresh. */
struct job *supervise(enum framework framework, const char *faults, const char *arguments);
/* The suite by itself, recording to "plain". Its output has a line "failed NAME" or "skipped NAME"
 * for each. */
struct job *run_plainly(enum framework framework, const char *faults, const char *arguments);

/* The entry of the report's `tests` whose name has `part`. There must be just one. */
const struct json *test_like(const char *part);
/* How often "ran" has the test, which is CLASS.METHOD or CLASS.METHOD(ROW); and the pid of the first. */
int times_ran(const char *test);
long host_of(const char *test);
