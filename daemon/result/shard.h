/* daemon/result/shard.h: what a merge keeps of each shard, and whether the shards make a whole. */
#pragma once
#include "daemon/result/result.h"

struct shard_test {
    struct test test;
    uint32_t id, merged_id;
};
typedef VEC(struct shard_test) shard_test_vec;

struct shard {
    const char *source, *name; /* "shard 2/3" */
    struct run_event header;
    unsigned index, count; /* a run of the whole suite is 1 of 1 */
    const char *split;
    bool planned, empty_allowed;
    int64_t started_at_ms, wall_ms;
    int64_t lanes, hosts, passes, crashes; /* more than any such number in its events */
    enum stop_cause stop;
    const char *stop_reason;
    enum exit_code exit_code;

    shard_test_vec selected; /* by id */
    int64_t selected_in_all; /* the shards of its split, together */
};
typedef VEC(struct shard) shard_vec;

/* Strings go into `arena`. The caller frees selected.items. */
struct shard shard_describe(struct arena *arena, const struct result *result, const char *source);
struct shard_test shard_copy_test(struct arena *arena, const struct result *result, uint32_t id);

/* Sorts the shards, keeps only the newest of any that is there twice, and appends a sentence for each reason
 * that they are not the whole of one split. */
void shards_check(struct arena *arena, shard_vec *shards, string_vec *problems);
