/* Checks that each order keeps the promises about lanes, groups, retries and restarts. */
#include "tests/sim/harness.h"

/* Each test may be tried, retried, resumed and hunted, but only so often. */
enum { MOST_LAUNCHES_PER_TEST = 16, MOST_OTHER_LAUNCHES = 40 };

static const struct test *test_at(const struct world *world, uint32_t id)
{
    return &world->suite.tests.items[id];
}

static bool holds(const struct host_record *host, uint32_t id)
{
    for (size_t i = 0; i < host->count; i++)
        if (host->tests[i] == id)
            return true;
    return false;
}

static bool same_class(const struct test *a, const struct test *b)
{
    return a->class_name == b->class_name && !a->splittable && !b->splittable;
}

/* What follows from the company of each other test of the pass. */
static void check_company(struct world *world, struct host_record *host, const struct test *test,
                          bool first_try)
{
    for (uint32_t id = 0; id < world->suite.tests.count; id++) {
        const struct test *other = test_at(world, id);
        if (!host->pass->tests[id].included)
            continue;
        if (holds(host, id))
            PROMISE(world, other->apart == test->apart);
        if (other->group != test->group) {
            PROMISE(world, !same_class(test, other));
            PROMISE(world, !test->exclusive || host->pass->spec.one_host || !holds(host, id));
            continue;
        }
        host->needs_idle_lanes |= other->exclusive || other->not_parallel;
        for (const struct host_record *live = world->audit.hosts; live < world->audit.hosts + world->lanes;
             live++)
            PROMISE(world, live == host || live->pass != host->pass || !holds(live, id));
        if (first_try && !other->isolated && other->apart == test->apart && !world->suite.batch_limit)
            PROMISE(world, holds(host, id));
    }
}

static void check_retry(struct world *world, struct host_record *host, struct record *record)
{
    PROMISE(world, record->retry_promised && host->count == 1);
    PROMISE(world, world->now_ms >= record->retry_from_ms + record->retry_delay_ms);
    record->retry_promised = false;
    record->retries++;
    world->audit.retries++;
    PROMISE(world, record->retries <= world->settings.retries);
    host->needs_idle_lanes |= record->retries > 1 && record->retries == world->settings.retries;
}

static void check_test(struct world *world, struct host_record *host, uint32_t id, enum purpose purpose)
{
    struct record *record = &host->pass->tests[id];
    const struct test *test = test_at(world, id);
    PROMISE(world, record->included && !record->settled);
    PROMISE(world, !test->isolated || host->count == 1);
    check_company(world, host, test, !record->asked && !test->isolated);
    if (purpose == PURPOSE_RETRY)
        check_retry(world, host, record);
    else
        PROMISE(world, !record->asked || record->may_repeat);
    record->asked = true;
    record->may_repeat = record->flying = false;
    record->outcome = OUTCOME_NONE;
}

static void check_start(struct world *world, const struct order *order, const struct run_event *event)
{
    struct audit *audit = &world->audit;
    PROMISE(world, order->lane >= 0 && order->lane < (int)world->lanes && event->lane == order->lane);
    struct host_record *host = &audit->hosts[order->lane];
    PROMISE(world, !host->pass && !audit->stopped && audit->live < audit->room);
    PROMISE(world, !audit->restarting[order->lane] && !audit->restarting[SIM_MOST_LANES]);
    PROMISE(world, order->tests.count > 0);
    PROMISE(world, !world->suite.batch_limit || order->tests.count <= world->suite.batch_limit);
    *host = (struct host_record){ .pass = &audit->passes[event->pass] };
    host->needs_idle_lanes = host->pass->spec.idle_lanes;
    for (size_t i = 0; i < order->tests.count; i++) {
        PROMISE(world, !holds(host, order->tests.items[i]));
        host->tests[host->count++] = order->tests.items[i];
    }
    for (size_t i = 0; i < host->count; i++)
        check_test(world, host, host->tests[i], order->purpose);
    audit->live++;
    audit->launches++;
    PROMISE(world, audit->launches <= audit->pass_count * world->suite.tests.count * MOST_LAUNCHES_PER_TEST +
                                          MOST_OTHER_LAUNCHES);
}

static void check_stop(struct world *world, const struct order *order)
{
    struct audit *audit = &world->audit;
    struct host_record *host = &audit->hosts[order->lane];
    PROMISE(world, host->pass);
    host->told_to_stop = true;
    if (!order->stalled)
        return;
    PROMISE(world, !host->stalled && world->settings.on_stall != ON_STALL_REPORT);
    host->stalled = true;
    audit->stall_kills++;
    if (order->test != NO_ID && world->suite.tests.items[order->test].quarantined) {
        audit->quarantined_kills++;
        return;
    }
    PROMISE(world, audit->stopped ||
                       (world->settings.on_stall == ON_STALL_KILL &&
                        audit->stall_kills - audit->quarantined_kills <= world->settings.max_stall_kills));
}

static void check_restart(struct world *world, const struct order *order)
{
    struct audit *audit = &world->audit;
    bool shared = order->lane == NO_LANE;
    size_t place = shared ? SIM_MOST_LANES : (size_t)order->lane;
    PROMISE(world, order->resources == (shared ? 1 : 2) && order->reason && !audit->stopped);
    PROMISE(world, shared ? audit->live == 0 : !audit->hosts[place].pass);
    PROMISE(world, audit->restart_earned[place] && !audit->restarting[place]);
    audit->restart_earned[place] = false;
    audit->restarting[place] = true;
}

void audit_orders(struct world *world, const struct step *step)
{
    size_t next_event = 0;
    VEC_EACH (order, &step->orders) {
        if (order->type == ORDER_STOP_HOST) {
            check_stop(world, order);
        } else if (order->type == ORDER_RESTART) {
            check_restart(world, order);
        } else {
            while (next_event < step->events.count &&
                   step->events.items[next_event].type != EVENT_LANE_STARTED)
                next_event++;
            PROMISE(world, next_event < step->events.count);
            check_start(world, order, &step->events.items[next_event++]);
        }
    }
    for (const struct host_record *host = world->audit.hosts; host < world->audit.hosts + world->lanes;
         host++)
        PROMISE(world, !host->pass || !host->needs_idle_lanes || world->audit.live == 1);
}
