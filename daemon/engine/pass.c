/* A pass from beginning to end: its tests, their first tries, and their verdicts. */
#include "daemon/engine/inside.h"

#include <string.h>

struct entry *pass_find(const struct pass *pass, uint32_t test)
{
    _Static_assert(offsetof(struct entry, test) == 0, "an entry is compared as its id");
    if (test < pass->entries.count && pass->entries.items[test].test == test)
        return &pass->entries.items[test];
    return bsearch(&test, pass->entries.items, pass->entries.count, sizeof(struct entry), ids_compare);
}

static uint32_t join_group(struct engine *engine, struct pass *pass, const struct test *test)
{
    uint32_t *place = &engine->group_places[test->group];
    if (*place == NO_ID) {
        *place = (uint32_t)pass->groups.count;
        VEC_PUSH(&pass->groups, (struct group){ .first_item = NO_ID, .lane = NO_LANE });
    }
    struct group *group = &pass->groups.items[*place];
    group->failed_last |= test->failed_last;
    group->unknown |= test->expected_ms < 0;
    if (pass->spec.one_host) {
        pass->spec.idle_lanes |= test->exclusive || test->not_parallel;
    } else {
        group->exclusive |= test->exclusive;
        group->not_parallel |= test->not_parallel && engine->lane_count > 1;
    }
    return *place;
}

static void lay_out(struct engine *engine, struct pass *pass, struct id_list tests)
{
    AUTO_FREE uint32_t *ids = xcalloc(tests.count, sizeof *ids);
    memcpy(ids, tests.items, tests.count * sizeof *ids);
    qsort(ids, tests.count, sizeof *ids, ids_compare);
    pass->entries.items = xcalloc(tests.count, sizeof(struct entry));
    pass->entries.count = pass->entries.capacity = pass->unsettled = tests.count;
    for (size_t i = 0; i < tests.count; i++)
        pass->entries.items[i] =
            (struct entry){ .test = ids[i],
                            .group = join_group(engine, pass, &engine->suite->tests.items[ids[i]]),
                            .flight = NO_ID,
                            .lane = NO_LANE };
    VEC_EACH (entry, &pass->entries)
        engine->group_places[test_of(engine, entry)->group] = NO_ID;
}

/* A group runs its newest item first, so its isolated tests are left to fill the gaps at the end. */
static void queue_first_tries(struct engine *engine, struct pass *pass)
{
    SCOPED(ids_drop) id_vec together = { 0 };
    for (uint32_t i = (uint32_t)pass->entries.count; i-- > 0;)
        if (test_of(engine, &pass->entries.items[i])->isolated)
            queue_add_alone(engine, pass, (struct terms){ .purpose = PURPOSE_ISOLATED }, i, 0);
    for (uint32_t i = 0; i < pass->entries.count; i++)
        if (!test_of(engine, &pass->entries.items[i])->isolated)
            VEC_PUSH(&together, i);
    queue_add(engine, pass, (struct terms){ .purpose = PURPOSE_FIRST }, &together);
}

uint32_t engine_add_pass(struct engine *engine, const struct pass_spec *spec)
{
    struct pass *pass = xcalloc(1, sizeof *pass);
    pass->number = engine->passes_added++;
    pass->spec = *spec;
    pass->spec.tests = (struct id_list){ 0 };
    lay_out(engine, pass, spec->tests);
    queue_first_tries(engine, pass);
    TAILQ_INSERT_TAIL(&engine->passes, pass, link);
    if (!engine->unannounced)
        engine->unannounced = pass;
    return pass->number;
}

void pass_free(struct engine *engine, struct pass *pass)
{
    TAILQ_REMOVE(&engine->passes, pass, link);
    free(pass->entries.items);
    free(pass->groups.items);
    free(pass->items.items);
    free(pass->waiting.items);
    free(pass);
}

void pass_count_failure(struct engine *engine, const struct pass *pass, const struct entry *entry)
{
    if (pass->spec.kind > PASS_BASELINE || test_of(engine, entry)->quarantined ||
        engine->counted[entry->test])
        return;
    engine->counted[entry->test] = true;
    engine->failures++;
}

static struct settlement *settlement_for(struct engine *engine, struct settlement like)
{
    VEC_EACH (known, &engine->settlements)
        if (known->pass == like.pass && known->verdict == like.verdict && known->reason == like.reason)
            return known;
    VEC_PUSH(&engine->settlements, like);
    return VEC_LAST(&engine->settlements);
}

void pass_conclude(struct engine *engine, struct pass *pass, struct entry *entry, const char *reason)
{
    entry->concluded = true;
    if (entry->verdict == VERDICT_FAILED)
        pass_count_failure(engine, pass, entry);
    if (entry->suspect)
        return;
    entry->settled = true;
    pass->unsettled--;
    struct settlement like = { .pass = pass->number, .verdict = entry->verdict, .reason = reason };
    id_vec *tests = &settlement_for(engine, like)->tests;
    VEC_PUSH(tests, entry->test);
}

static void announce(struct engine *engine, const struct settlement *settlement)
{
    size_t count = settlement->tests.count;
    uint32_t *tests = arena_alloc(&engine->scratch, count, sizeof *tests);
    memcpy(tests, settlement->tests.items, count * sizeof *tests);
    struct run_event *event = engine_emit(engine, EVENT_TESTS_SETTLED);
    event->pass = settlement->pass;
    event->verdict = settlement->verdict;
    event->reason = settlement->reason;
    event->tests = (struct id_list){ tests, count };
    if (settlement->verdict >= VERDICT_FLAKY)
        event->names = engine_list_names(engine, event->tests);
}

void pass_review(struct engine *engine, struct pass *pass)
{
    VEC_EACH (settlement, &engine->settlements) {
        announce(engine, settlement);
        ids_drop(&settlement->tests);
    }
    engine->settlements.count = 0;
    if (pass->unsettled > 0 || pass->hosts > 0)
        return;
    engine_emit(engine, EVENT_PASS_FINISHED)->pass = pass->number;
    pass_free(engine, pass);
}
