/* daemon/plan/plan.h: which passes a run makes: one, repeats, or a sweep and its bisections.
 * It stands in front of the engine and is as pure: facts in, orders and events out. */
#pragma once
#include "daemon/engine/engine.h"
#include "proto/request.h"

struct plan_setup {
    struct engine_setup engine; /* at least one test is selected */
    bool sweep;                 /* else settings->repeat decides */

    /* For the command that reproduces a finding. */
    const char *target; /* as the user would type it */
    const char *framework;
    const struct request *request;
    struct string_list serial_arguments; /* what a serial host is given; empty if there is no such host */
};

struct plan;

struct plan *plan_new(const struct plan_setup *setup);
/* As engine_step. `done` means that the whole plan is. */
const struct step *plan_step(struct plan *plan, const struct fact *fact, int64_t now_ms);
void plan_drop(struct plan **plan);
