/* daemon/store/durations.h: the test times that a user hands to a run. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/error.h"

/* Sets expected_ms from a JSON map of test name or uid to milliseconds, or from an earlier `out` folder,
 * where it looks at every shard of the suite of this name and framework. Returns how many tests it knew.
 * After a failure it has set nothing. */
int durations_apply(const char *path, const char *name, const char *framework, struct suite *suite,
                    struct error *err);
