/* daemon/run/environment.h: the variables of a run's hosts and commands. */
#pragma once
#include "daemon/run/run.h"

struct environment {
    struct arena arena;
    VEC(char *) variables; /* ends with a null */
};

/* The client's, with the run's id and owner. */
void environment_of_run(struct environment *environment, const struct run *run);
/* Those, and the `env` setting. With NO_LANE, placeholders are filled as for lane 0, and BOBCAT_LANE is not
 * set. After a failure, it lacks only the values that could not be filled. */
int environment_of_lane(struct environment *environment, const struct run *run, int lane, struct error *err);
void environment_set(struct environment *environment, const char *name, const char *value);
void environment_drop(struct environment *environment);
