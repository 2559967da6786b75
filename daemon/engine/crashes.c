/* Finding out what killed a host. A crash opens a hunt; each death in it has its tests run again in smaller
 * batches, until a test dies alone or the deaths stop. */
#include "daemon/engine/inside.h"

#include "proto/text.h"

/* Enough to single out a dozen tests of two hundred, when no host lives to report anything. */
enum { MOST_SPLITS = 80, MOST_FALSE_STARTS = 3 };

struct death {
    SLIST_ENTRY(death) link;
    struct hunt *hunt;
    size_t open; /* tests queued or running for it */
    bool first, came_back;
};

struct hunt {
    LIST_ENTRY(hunt) link;
    uint32_t number;
    struct pass *pass; /* null for hosts that never began */
    bool retries_on;
    SLIST_HEAD(, death) deaths;
    unsigned death_count, open_deaths;
    id_vec suspects, pinned;
    id_vec just_finished; /* a group whose clean-up may be the cause; run again only if nothing else is */
    bool unexplained;     /* some repeat of it led to no test */
};

static struct hunt *open_hunt(struct engine *engine, const struct pass *pass)
{
    struct hunt *hunt = xcalloc(1, sizeof *hunt);
    hunt->number = ++engine->hunts_opened;
    hunt->retries_on = pass->spec.retries && engine->settings->retries > 0;
    LIST_INSERT_HEAD(&engine->hunts, hunt, link);
    return hunt;
}

static void free_hunt(struct hunt *hunt)
{
    LIST_REMOVE(hunt, link);
    for (struct death *death = SLIST_FIRST(&hunt->deaths), *next; death; death = next) {
        next = SLIST_NEXT(death, link);
        free(death);
    }
    ids_drop(&hunt->suspects);
    ids_drop(&hunt->pinned);
    ids_drop(&hunt->just_finished);
    free(hunt);
}

void crashes_abandon(struct engine *engine)
{
    for (struct hunt *hunt = LIST_FIRST(&engine->hunts), *next; hunt; hunt = next) {
        next = LIST_NEXT(hunt, link);
        free_hunt(hunt);
    }
    engine->false_starts = NULL;
}

static bool tolerate(struct engine *engine, const struct hunt *hunt, enum crash_cause cause)
{
    if (cause == CRASH_VANISHED) {
        bool affordable = hunt->retries_on && engine->retries_spent < engine->settings->retry_budget;
        engine->retries_spent += affordable;
        return affordable;
    }
    bool all_quarantined = true;
    VEC_EACH (index, &hunt->pinned)
        all_quarantined &= test_of(engine, &hunt->pass->entries.items[*index])->quarantined;
    return cause == CRASH_PINNED && (hunt->retries_on || all_quarantined);
}

static void release_suspect(struct engine *engine, const struct hunt *hunt, struct entry *entry,
                            bool tolerated)
{
    const char *reason = ending_reason(entry);
    entry->suspect = false;
    if (hunt->pinned.count == 0 && entry->verdict <= VERDICT_FLAKY) {
        enum verdict doubted = verdict_after(entry->verdict, OUTCOME_CRASHED);
        if (!tolerated)
            entry->verdict = doubted;
        else if (entry->verdict >= VERDICT_PASSED)
            entry->verdict = verdict_after(doubted, OUTCOME_PASSED);
        reason = hunt->unexplained ? "it was running when its host crashed, and the crash fits no single test"
                                   : "it was running when its host crashed, and the crash did not come back";
    }
    if (entry->concluded)
        pass_conclude(engine, hunt->pass, entry, reason);
}

static void resolve(struct engine *engine, struct hunt *hunt)
{
    enum crash_cause cause = hunt->pinned.count > 0 ? CRASH_PINNED : CRASH_VANISHED;
    if (hunt->unexplained)
        cause = CRASH_UNEXPLAINED;
    bool tolerated = tolerate(engine, hunt, cause);
    const id_vec *named = hunt->pinned.count > 0 ? &hunt->pinned : &hunt->suspects;
    struct run_event *event = engine_emit(engine, EVENT_CRASH_RESOLVED);
    event->crash = hunt->number;
    event->crash_cause = cause;
    event->tolerated = tolerated;
    event->names = engine_list_names(engine, engine_list_tests(engine, hunt->pass, named));
    VEC_EACH (index, &hunt->suspects)
        release_suspect(engine, hunt, &hunt->pass->entries.items[*index], tolerated);
    VEC_EACH (index, &hunt->just_finished) {
        struct entry *entry = &hunt->pass->entries.items[*index];
        pass_conclude(engine, hunt->pass, entry, ending_reason(entry));
    }
    free_hunt(hunt);
}

void crashes_hold(struct death *death, size_t tests)
{
    if (death)
        death->open += tests;
}

void crashes_release(struct engine *engine, struct death *death, size_t tests)
{
    if (!death || (death->open -= tests) > 0)
        return;
    struct hunt *hunt = death->hunt;
    hunt->unexplained |= !death->first && !death->came_back;
    if (death->first && !death->came_back && hunt->just_finished.count > 0) {
        queue_add(engine, hunt->pass, (struct terms){ .death = death, .purpose = PURPOSE_CRASH },
                  &hunt->just_finished);
        hunt->just_finished.count = 0;
    } else if (--hunt->open_deaths == 0) {
        resolve(engine, hunt);
    }
}

static void announce(struct engine *engine, const struct engine_lane *lane, const struct hunt *hunt,
                     const struct fact *fact, const id_vec *left)
{
    struct run_event *event = engine_emit_at(engine, EVENT_CRASH, lane, NULL);
    event->crash = hunt->number;
    event->exit_code = fact->exit_code;
    event->signal = fact->signal > 0 ? fact->signal : UNMEASURED;
    event->out_of_memory = fact->out_of_memory;
    event->output = fact->ending == BATCH_NEVER_BEGAN && fact->reason ? fact->reason : fact->output;
    event->names = engine_list_names(engine, engine_list_tests(engine, lane->batch.pass, left));
}

static const char *describe(struct engine *engine, const struct fact *fact)
{
    bool spoke = fact->output && *fact->output;
    return arena_printf(&engine->scratch, "%s%s%s%s", text_exit(fact->exit_code, fact->signal).text,
                        fact->out_of_memory ? ", out of memory" : "", spoke ? ". Its last output:\n" : "",
                        spoke ? fact->output : "");
}

void crashes_false_start(struct engine *engine, const struct engine_lane *lane, const struct fact *fact)
{
    if (!engine->false_starts)
        engine->false_starts = open_hunt(engine, lane->batch.pass);
    announce(engine, lane, engine->false_starts, fact, &(id_vec){ 0 });
    if (++engine->false_starts->death_count < MOST_FALSE_STARTS)
        return;
    stop_run(engine, STOP_ABORTED,
             arena_printf(&engine->scratch,
                          "%d hosts in a row ended before they could run a test. The last: %s",
                          MOST_FALSE_STARTS, fact->reason ?: describe(engine, fact)));
}

void crashes_host_began(struct engine *engine)
{
    if (engine->false_starts)
        resolve(engine, MOVE(engine->false_starts));
}

static void pin(struct engine *engine, struct engine_lane *lane, struct hunt *hunt, const struct fact *fact)
{
    struct entry *entry = entry_at(lane, lane->entries.items[0]);
    const char *error = arena_printf(&engine->scratch, "The host crashed with %s", describe(engine, fact));
    VEC_PUSH(&hunt->pinned, lane->entries.items[0]);
    if (outcome_is_failure(entry->outcome))
        return;
    results_impose(engine, lane, entry, OUTCOME_CRASHED, error);
    retries_judge(engine, lane, entry, error, NULL);
}

static void give_up(struct engine *engine, struct engine_lane *lane, struct hunt *hunt, const id_vec *left)
{
    hunt->unexplained = true;
    VEC_EACH (index, left) {
        struct entry *entry = entry_at(lane, *index);
        entry->verdict = verdict_after(entry->verdict, OUTCOME_MISSING);
        entry->lane = NO_LANE;
        pass_conclude(engine, hunt->pass, entry,
                      "its hosts kept crashing, and the search for the cause was given up");
    }
}

static bool one_group(const struct engine_lane *lane, const id_vec *entries)
{
    VEC_EACH (index, entries)
        if (entry_at(lane, *index)->group != entry_at(lane, entries->items[0])->group)
            return false;
    return true;
}

static void queue_parts(struct engine *engine, struct pass *pass, const struct terms terms[2],
                        id_vec parts[2])
{
    for (int part = 1; part >= 0; part--) {
        queue_add(engine, pass, terms[part], &parts[part]);
        ids_drop(&parts[part]);
    }
}

/* Classes stay whole, so that a crash that needs a neighbour can come back. */
static void rerun_by_group(struct engine *engine, struct engine_lane *lane, struct terms terms,
                           const id_vec *again)
{
    struct pass *pass = lane->batch.pass;
    AUTO_FREE bool *suspected = xcalloc(pass->groups.count, sizeof *suspected);
    VEC_EACH (index, again) {
        struct entry *entry = entry_at(lane, *index);
        /* One hunt holds a verdict. A retry that opens a second has a failure behind it already. */
        if (!entry->was_running || entry->suspect)
            continue;
        entry->suspect = suspected[entry->group] = true;
        VEC_PUSH(&terms.death->hunt->suspects, *index);
    }
    id_vec parts[2] = { 0 };
    VEC_EACH (index, again) {
        id_vec *part = &parts[suspected[entry_at(lane, *index)->group]];
        VEC_PUSH(part, *index);
    }
    struct terms alone = terms;
    alone.own = true;
    queue_parts(engine, pass, (struct terms[]){ terms, alone }, parts);
}

/* Cuts between groups while there are several. */
static void rerun_in_halves(struct engine *engine, struct engine_lane *lane, struct terms terms,
                            const id_vec *rest)
{
    bool whole_groups = !one_group(lane, rest);
    uint32_t least = UINT32_MAX, most = 0;
    VEC_EACH (index, rest) {
        least = MIN(least, entry_at(lane, *index)->group);
        most = MAX(most, entry_at(lane, *index)->group);
    }
    id_vec parts[2] = { 0 };
    for (size_t i = 0; i < rest->count; i++) {
        uint32_t group = entry_at(lane, rest->items[i])->group;
        id_vec *part = &parts[whole_groups ? group > least + (most - least) / 2 : i >= rest->count / 2];
        VEC_PUSH(part, rest->items[i]);
    }
    struct terms second = terms;
    second.second_half = true;
    queue_parts(engine, lane->batch.pass, (struct terms[]){ terms, second }, parts);
}

static void rerun_smaller(struct engine *engine, struct engine_lane *lane, struct terms terms,
                          const id_vec *again)
{
    SCOPED(ids_drop) id_vec rest = { 0 };
    VEC_EACH (index, again)
        if (!entry_at(lane, *index)->was_running)
            VEC_PUSH(&rest, *index);
    rerun_in_halves(engine, lane, terms, &rest);
    VEC_EACH (index, again)
        if (entry_at(lane, *index)->was_running)
            queue_add_alone(engine, lane->batch.pass, terms, *index, 0);
}

static void rerun(struct engine *engine, struct engine_lane *lane, struct hunt *hunt, const id_vec *again,
                  bool idle)
{
    struct death *death = xcalloc(1, sizeof *death);
    *death = (struct death){ .hunt = hunt, .first = hunt->death_count++ == 0 };
    SLIST_INSERT_HEAD(&hunt->deaths, death, link);
    hunt->open_deaths++;
    struct terms terms = { .death = death, .purpose = PURPOSE_CRASH, .idle = idle };
    (death->first ? rerun_by_group : rerun_smaller)(engine, lane, terms, again);
}

/* A host that dies between two groups may have died in the first one's clean-up. The rest would then run well
 * without it, and a crash that always happens would be forgiven as a flake. */
static void hold_just_finished(struct engine_lane *lane, struct hunt *hunt)
{
    if (!hunt->retries_on || hunt->death_count > 1 || lane->batch.reported == 0 || lane->flights.count > 0)
        return;
    VEC_EACH (index, &lane->entries)
        if (entry_at(lane, *index)->group == lane->batch.last_group &&
            entry_at(lane, *index)->lane == NO_LANE)
            return;
    VEC_EACH (index, &lane->entries) {
        struct entry *entry = entry_at(lane, *index);
        if (entry->group == lane->batch.last_group && !outcome_is_failure(entry->outcome)) {
            entry->lane = NO_LANE;
            VEC_PUSH(&hunt->just_finished, *index);
        }
    }
}

/* With every result in, the crash may be in any fixture's clean-up. Splitting a class would not tell. */
static void split(struct engine *engine, struct engine_lane *lane, struct hunt *hunt, const id_vec *left,
                  bool idle)
{
    bool all_in = lane->batch.reported == lane->entries.count && lane->flights.count == 0;
    SCOPED(ids_drop) id_vec unfailed = { 0 };
    const id_vec *again = left;
    if ((all_in || left->count == 0) && (hunt->death_count == 0 || !one_group(lane, &lane->entries))) {
        VEC_EACH (index, &lane->entries)
            if (!outcome_is_failure(entry_at(lane, *index)->outcome))
                VEC_PUSH(&unfailed, *index);
        again = &unfailed;
    }
    if (again->count == 0 || hunt->death_count >= MOST_SPLITS) {
        give_up(engine, lane, hunt, left);
        return;
    }
    rerun(engine, lane, hunt, again, idle);
    hold_just_finished(lane, hunt);
}

void crashes_host_died(struct engine *engine, struct engine_lane *lane, const struct fact *fact)
{
    struct death *earlier = lane->batch.terms.death;
    struct hunt *hunt = earlier ? earlier->hunt : open_hunt(engine, lane->batch.pass);
    hunt->pass = lane->batch.pass;
    if (earlier)
        earlier->came_back = true;
    /* The kernel kills whichever host is largest, so only one that had the machine to itself is to blame. */
    bool may_be_crowded = fact->out_of_memory && engine->lane_count > 1;
    bool alone = lane->entries.count == 1 && (!may_be_crowded || lane->batch.terms.idle);
    if (!alone)
        results_cut_short(engine, lane, "the host crashed");
    SCOPED(ids_drop) id_vec left = { 0 };
    VEC_EACH (index, &lane->entries)
        if (alone || !results_stand(entry_at(lane, *index)))
            VEC_PUSH(&left, *index);
    announce(engine, lane, hunt, fact, &left);
    if (alone)
        pin(engine, lane, hunt, fact);
    else
        split(engine, lane, hunt, &left, may_be_crowded);
    /* A rule may have aborted the run, which frees the hunt. */
    if (!engine->stopped && hunt->open_deaths == 0)
        resolve(engine, hunt);
}
