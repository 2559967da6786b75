#include "daemon/plan/shrink.h"

/* Enough for two classes among a few hundred. */
enum { MOST_PROBES = 32 };

static void copy(id_vec *into, const id_vec *from)
{
    into->count = 0;
    VEC_EACH (class, from)
        VEC_PUSH(into, *class);
}

void shrink_open(struct shrink *shrink, const struct search *search)
{
    copy(&shrink->classes, search->witness.count > 0 ? &search->witness : &search->candidates);
    shrink->stretch = (shrink->classes.count + 3) / 4;
    shrink->at = 0;
    shrink->probes_left = MOST_PROBES;
}

bool shrink_probe(struct shrink *shrink, const struct search *search, struct evidence *evidence)
{
    if (shrink->at >= shrink->classes.count) {
        shrink->stretch = shrink->stretch == 1 ? 0 : (shrink->stretch + 1) / 2;
        shrink->at = 0;
    }
    if (shrink->classes.count <= 2 || shrink->stretch == 0 || shrink->probes_left == 0)
        return false;
    shrink->probes_left--;
    shrink->rest.count = 0;
    for (size_t i = 0; i < shrink->classes.count; i++)
        if (i < shrink->at || i >= shrink->at + shrink->stretch)
            VEC_PUSH(&shrink->rest, shrink->classes.items[i]);
    search_gather(search, evidence, id_list_of(&shrink->rest));
    return true;
}

void shrink_learn(struct shrink *shrink, struct search *search, const struct evidence *evidence)
{
    if (shrink->rest.count == 0 || trace_sight(&evidence->probe, search->test) != search->effect) {
        shrink->at += shrink->stretch;
        return;
    }
    copy(&shrink->classes, &shrink->rest);
    copy(&search->witness, &shrink->rest);
}

void shrink_drop(struct shrink *shrink)
{
    free(shrink->classes.items);
    free(shrink->rest.items);
}
