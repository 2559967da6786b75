/* daemon/engine/shards.h: splitting a suite's groups between machines that cannot talk to each other. */
#pragma once
#include "daemon/suite/suite.h"

/* Excludes the tests of other shards, which keep their group. Only names, groups and expected_ms decide, so
 * call it while expected_ms holds nothing but the durations file. Returns a fingerprint of the whole split.
 */
uint64_t shards_apply(struct suite *suite, unsigned index, unsigned count);
