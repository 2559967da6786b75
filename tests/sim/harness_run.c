/* One simulated run: the loop that stands in for the runner. */
#include "tests/sim/harness.h"

#include <inttypes.h>
#include <sys/param.h>

#include "proto/clock.h"
#include "tests/test.h"

enum { MOST_STEPS = 100000, PATIENCE_MS = 20000 };

void promise_broken(const struct world *world, const char *condition, const char *file, int line)
{
    fflush(stdout);
    ck_abort_msg("%s:%d: broken at %" PRId64 " ms: %s\nReplay it with BOBCAT_SIM_SEED=%" PRIu64, file, line,
                 world->now_ms, condition, world->seed);
    abort();
}

static void trace(const struct world *world, const struct fact *fact, const struct step *step)
{
    printf("%6" PRId64 " fact %d lane %d test %u %s ending %d\n", world->now_ms, fact->type, fact->lane,
           fact->test, fact->outcome ? outcome_names[fact->outcome] : "-", fact->ending);
    VEC_EACH (event, &step->events) {
        printf("         %s pass %" PRId64 " lane %" PRId64 " %s %s %s", event_type_name(event->type),
               event->pass, event->lane, event->name ? event->name : "",
               event->verdict ? verdict_names[event->verdict] : "",
               event->type == EVENT_LANE_STARTED ? purpose_names[event->purpose] : "");
        for (size_t i = 0; i < event->tests.count; i++)
            printf(" %s", world->suite.tests.items[event->tests.items[i]].name);
        printf(" %s\n", event->reason ? event->reason : "");
    }
    VEC_EACH (order, &step->orders)
        printf("         order %d lane %d\n", order->type, order->lane);
}

static void count(struct tally *tally, const struct step *step)
{
    VEC_EACH (event, &step->events) {
        tally->events[event->type]++;
        tally->verdicts[event->verdict]++;
        tally->causes[event->crash_cause]++;
        tally->purposes[event->purpose]++;
        tally->stops[event->stop]++;
    }
    VEC_EACH (order, &step->orders)
        tally->restarts += order->type == ORDER_RESTART;
}

static void plan_surprises(struct world *world)
{
    struct dice *dice = &world->dice;
    for (unsigned left = dice_percent(dice, 15) ? 3 : 0; left > 0; left--) {
        struct fact down = { .type = FACT_RESOURCE_DOWN, .resource = dice_below(dice, SIM_RESOURCES) };
        down.lane = world->settings.resources.items[down.resource].per_lane
                        ? (int)dice_below(dice, world->lanes)
                        : NO_LANE;
        agenda_add(&world->others, dice_below(dice, 4000), down);
    }
    for (unsigned left = dice_percent(dice, 15) ? 3 : 0; left > 0; left--) {
        struct fact room = { .type = FACT_ROOM, .room = dice_between(dice, 1, world->lanes) };
        agenda_add(&world->others, dice_below(dice, 3000), room);
    }
}

static struct agenda *soonest_agenda(struct world *world)
{
    struct agenda *soonest = NULL;
    for (unsigned i = 0; i <= world->lanes; i++) {
        struct agenda *agenda = i < world->lanes ? &world->hosts[i] : &world->others;
        if (agenda->next < agenda->facts.count &&
            (!soonest || agenda->facts.items[agenda->next].at_ms < soonest->facts.items[soonest->next].at_ms))
            soonest = agenda;
    }
    return soonest;
}

/* Only a hang that the settings leave alone may need the user to end the run. */
static bool is_left_hanging(const struct world *world)
{
    bool hung = false;
    for (unsigned lane = 0; lane < world->lanes; lane++)
        hung |= world->hung[lane];
    return hung && (world->settings.stall_after_ms == 0 || world->settings.on_stall == ON_STALL_REPORT);
}

static struct fact next_fact(struct world *world, int64_t wake_ms, int64_t *heard_ms)
{
    struct agenda *agenda = soonest_agenda(world);
    if (!agenda && wake_ms - *heard_ms > PATIENCE_MS) {
        PROMISE(world, is_left_hanging(world));
        return (struct fact){ .type = FACT_STOP, .stop = STOP_CANCELLED };
    }
    if (!agenda || wake_ms < agenda->facts.items[agenda->next].at_ms) {
        PROMISE(world, wake_ms >= world->now_ms);
        world->now_ms = wake_ms;
        return (struct fact){ .type = FACT_TICK };
    }
    struct timed_fact timed = agenda->facts.items[agenda->next++];
    *heard_ms = world->now_ms = MAX(world->now_ms, timed.at_ms);
    if (agenda != &world->others)
        timed.fact.lane = (int)(agenda - world->hosts);
    return timed.fact;
}

static void add_pass(struct world *world, struct engine *engine)
{
    uint32_t ids[SIM_MOST_TESTS];
    struct pass_spec spec = world_make_pass(world, ids);
    PROMISE(world, engine_add_pass(engine, &spec) == world->audit.pass_count);
    audit_pass(world, &spec);
}

static void run(struct world *world, struct engine *engine, struct tally *tally)
{
    struct dice *dice = &world->dice;
    unsigned passes = dice_percent(dice, 25) ? dice_between(dice, 2, SIM_MOST_PASSES) : 1;
    unsigned cancel_step = dice_percent(dice, 20) ? dice_below(dice, 60) : MOST_STEPS;
    int64_t heard_ms = 0, wake_ms = 0;
    bool done = true;
    for (unsigned steps = 0; !done || (world->audit.pass_count < passes && !world->audit.stopped); steps++) {
        PROMISE(world, steps < MOST_STEPS);
        struct fact fact = { .type = FACT_TICK };
        if (world->audit.pass_count < passes && !world->audit.stopped && (done || dice_percent(dice, 20)))
            add_pass(world, engine);
        else if (steps != cancel_step)
            fact = next_fact(world, wake_ms, &heard_ms);
        if (steps == cancel_step)
            fact = (struct fact){ .type = FACT_STOP, .stop = STOP_CANCELLED };
        const struct step *step = engine_step(engine, &fact, world->now_ms);
        if (world->tracing)
            trace(world, &fact, step);
        audit_step(world, &fact, step);
        count(tally, step);
        VEC_EACH (order, &step->orders)
            hosts_obey(world, order);
        wake_ms = step->wake_ms;
        done = step->done;
    }
}

void simulate(uint64_t seed, bool tracing, struct tally *tally)
{
    SCOPED(world_drop) struct world world = { .seed = seed, .tracing = tracing, .dice = { seed } };
    world_make(&world);
    plan_surprises(&world);
    struct engine_setup setup = { &world.suite, &world.settings, world.lanes, -1, -1 };
    if (dice_percent(&world.dice, 50)) {
        setup.host_ms = dice_below(&world.dice, 200);
        setup.drift = dice_fraction(&world.dice);
    }
    SCOPED(engine_drop) struct engine *engine = engine_new(&setup);
    run(&world, engine, tally);
}
