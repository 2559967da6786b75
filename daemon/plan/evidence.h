/* daemon/plan/evidence.h: what a sweep has seen, how it sees more, and how it says what it found.
 * A unit is what runs alone: a group, or a test. A probe is a pass with the other lanes idle, one at
 * a time. */
#pragma once
#include "daemon/plan/strategy.h"
#include "daemon/plan/trace.h"

enum standing {
    STANDING_CLEAN,
    STANDING_SUSPECT,
    STANDING_FOUND,
    STANDING_LOST, /* it crashed or stalled, and is left out of every probe */
};

struct evidence_lane {
    struct trace *trace;
    bool resumed;
};

struct evidence {
    struct planner *planner;
    const struct suite *suite;
    struct partition classes, units;
    uint8_t *standings;  /* by test */
    uint8_t *class_cuts; /* by class: bit N says that exclusion N took tests from it */

    struct trace baseline;
    struct trace alone;    /* each unit's solo pass, or its confirmation; its order means nothing */
    struct trace together; /* the baseline again, as a probe */
    struct trace probe;    /* the latest of a bisection */

    unsigned open_passes;
    uint32_t watched_pass;
    struct trace *watched; /* of that pass; every other is a solo pass */
    struct evidence_lane lanes[MOST_LANES];
};

/* Some classes, and the units of some tests; or everything. */
struct selection {
    struct id_list classes, subjects;
    bool everything;
    bool serial; /* with the framework's own parallelism off */
};

void evidence_open(struct evidence *evidence, struct planner *planner);
void evidence_observe(struct evidence *evidence, const struct run_event *event);
/* Runs the selection in one host, on a lane that has just been set up, into `trace`. It must hold a test that
 * is not lost. */
void evidence_gather(struct evidence *evidence, enum pass_kind kind, struct selection selection,
                     struct trace *trace);
/* In order, each once, and without those that are lost. The caller frees them. */
id_vec evidence_tests(const struct evidence *evidence, struct selection selection);
const char *evidence_class_name(const struct evidence *evidence, uint32_t class);

struct finding {
    enum finding_kind kind;
    uint32_t cause; /* a class, or NO_ID */
    const char *reason, *command;
};

/* The strings must last until the end of the step. */
void evidence_report(struct evidence *evidence, uint32_t test, const struct finding *finding);
void evidence_drop(struct evidence *evidence);
