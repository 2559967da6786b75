/* daemon/plan/bisect.h: from a suspect whose result changes with its company, to the class that changes it.
 * It ends with a finding for that suspect, and for every other that the same class explains. */
#pragma once
#include "daemon/plan/shrink.h"
#include "daemon/plan/trial.h"

enum bisect_stage {
    BISECT_IDLE,
    BISECT_STEADY, /* is its result alone always the same? */
    BISECT_SERIAL, /* does the effect show with the framework's parallelism off? */
    BISECT_HALVE,
    BISECT_PAIR,    /* is the last candidate enough? */
    BISECT_OTHERS,  /* which other suspects does that cause explain? */
    BISECT_SHRINK,  /* with no cause, how few classes have the effect together? */
    BISECT_WITNESS, /* is that effect real? */
};

/* Idle when zeroed. */
struct bisect {
    struct evidence *evidence;
    enum bisect_stage stage;
    bool confirmed; /* the suite showed the effect with the other lanes idle */
    bool out_of_order;
    unsigned rounds_left, blind_probes;
    id_vec subjects;
    struct search search;
    struct shrink shrink;
    struct trial trial;
};

/* For a suspect whose confirmed result alone differs from one with the suite. May end at once. */
void bisect_begin(struct bisect *bisect, struct evidence *evidence, uint32_t test);
/* When its probe has ended: starts the next, or becomes idle. */
void bisect_advance(struct bisect *bisect);
void bisect_drop(struct bisect *bisect);
