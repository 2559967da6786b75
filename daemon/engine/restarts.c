/* Restarting resources. A restart is ordered only when every host that uses the resource has ended, so all
 * the failures from before it have been heard by then, and have asked for the same one. */
#include "daemon/engine/inside.h"

static struct restarts *restarts_of(struct engine *engine, int lane)
{
    return lane == NO_LANE ? &engine->restarts : &engine->lanes[lane].restarts;
}

static void want(struct engine *engine, resource_set resources, int number, const char *reason)
{
    struct restarts *restarts = restarts_of(engine, number);
    resources &= ~restarts->under_way;
    if (!resources)
        return;
    if (!restarts->wanted) {
        free(restarts->reason);
        restarts->reason = xstrdup(reason ?: "it went down");
    }
    restarts->wanted |= resources;
    engine->changed = true;
    EACH_LANE (lane, engine)
        if (number == NO_LANE || number == lane->number)
            engine_halt(engine, lane, HALT_PLAIN);
}

void restarts_ask(struct engine *engine, resource_set resources, int lane, const char *reason)
{
    if (engine->stopped)
        return;
    resource_set per_lane = 0;
    for (size_t i = 0; i < engine->settings->resources.count; i++)
        per_lane |= (resource_set)engine->settings->resources.items[i].per_lane << i;
    want(engine, resources & per_lane, lane, reason);
    want(engine, resources & ~per_lane, NO_LANE, reason);
}

void restarts_finished(struct engine *engine, int lane)
{
    restarts_of(engine, lane)->under_way = 0;
    engine->changed = true;
}

static void order(struct engine *engine, int lane)
{
    struct restarts *restarts = restarts_of(engine, lane);
    if (!restarts->wanted || restarts->under_way)
        return;
    VEC_PUSH(&engine->step.orders, (struct order){ .type = ORDER_RESTART,
                                                   .lane = lane,
                                                   .test = NO_ID,
                                                   .resources = restarts->wanted,
                                                   .reason = restarts->reason });
    restarts->under_way = restarts->wanted;
    restarts->wanted = 0;
}

/* The lanes' own come first, since a shared restart runs lane-setup on every lane. */
void restarts_advance(struct engine *engine)
{
    EACH_LANE (lane, engine)
        if (!lane->batch.pass)
            order(engine, lane->number);
    if (engine->busy == 0)
        order(engine, NO_LANE);
}

bool restarts_block(const struct engine *engine, const struct engine_lane *lane)
{
    return engine->restarts.wanted || engine->restarts.under_way || lane->restarts.wanted ||
           lane->restarts.under_way;
}

bool restarts_under_way(const struct engine *engine)
{
    EACH_LANE (lane, engine)
        if (restarts_block(engine, lane))
            return true;
    return false;
}
