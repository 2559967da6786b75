#include "daemon/plan/strategy.h"

struct plan {
    struct planner planner;
    struct strategy *strategy; /* null for a plain run, whose one pass needs no steering */
    bool stopped;
    struct step step; /* its orders are the engine's */
};

uint32_t planner_add_pass(struct planner *planner, const struct pass_spec *pass)
{
    planner->added = true;
    return engine_add_pass(planner->engine, pass);
}

struct plan *plan_new(const struct plan_setup *setup)
{
    struct plan *plan = xcalloc(1, sizeof *plan);
    struct planner *planner = &plan->planner;
    planner->setup = *setup;
    planner->engine = engine_new(&planner->setup.engine);
    const struct suite *suite = setup->engine.suite;
    for (uint32_t id = 0; id < suite->tests.count; id++)
        if (!suite->tests.items[id].excluded)
            VEC_PUSH(&planner->selected, id);

    if (setup->sweep)
        plan->strategy = sweep_new(planner);
    else if (setup->engine.settings->repeat)
        plan->strategy = repeat_new(planner);

    struct pass_spec only = { .kind = PASS_MAIN, .tests = id_list_of(&planner->selected), .retries = true };
    if (plan->strategy)
        plan->strategy->advance(plan->strategy);
    else
        planner_add_pass(planner, &only);
    return plan;
}

static void steer(struct plan *plan, const struct step *inner)
{
    struct strategy *strategy = plan->strategy;
    VEC_EACH (event, &inner->events) {
        plan->stopped |= event->type == EVENT_RUN_STOPPING;
        strategy->observe(strategy, event);
    }
    if (!plan->stopped)
        strategy->advance(strategy);
    else if (strategy->stop)
        strategy->stop(strategy);
}

const struct step *plan_step(struct plan *plan, const struct fact *fact, int64_t now_ms)
{
    struct planner *planner = &plan->planner;
    const struct step *inner = engine_step(planner->engine, fact, now_ms);
    if (!plan->strategy || plan->stopped)
        return inner;
    planner->added = false;
    planner->events.count = 0;
    arena_reset(&planner->scratch);
    steer(plan, inner);

    struct step *step = &plan->step;
    step->events.count = 0;
    VEC_EACH (event, &inner->events)
        VEC_PUSH(&step->events, *event);
    VEC_EACH (event, &planner->events)
        VEC_PUSH(&step->events, *event);
    step->orders = inner->orders;
    /* A second engine step here would end the life of the first one's output, so new work asks for a tick. */
    step->wake_ms = planner->added ? now_ms : inner->wake_ms;
    step->done = inner->done && !planner->added;
    return step;
}

void plan_drop(struct plan **plan)
{
    struct plan *gone = MOVE(*plan);
    if (!gone)
        return;
    if (gone->strategy)
        gone->strategy->drop(gone->strategy);
    engine_drop(&gone->planner.engine);
    free(gone->planner.selected.items);
    free(gone->planner.events.items);
    arena_drop(&gone->planner.scratch);
    free(gone->step.events.items);
    free(gone);
}
