#include "daemon/result/shard.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/result/fold.h"
#include "proto/text.h"

enum { MOST_NAMED = 10 };

struct shard_test shard_copy_test(struct arena *arena, const struct result *result, uint32_t id)
{
    struct test test = result->suite->tests.items[id];
    const char **strings[] = { &test.uid, &test.name, &test.class_name, &test.file };
    for (size_t i = 0; i < LENGTH(strings); i++)
        *strings[i] = arena_strdup(arena, *strings[i]);
    return (struct shard_test){ test, id, NO_ID };
}

static void read_position(struct shard *shard)
{
    char *end;
    unsigned long index = strtoul(shard->header.shard ?: "", &end, 10);
    unsigned long count = *end == '/' ? strtoul(end + 1, NULL, 10) : 0;
    bool valid = index >= 1 && index <= count && count <= UINT32_MAX;
    shard->index = valid ? (unsigned)index : 1;
    shard->count = valid ? (unsigned)count : 1;
}

struct shard shard_describe(struct arena *arena, const struct result *result, const char *source)
{
    struct result_totals totals = result_totals(result);
    struct shard shard = {
        .source = arena_strdup(arena, source),
        .header = fold_copy_header(arena, &result->header),
        .split = arena_strdup(arena, result->split),
        .planned = result->planned,
        .empty_allowed = result->empty_allowed,
        .started_at_ms = result->started_at_ms,
        .wall_ms = result->wall_ms,
        .lanes = MAX(result->header.lanes, (int64_t)result->lanes.count),
        .hosts = (int64_t)result->hosts.count,
        .passes = (int64_t)result->passes.count,
        .stop = result->stop,
        .stop_reason = arena_strdup(arena, result->stop_reason),
        .exit_code = totals.exit_code,
        .selected_in_all = totals.excluded[EXCLUDED_NOT] + totals.excluded[EXCLUDED_BY_SHARD],
    };
    read_position(&shard);
    shard.name = shard.header.shard ? arena_printf(arena, "shard %s", shard.header.shard) : "the whole suite";
    VEC_EACH (crash, &result->crashes)
        shard.crashes = MAX(shard.crashes, MIN(crash->number, INT32_MAX) + 1);
    for (uint32_t id = 0; id < result->tests.count; id++)
        if (result->suite->tests.items[id].excluded == EXCLUDED_NOT)
            VEC_PUSH(&shard.selected, shard_copy_test(arena, result, id));
    return shard;
}

/* The finest split first, and of one shard the newest. */
static int compare_shards(const void *left, const void *right)
{
    const struct shard *a = left;
    const struct shard *b = right;
    if (a->count != b->count)
        return a->count > b->count ? -1 : 1;
    if (a->index != b->index)
        return a->index < b->index ? -1 : 1;
    if (a->started_at_ms != b->started_at_ms)
        return a->started_at_ms > b->started_at_ms ? -1 : 1;
    return strcmp(a->source, b->source);
}

static void drop_doubles(struct arena *arena, shard_vec *shards, string_vec *problems)
{
    size_t kept = 0;
    VEC_EACH (shard, shards) {
        const struct shard *last = kept > 0 ? &shards->items[kept - 1] : NULL;
        if (last && last->count == shard->count && last->index == shard->index) {
            VEC_PUSH(problems, arena_printf(arena, "%s is there twice: %s and %s", shard->name, last->source,
                                            shard->source));
            free(shard->selected.items);
        } else {
            shards->items[kept++] = *shard;
        }
    }
    shards->count = kept;
}

static void find_missing(struct arena *arena, const shard_vec *shards, string_vec *problems)
{
    unsigned count = shards->items[0].count;
    size_t present = 0;
    while (present < shards->count && shards->items[present].count == count)
        present++;
    size_t missing = count - present;
    if (missing == 0)
        return;
    SCOPED(buffer_drop) struct buffer names = { 0 };
    size_t named = 0;
    for (size_t index = 1, at = 0; index <= count && named < MOST_NAMED; index++) {
        if (at < present && shards->items[at].index == index)
            at++;
        else
            buffer_printf(&names, "%s%zu/%u", named++ > 0 ? ", " : "", index, count);
    }
    if (missing > named)
        buffer_printf(&names, " and %zu more", missing - named);
    VEC_PUSH(problems, arena_printf(arena, missing == 1 ? "shard %s is missing" : "shards %s are missing",
                                    names.bytes));
}

static void compare_splits(struct arena *arena, const shard_vec *shards, string_vec *problems)
{
    const struct shard *first = NULL;
    VEC_EACH (shard, shards) {
        if (shard->count != shards->items[0].count)
            VEC_PUSH(problems, arena_printf(arena, "%s and %s are not of the same split: %s and %s",
                                            shards->items[0].name, shard->name, shards->items[0].source,
                                            shard->source));
        else if (!shard->planned)
            VEC_PUSH(problems, arena_printf(arena, "%s ended before it had listed its tests", shard->name));
        else if (!first)
            first = shard;
        else if (!text_equal(first->split, shard->split) || first->selected_in_all != shard->selected_in_all)
            VEC_PUSH(problems, arena_printf(arena,
                                            "%s and %s are not of the same split: every shard needs the same "
                                            "build, filters and durations",
                                            first->name, shard->name));
    }
}

void shards_check(struct arena *arena, shard_vec *shards, string_vec *problems)
{
    qsort(shards->items, shards->count, sizeof *shards->items, compare_shards);
    drop_doubles(arena, shards, problems);
    find_missing(arena, shards, problems);
    compare_splits(arena, shards, problems);

    int64_t selected = 0;
    VEC_EACH (shard, shards)
        selected += (int64_t)shard->selected.count;
    if (problems->count == 0 && selected != shards->items[0].selected_in_all)
        VEC_PUSH(problems,
                 arena_printf(arena, "the shards hold %" PRId64 " tests, but %" PRId64 " were selected",
                              selected, shards->items[0].selected_in_all));
}
