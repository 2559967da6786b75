/* daemon/plan/shrink.h: where no one class has the effect, finds a few that have it together, by leaving out
 * ever smaller stretches of those that do. */
#pragma once
#include "daemon/plan/search.h"

struct shrink {
    id_vec classes, rest; /* `rest` is what the probe holds */
    size_t stretch, at;
    unsigned probes_left;
};

/* Starts from the search's witness or, with none, from its candidates. */
void shrink_open(struct shrink *shrink, const struct search *search);
/* Starts the next probe, or returns false. */
bool shrink_probe(struct shrink *shrink, const struct search *search, struct evidence *evidence);
/* A probe that showed the effect becomes the search's witness. */
void shrink_learn(struct shrink *shrink, struct search *search, const struct evidence *evidence);
void shrink_drop(struct shrink *shrink);
