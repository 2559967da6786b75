/* daemon/engine/shards.h: splitting a suite's groups between machines that cannot talk to each other.
 * Each machine computes the whole split, so nothing here rests on what may differ between them: uids, the
 * order of discovery, or the name of a data row that the durations file has never seen. */
#pragma once
#include "daemon/suite/suite.h"

/* Excludes the tests of shards other than `index`, which counts from 1; they keep their group. Call it after
 * grouping, while expected_ms holds nothing but the durations file. Returns a fingerprint of the whole split:
 * shards with equal fingerprints agree on who runs every test. */
uint64_t shards_apply(struct suite *suite, unsigned index, unsigned count);
