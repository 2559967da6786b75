#include "daemon/plan/search.h"

bool search_is_outside(const struct evidence *evidence, uint32_t class, uint32_t test)
{
    struct id_list tests = partition_tests(&evidence->classes, class);
    for (size_t i = 0; i < tests.count; i++)
        if (evidence->units.part_of[tests.items[i]] != evidence->units.part_of[test])
            return true;
    return false;
}

/* Among classes that run side by side, one can act before anything of it is reported: in a fixture, or in a
 * test whose start is held back with its result. Nor need it show that they ran side by side. */
static void place(struct search *search, const struct trace *shown, uint32_t class)
{
    if (trace_position(shown, class, search->test) != RAN_AFTER_OR_NOT)
        VEC_PUSH(&search->candidates, class);
    else if (trace_has_class(shown, class))
        VEC_PUSH(&search->deferred, class);
}

void search_open(struct search *search, const struct evidence *evidence, const struct trace *shown,
                 const struct trace *cleared)
{
    search->candidates.count = search->deferred.count = search->witness.count = 0;
    search->serial = false;
    for (uint32_t class = 0; class < evidence->classes.count; ++class)
        if (search_is_outside(evidence, class, search->test) &&
            !(cleared && trace_position(cleared, class, search->test) == RAN_BEFORE))
            place(search, shown, class);
}

void search_gather(const struct search *search, struct evidence *evidence, struct id_list classes)
{
    struct selection selection = { .classes = classes,
                                   .subjects = { &search->test, 1 },
                                   .serial = search->serial };
    evidence_gather(evidence, PASS_BISECT, selection, &evidence->probe);
}

void search_probe(struct search *search, struct evidence *evidence, size_t count)
{
    search->probed = count;
    search_gather(search, evidence, (struct id_list){ search->candidates.items, count });
}

static void narrow_to_probed(struct search *search, const struct trace *probe)
{
    search->witness.count = 0;
    for (size_t i = 0; i < search->probed; i++)
        VEC_PUSH(&search->witness, search->candidates.items[i]);
    search->candidates.count = search->deferred.count = 0;
    VEC_EACH (class, &search->witness)
        place(search, probe, *class);
    /* The effect showed, so one of them acted first, whatever the order of the reports. */
    if (search->candidates.count == 0)
        search_next_round(search);
}

static void remove_probed(struct search *search, const struct trace *probe)
{
    id_vec *candidates = &search->candidates;
    for (size_t i = 0; i < candidates->count; i++)
        if (i >= search->probed)
            candidates->items[i - search->probed] = candidates->items[i];
        else if (trace_position(probe, candidates->items[i], search->test) != RAN_BEFORE)
            VEC_PUSH(&search->deferred, candidates->items[i]);
    candidates->count -= search->probed;
}

void search_learn(struct search *search, const struct evidence *evidence)
{
    if (trace_sight(&evidence->probe, search->test) == search->effect)
        narrow_to_probed(search, &evidence->probe);
    else
        remove_probed(search, &evidence->probe);
}

void search_next_round(struct search *search)
{
    id_vec spent = search->candidates;
    search->candidates = search->deferred;
    search->deferred = spent;
    search->deferred.count = 0;
}

void search_drop(struct search *search)
{
    free(search->candidates.items);
    free(search->deferred.items);
    free(search->witness.items);
}
