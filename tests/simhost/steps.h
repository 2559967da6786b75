/* tests/simhost/steps.h: what each step of a script does, and the record of what happened. */
#pragma once
#include "tests/simhost/wire.h"

/* A test or a hook under way. It ends when its result has a state. */
struct act {
    struct result result; /* whose test is null in a hook */
    bool alone;
};

/* A condition has `holds`, an action has `perform`, and a mark has neither. */
struct verb {
    const char *name;
    void (*perform)(struct act *act, const struct step *step);
    bool (*holds)(const struct act *act, const struct step *step);
    const char *state;
    bool takes_word, takes_line;
};

const struct verb *verb_named(const char *name);
void steps_perform(struct act *act, const struct step *steps);

void record(const char *event, const char *text);
int64_t now_us(void);
