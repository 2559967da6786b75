/* tests/e2e/harness_findings.h: what a sweep that was given --json found. */
#pragma once
#include "tests/e2e/harness.h"

/* Returns the finding's event. `cause` is "" for none. */
const struct json *assert_finding(const struct job *sweep, const char *test, const char *kind,
                                  const char *cause);
/* The finding's command, run by a shell, fails its test and runs `count` tests in all. */
void assert_reproduces(const struct json *finding, int count);
