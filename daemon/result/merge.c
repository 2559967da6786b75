#include "daemon/result/merge.h"

#include <sys/param.h>

#include "daemon/result/shard.h"
#include "proto/text.h"

struct merge {
    struct arena arena;
    shard_vec shards;
    shard_test_vec others; /* all that one shard did not select */
    int64_t selected_in_all;
    bool has_others;
    string_vec problems;

    merge_emit_fn *emit;
    void *user;
    int64_t started_at_ms, wall_ms;
    uint32_t test_count;
    struct map names, classes;

    size_t next;
    const struct shard *current;
    bool stop_told;
    int64_t lane, host, pass, crash; /* what the current shard's numbers count from */
    id_vec ids;
};

struct merge *merge_new(void)
{
    return xcalloc(1, sizeof(struct merge));
}

void merge_add(struct merge *merge, const struct result *shard, const char *source)
{
    VEC_PUSH(&merge->shards, shard_describe(&merge->arena, shard, source));
    if (merge->has_others || !shard->planned)
        return;
    merge->has_others = true;
    merge->selected_in_all = VEC_LAST(&merge->shards)->selected_in_all;
    for (uint32_t id = 0; id < shard->tests.count; id++)
        if (shard->suite->tests.items[id].excluded != EXCLUDED_NOT)
            VEC_PUSH(&merge->others, shard_copy_test(&merge->arena, shard, id));
}

static void emit_at(struct merge *merge, int64_t ms, struct run_event event)
{
    event.at_ms = merge->started_at_ms + ms;
    merge->emit(merge->user, &event);
}

static void start_run(struct merge *merge)
{
    struct run_event header = merge->shards.items[0].header;
    string_vec runs = { 0 };
    header.lanes = 0;
    merge->started_at_ms = INT64_MAX;
    VEC_EACH (shard, &merge->shards) {
        merge->started_at_ms = MIN(merge->started_at_ms, shard->started_at_ms);
        merge->wall_ms = MAX(merge->wall_ms, shard->wall_ms);
        header.lanes += shard->lanes;
        if (shard->header.names.count == 0)
            VEC_PUSH(&runs, shard->header.run ?: "");
        for (size_t i = 0; i < shard->header.names.count; i++)
            VEC_PUSH(&runs, shard->header.names.items[i]);
    }
    header.shard = header.folder = NULL;
    header.pid = UNMEASURED;
    header.names = (struct string_list){ runs.items, runs.count };
    emit_at(merge, 0, header);
    free(runs.items);
}

static uint32_t discover(struct merge *merge, const struct test *test, enum exclusion excluded)
{
    struct run_event event = result_discovered_event(test, merge->test_count);
    event.excluded = excluded;
    emit_at(merge, 0, event);
    return merge->test_count++;
}

/* Shards of different splits may have run one test twice, and it is still one test. */
static void discover_selected(struct merge *merge, struct shard *shard)
{
    uint32_t first = merge->test_count;
    VEC_EACH (own, &shard->selected) {
        uint32_t known = map_add(&merge->names, own->test.name, merge->test_count);
        map_add(&merge->classes, own->test.class_name, 0);
        bool again = merge->problems.count > 0 && known < first;
        own->merged_id = again ? known : discover(merge, &own->test, EXCLUDED_NOT);
    }
}

/* The tests of shards that are not here. A row's name may differ from shard to shard, so an unknown name is
 * the weaker sign, and is used only until the count is made up. */
static void discover_missing(struct merge *merge)
{
    for (int by_name = 0; by_name < 2; by_name++) {
        VEC_EACH (other, &merge->others) {
            bool unknown = by_name ? map_get(&merge->names, other->test.name) == MAP_ABSENT
                                   : map_get(&merge->classes, other->test.class_name) == MAP_ABSENT;
            if (unknown && other->test.excluded == EXCLUDED_BY_SHARD && other->merged_id == NO_ID &&
                merge->test_count < merge->selected_in_all)
                other->merged_id = discover(merge, &other->test, EXCLUDED_NOT);
        }
    }
}

static int64_t count_groups(const struct merge *merge)
{
    AUTO_FREE bool *seen = xcalloc(SUITE_MOST_TESTS, sizeof *seen);
    int64_t count = 0;
    VEC_EACH (shard, &merge->shards) {
        VEC_EACH (own, &shard->selected) {
            if (own->test.group < SUITE_MOST_TESTS && !seen[own->test.group]) {
                seen[own->test.group] = true;
                count++;
            }
        }
    }
    return count;
}

static void plan_tests(struct merge *merge)
{
    bool empty_allowed = true;
    VEC_EACH (shard, &merge->shards) {
        discover_selected(merge, shard);
        empty_allowed = empty_allowed && shard->empty_allowed;
    }
    discover_missing(merge);
    uint32_t selected = merge->test_count;
    VEC_EACH (other, &merge->others)
        if (other->test.excluded != EXCLUDED_BY_SHARD &&
            (merge->problems.count == 0 || map_get(&merge->names, other->test.name) == MAP_ABSENT))
            discover(merge, &other->test, other->test.excluded);
    emit_at(merge, 0,
            (struct run_event){ .type = EVENT_TESTS_PLANNED,
                                .count = selected,
                                .total = merge->test_count,
                                .groups = count_groups(merge),
                                .expected_ms = UNMEASURED,
                                .split = merge->shards.items[0].split,
                                .empty_allowed = empty_allowed });
}

static void notice(struct merge *merge, enum level level, const char *message)
{
    emit_at(merge, 0, (struct run_event){ .type = EVENT_NOTICE, .level = level, .message = message });
}

void merge_begin(struct merge *merge, merge_emit_fn *emit, void *user)
{
    merge->emit = emit;
    merge->user = user;
    shards_check(&merge->arena, &merge->shards, &merge->problems);
    start_run(merge);
    plan_tests(merge);
    const struct shard *first = &merge->shards.items[0];
    VEC_EACH (shard, &merge->shards)
        if (first->header.commit && shard->header.commit &&
            !text_equal(first->header.commit, shard->header.commit))
            notice(merge, LEVEL_WARNING,
                   arena_printf(&merge->arena, "%s ran at commit %.12s, and %s at %.12s", first->name,
                                first->header.commit, shard->name, shard->header.commit));
}

/* A run keeps one reason for stopping, so each is a notice as well. */
static void stop(struct merge *merge, int64_t ms, enum stop_cause cause, const char *reason)
{
    notice(merge, LEVEL_ERROR, reason);
    emit_at(merge, ms, (struct run_event){ .type = EVENT_RUN_STOPPING, .stop = cause, .reason = reason });
}

static void tell_stop(struct merge *merge, int64_t ms)
{
    const struct shard *shard = merge->current;
    if (shard->stop != STOP_NONE && !merge->stop_told)
        stop(merge, ms, shard->stop, arena_printf(&merge->arena, "%s: %s", shard->name, shard->stop_reason));
    merge->stop_told = true;
}

const char *merge_next(struct merge *merge)
{
    const struct shard *last = merge->current;
    if (last) {
        tell_stop(merge, last->wall_ms);
        merge->lane += last->lanes;
        merge->host += last->hosts;
        merge->pass += last->passes;
        merge->crash += last->crashes;
    }
    merge->stop_told = false;
    merge->current = merge->next < merge->shards.count ? &merge->shards.items[merge->next++] : NULL;
    return merge->current ? merge->current->source : NULL;
}

static int compare_ids(const void *id, const void *test)
{
    int64_t wanted = *(const int64_t *)id;
    int64_t other = ((const struct shard_test *)test)->id;
    return (wanted > other) - (wanted < other);
}

static int64_t merged_id(const struct shard *shard, int64_t id)
{
    const struct shard_test *own =
        shard->selected.count > 0
            ? bsearch(&id, shard->selected.items, shard->selected.count, sizeof *own, compare_ids)
            : NULL;
    return own ? (int64_t)own->merged_id : NO_TEST;
}

static int64_t shifted(int64_t number, int64_t by)
{
    return number < 0 || number > INT32_MAX ? UNMEASURED : number + by;
}

static void renumber(struct merge *merge, struct run_event *event)
{
    event->test = merged_id(merge->current, event->test);
    merge->ids.count = 0;
    for (size_t i = 0; i < event->tests.count; i++)
        VEC_PUSH(&merge->ids, (uint32_t)merged_id(merge->current, event->tests.items[i]));
    event->tests.items = merge->ids.items;
    event->lane = shifted(event->lane, merge->lane);
    event->host = shifted(event->host, merge->host);
    event->pass = shifted(event->pass, merge->pass);
    event->crash = shifted(event->crash, merge->crash);
}

void merge_event(struct merge *merge, const struct run_event *event)
{
    int64_t ms = MAX(event->at_ms - merge->current->started_at_ms, 0);
    switch (event->type) {
    case EVENT_UNKNOWN:
    case EVENT_RUN_STARTED:
    case EVENT_RUN_WAITING:
    case EVENT_PHASE_STARTED:
    case EVENT_TEST_DISCOVERED:
    case EVENT_TESTS_PLANNED:
    case EVENT_HEARTBEAT:
    case EVENT_SUMMARY:
    case EVENT_RUN_FINISHED:
        return;
    case EVENT_RUN_STOPPING:
        tell_stop(merge, ms);
        return;
    default:
        break;
    }
    if (event->type == EVENT_NOTICE && text_equal(event->message, merge->current->stop_reason) &&
        !event->output)
        return;
    struct run_event renumbered = *event;
    renumber(merge, &renumbered);
    emit_at(merge, ms, renumbered);
}

enum exit_code merge_end(struct merge *merge)
{
    enum exit_code worst = EXIT_PASSED;
    VEC_EACH (shard, &merge->shards)
        worst = MAX(worst, shard->exit_code);
    VEC_EACH (problem, &merge->problems)
        stop(merge, merge->wall_ms, STOP_ABORTED, *problem);
    emit_at(
        merge, merge->wall_ms,
        (struct run_event){ .type = EVENT_NOTICE,
                            .message = arena_printf(&merge->arena, "Merged %zu result%s", merge->shards.count,
                                                    text_plural((int64_t)merge->shards.count)) });
    return worst;
}

void merge_drop(struct merge **merge)
{
    struct merge *dropped = MOVE(*merge);
    if (!dropped)
        return;
    VEC_EACH (shard, &dropped->shards)
        free(shard->selected.items);
    free(dropped->shards.items);
    free(dropped->others.items);
    free(dropped->problems.items);
    free(dropped->ids.items);
    map_drop(&dropped->names);
    map_drop(&dropped->classes);
    arena_drop(&dropped->arena);
    free(dropped);
}
