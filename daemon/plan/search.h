/* daemon/plan/search.h: narrows down, by halves, the classes that may have an effect on one test.
 * A class is cleared only by a probe in which it really ran first. One that did not gets another round. */
#pragma once
#include "daemon/plan/evidence.h"

struct search {
    uint32_t test;
    enum sight effect;
    id_vec candidates, deferred;
    size_t probed;  /* how many of the first candidates the probe holds */
    id_vec witness; /* the fewest classes with which a probe has shown the effect; empty before one has */
    bool serial;
};

/* The candidates are the classes that may have run before the test in `shown`, which showed the effect, and
 * did not in `cleared`, which did not and may be null. */
void search_open(struct search *search, const struct evidence *evidence, const struct trace *shown,
                 const struct trace *cleared);
/* Runs the test with these classes. */
void search_gather(const struct search *search, struct evidence *evidence, struct id_list classes);
/* Probes the first `count` candidates. */
void search_probe(struct search *search, struct evidence *evidence, size_t count);
/* Learns from that probe, which gave the test a result. */
void search_learn(struct search *search, const struct evidence *evidence);
/* The deferred classes become the candidates. */
void search_next_round(struct search *search);
void search_drop(struct search *search);

/* Whether the class has a test that does not run with this one when it is alone. */
bool search_is_outside(const struct evidence *evidence, uint32_t class, uint32_t test);
