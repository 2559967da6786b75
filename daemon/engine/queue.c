/* The one queue: each group of a pass has a list of items, and a free lane draws a batch from them. */
#include "daemon/engine/inside.h"

#include "proto/text.h"

static struct terms terms_for(const struct engine *engine, const struct pass *pass, const struct entry *entry,
                              struct terms terms)
{
    const struct group *group = &pass->groups.items[entry->group];
    terms.apart = test_of(engine, entry)->apart;
    terms.own |= group->exclusive;
    terms.idle |= group->exclusive || group->not_parallel || pass->spec.idle_lanes;
    if (terms.purpose == PURPOSE_FIRST && (group->exclusive || group->not_parallel))
        terms.purpose = PURPOSE_EXCLUSIVE;
    return terms;
}

static struct item *open_item(struct pass *pass, uint32_t group_index, struct terms terms)
{
    struct group *group = &pass->groups.items[group_index];
    VEC_PUSH(&pass->items, (struct item){ .terms = terms, .first = NO_ID, .next = group->first_item });
    group->first_item = (uint32_t)pass->items.count - 1;
    group->own_items += terms.own;
    if (!group->listed)
        VEC_PUSH(&pass->waiting, group_index);
    group->listed = true;
    return VEC_LAST(&pass->items);
}

/* Puts the entry at the head of an item that is no older than `oldest`, or of a new one. */
static struct item *enqueue(struct engine *engine, struct pass *pass, struct terms terms, uint32_t index,
                            size_t oldest)
{
    struct entry *entry = &pass->entries.items[index];
    struct group *group = &pass->groups.items[entry->group];
    terms = terms_for(engine, pass, entry, terms);
    uint32_t at = group->first_item;
    while (at != NO_ID && at >= oldest && pass->items.items[at].terms.apart != terms.apart)
        at = pass->items.items[at].next;
    bool fits = at != NO_ID && at >= oldest && pass->items.items[at].count != engine->suite->batch_limit;
    struct item *item = fits ? &pass->items.items[at] : open_item(pass, entry->group, terms);

    float expected_ms = (float)sizing_test_ms(engine, entry);
    entry->lane = NO_LANE;
    entry->next = item->first;
    item->first = index;
    item->count++;
    item->expected_ms += expected_ms;
    group->queued_ms += expected_ms;
    crashes_hold(terms.death, 1);
    pass->sorted = false;
    engine->changed = true;
    return item;
}

void queue_add(struct engine *engine, struct pass *pass, struct terms terms, const id_vec *entries)
{
    size_t oldest = pass->items.count;
    for (size_t i = entries->count; i-- > 0;)
        enqueue(engine, pass, terms, entries->items[i], oldest);
}

void queue_add_alone(struct engine *engine, struct pass *pass, struct terms terms, uint32_t entry,
                     int64_t earliest_ms)
{
    terms.own = true;
    enqueue(engine, pass, terms, entry, pass->items.count)->earliest_ms = earliest_ms;
}

static bool can_share(const struct terms *a, const struct terms *b)
{
    return !a->own && !b->own && a->death == b->death && a->purpose == b->purpose && a->apart == b->apart &&
           a->second_half == b->second_half;
}

/* The group's first item that may start now, with the other lanes idle or not; or NO_ID. */
static uint32_t ready_item(struct engine *engine, const struct pass *pass, const struct group *group,
                           bool idle, const struct terms *beside)
{
    for (uint32_t at = group->first_item; at != NO_ID; at = pass->items.items[at].next) {
        const struct item *item = &pass->items.items[at];
        if (item->earliest_ms > engine->now_ms)
            engine->next_item_ms = MIN(engine->next_item_ms, item->earliest_ms);
        else if (item->terms.idle == idle && (!beside || can_share(&item->terms, beside)))
            return at;
    }
    return NO_ID;
}

struct ranking {
    const struct engine *engine;
    const struct pass *pass;
};

static int compare_groups(const void *left, const void *right, void *context)
{
    const struct ranking *ranking = context;
    const struct group *groups = ranking->pass->groups.items;
    double a = sizing_group_ms(ranking->engine, &groups[*(const uint32_t *)left]);
    double b = sizing_group_ms(ranking->engine, &groups[*(const uint32_t *)right]);
    return a != b ? (a < b) - (a > b) : ids_compare(left, right);
}

/* The longest group's next item; but one that must run alone goes first if its group failed last time. */
static struct candidate find_lead(struct engine *engine, struct pass *pass, bool idle)
{
    if (!pass->sorted && pass->waiting.count > 1)
        qsort_r(pass->waiting.items, pass->waiting.count, sizeof(uint32_t), compare_groups,
                &(struct ranking){ engine, pass });
    pass->sorted = true;
    struct candidate lead = { .item = NO_ID };
    VEC_EACH (index, &pass->waiting) {
        const struct group *group = &pass->groups.items[*index];
        if (group->lane != NO_LANE || (lead.item != NO_ID && !group->failed_last))
            continue;
        uint32_t item = ready_item(engine, pass, group, idle, NULL);
        if (item == NO_ID)
            continue;
        if (group->failed_last && pass->items.items[item].terms.purpose == PURPOSE_ISOLATED)
            return (struct candidate){ *index, item };
        if (lead.item == NO_ID)
            lead = (struct candidate){ *index, item };
    }
    return lead;
}

static void add_companions(struct engine *engine, const struct pass *pass, candidate_vec *batch)
{
    struct candidate lead = batch->items[0];
    const struct terms *terms = &pass->items.items[lead.item].terms;
    VEC_EACH (index, &pass->waiting) {
        const struct group *group = &pass->groups.items[*index];
        if (*index == lead.group || group->lane != NO_LANE ||
            ready_item(engine, pass, group, terms->idle, NULL) == NO_ID)
            continue;
        VEC_PUSH(batch, (struct candidate){ *index, ready_item(engine, pass, group, terms->idle, terms) });
    }
    if (!terms->idle && !pass->spec.one_host && engine->room > 1)
        sizing_choose(engine, pass, batch);
}

static void take_item(struct engine_lane *lane, struct candidate taken)
{
    struct pass *pass = lane->batch.pass;
    struct group *group = &pass->groups.items[taken.group];
    const struct item *item = &pass->items.items[taken.item];
    uint32_t *link = &group->first_item;
    while (*link != taken.item)
        link = &pass->items.items[*link].next;
    *link = item->next;
    group->lane = (int16_t)lane->number;
    group->own_items -= item->terms.own;
    group->listed = group->first_item != NO_ID;
    group->queued_ms = group->listed ? MAX(group->queued_ms - item->expected_ms, 0) : 0;
    pass->sorted &= !group->listed;
    lane->batch.unreported_ms += item->expected_ms;
    for (uint32_t at = item->first; at != NO_ID; at = pass->entries.items[at].next) {
        struct entry *entry = &pass->entries.items[at];
        entry->lane = (int16_t)lane->number;
        entry->outcome = OUTCOME_NONE;
        entry->retry = RETRY_UNDECIDED;
        entry->was_running = false;
        VEC_PUSH(&lane->entries, at);
    }
}

static void take_items(const struct engine *engine, struct engine_lane *lane, const candidate_vec *batch)
{
    struct pass *pass = lane->batch.pass;
    size_t limit = engine->suite->batch_limit ?: SIZE_MAX;
    VEC_EACH (candidate, batch)
        if (candidate->item != NO_ID &&
            lane->entries.count + pass->items.items[candidate->item].count <= limit)
            take_item(lane, *candidate);
    if (lane->entries.count > 1)
        qsort(lane->entries.items, lane->entries.count, sizeof(uint32_t), ids_compare);
    size_t kept = 0;
    VEC_EACH (index, &pass->waiting)
        if (pass->groups.items[*index].listed)
            pass->waiting.items[kept++] = *index;
    pass->waiting.count = kept;
}

/* In the order of discovery, after the groups that failed last time. */
static struct id_list tests_to_ask_for(struct engine *engine, const struct engine_lane *lane)
{
    const struct pass *pass = lane->batch.pass;
    SCOPED(ids_drop) id_vec entries = { 0 };
    for (int failed = 1; failed >= 0; failed--)
        VEC_EACH (index, &lane->entries)
            if ((pass->groups.items[entry_at(lane, *index)->group].failed_last && !pass->spec.one_host) ==
                failed)
                VEC_PUSH(&entries, *index);
    return engine_list_tests(engine, pass, &entries);
}

static void order_host(struct engine *engine, const struct engine_lane *lane)
{
    const struct pass *pass = lane->batch.pass;
    struct run_event *event = engine_emit_at(engine, EVENT_LANE_STARTED, lane, NULL);
    event->pass = pass->number;
    event->purpose = lane->batch.terms.purpose;
    event->expected_ms = engine->estimates.any_known ? lane->batch.unreported_ms : UNMEASURED;
    event->tests = tests_to_ask_for(engine, lane);
    VEC_PUSH(&engine->step.orders, (struct order){ .type = ORDER_START_HOST,
                                                   .lane = lane->number,
                                                   .tests = event->tests,
                                                   .purpose = event->purpose,
                                                   .fresh_lane = pass->spec.fresh_lane,
                                                   .serial = pass->spec.serial,
                                                   .test = NO_ID });
}

static void start_batch(struct engine *engine, struct engine_lane *lane, struct pass *pass,
                        struct candidate lead)
{
    struct terms terms = pass->items.items[lead.item].terms;
    candidate_vec batch = { 0 };
    VEC_PUSH(&batch, lead);
    if (!terms.own)
        add_companions(engine, pass, &batch);
    lane->batch =
        (struct assignment){ .pass = pass, .terms = terms, .pid = UNMEASURED, .began_ms = engine->now_ms };
    take_items(engine, lane, &batch);
    free(batch.items);
    pass->hosts++;
    engine->busy++;
    order_host(engine, lane);
}

static void tell_of_memory(struct engine *engine)
{
    if (engine->told_of_memory)
        return;
    engine->told_of_memory = true;
    struct run_event *event = engine_emit(engine, EVENT_NOTICE);
    event->level = LEVEL_WARNING;
    event->message =
        arena_printf(&engine->scratch, "Holding back hosts: free memory has room for %u on the %u lanes",
                     engine->room, engine->lane_count);
}

/* Returns whether it has started a host. */
static bool fill_lane(struct engine *engine, struct engine_lane *lane, bool idle)
{
    struct pass *pass;
    TAILQ_FOREACH (pass, &engine->passes, link) {
        if (pass->spec.idle_lanes && !idle)
            continue;
        struct candidate lead = find_lead(engine, pass, idle);
        if (lead.item == NO_ID)
            continue;
        /* Work is dealt only to the lanes that have room, so there may never be any left waiting. */
        bool full = engine->busy >= engine->room;
        bool could_spread =
            !idle && !pass->spec.one_host && engine->busy + pass->waiting.count > engine->room;
        if (engine->room < engine->lane_count && (full || could_spread))
            tell_of_memory(engine);
        if (!full)
            start_batch(engine, lane, pass, lead);
        return !full;
    }
    return false;
}

void queue_dispatch(struct engine *engine)
{
    engine->changed = false;
    engine->next_item_ms = CLOCK_NEVER;
    EACH_LANE (lane, engine)
        if (lane->batch.pass && lane->batch.terms.idle)
            return;
    EACH_LANE (lane, engine) {
        if (lane->batch.pass || restarts_block(engine, lane) || fill_lane(engine, lane, false))
            continue;
        /* Draining the lanes for such work would waste them, so it waits until they are idle anyway. */
        if (engine->busy == 0 && !restarts_under_way(engine))
            fill_lane(engine, lane, true);
        return;
    }
}
