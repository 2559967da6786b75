/* daemon/run/targets.h: from a request's targets to the runs that they mean, one at a time. */
#pragma once
#include "daemon/run/run.h"
#include "proto/config.h"

struct targets {
    struct session *session;
    struct config *config;
    const struct target *all;
    size_t count, resolved;
    VEC(struct run_spec) runs; /* of the targets resolved so far */
    size_t taken;
    bool selected_any; /* for the caller to keep up */
};

/* Any error is a usage error. */
int targets_open(struct targets *targets, struct session *session, struct error *err);
bool targets_remain(const struct targets *targets);
/* May restore a project. A target that cannot be resolved gives a run whose executable has a `problem`. */
struct run_spec targets_next(struct targets *targets);
void targets_drop(struct targets *targets);
