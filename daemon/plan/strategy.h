/* daemon/plan/strategy.h: what each way of choosing passes gives to plan.c, and gets from it. */
#pragma once
#include "daemon/plan/plan.h"

struct planner {
    struct plan_setup setup;
    id_vec selected;
    struct engine *engine;
    bool added;                   /* a pass has been added since the engine's last step */
    VEC(struct run_event) events; /* the plan's own, for this step */
    struct arena scratch;         /* their strings */
};

/* The first member of each strategy's state. */
struct strategy {
    /* Sees each of the engine's events, and adds no pass. */
    void (*observe)(struct strategy *strategy, const struct run_event *event);
    /* Adds the passes that are due; with none open and none added, the plan is done. */
    void (*advance)(struct strategy *strategy);
    /* Comes once, in place of `advance`, when the run stops early. May be null. */
    void (*stop)(struct strategy *strategy);
    void (*drop)(struct strategy *strategy);
};

uint32_t planner_add_pass(struct planner *planner, const struct pass_spec *pass);

static inline struct id_list id_list_of(const id_vec *ids)
{
    return (struct id_list){ ids->items, ids->count };
}

struct strategy *repeat_new(struct planner *planner);
struct strategy *sweep_new(struct planner *planner);
