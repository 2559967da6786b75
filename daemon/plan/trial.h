/* daemon/plan/trial.h: repeated probes that hold a claim to account: these tests show an effect in this
 * company, and never without it. Chance passes one probe easily, and all of them seldom. */
#pragma once
#include "daemon/plan/evidence.h"

enum trial_end {
    TRIAL_RUNNING,
    TRIAL_HELD,
    TRIAL_NO_EFFECT,    /* the company ran first, and the effect did not come */
    TRIAL_OUT_OF_ORDER, /* the framework would not run the company first */
    TRIAL_NO_CONTROL,   /* the effect came without the company */
    TRIAL_BLIND,        /* crashes or stalls hid the results */
};

struct trial {
    /* A subject that disagrees leaves the list; if it is the lead, the trial ends. The lead may be NO_ID. */
    id_vec *subjects;
    uint32_t lead;
    enum sight effect;
    struct selection company; /* without subjects */
    unsigned with, without;   /* how many more probes must agree */
    unsigned spare;           /* how many more may prove nothing */

    unsigned shown, missed;
    bool probing;
};

/* Judges the probe that has just ended, if any, and starts the next. */
enum trial_end trial_step(struct trial *trial, struct evidence *evidence);
