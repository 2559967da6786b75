#include "daemon/run/dispatch.h"

#include <string.h>

#include "daemon/run/folders.h"
#include "daemon/run/hooks.h"
#include "daemon/run/lanes.h"
#include "daemon/run/samples.h"
#include "proto/clock.h"

static void on_wake(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct run *run = user;
    run->wake_ms = CLOCK_NEVER;
    dispatch_fact(run, &(struct fact){ .type = FACT_TICK });
}

static void carry_out(struct run *run, const struct order *order)
{
    if (order->type == ORDER_RESTART) {
        VEC_PUSH(&run->restarts, *order);
        VEC_LAST(&run->restarts)->reason = arena_strdup(&run->arena, order->reason);
        return;
    }
    struct lane *lane = &run->lanes[order->lane];
    if (order->type == ORDER_START_HOST)
        lane_take_batch(lane, order);
    else if (order->stalled)
        lane_stop_stalled(lane, order->test == NO_ID ? NULL : run->suite.tests.items[order->test].name,
                          order->reason ?: "stalled");
    else
        lane_stop(lane);
}

static void take_step(struct run *run, const struct fact *fact)
{
    int64_t now_ms = clock_now_ms();
    const struct step *step = plan_step(run->plan, fact, now_ms);
    bool stops = false;
    VEC_EACH (event, &step->events) {
        event->at_ms = now_ms;
        stream_emit(run->stream, event);
        stops = stops || event->type == EVENT_RUN_STOPPING;
    }
    if (stops) {
        run->stopping = true;
        folders_write_partial(run);
    }
    VEC_EACH (order, &step->orders)
        carry_out(run, order);
    run->plan_done = step->done;
    /* The next stall moves later with nearly every result; waking early for nothing is cheaper
     * than rearming. */
    if (step->wake_ms < run->wake_ms) {
        run->wake_ms = step->wake_ms;
        run_set_timer(run, &run->wake_timer, step->wake_ms - now_ms, 0, on_wake);
    }
}

static void take_waiting_steps(struct run *run)
{
    for (size_t next = 0; next < run->facts.count; next++) {
        struct fact fact = run->facts.items[next];
        take_step(run, &fact);
    }
    run->facts.count = 0;
}

void dispatch_fact(struct run *run, const struct fact *fact)
{
    if (!run->plan || run->stepping) {
        VEC_PUSH(&run->facts, *fact);
        return;
    }
    run->stepping = true;
    take_step(run, fact);
    take_waiting_steps(run);
    run->stepping = false;
}

static void restart(struct run *run)
{
    struct order order = run->restarts.items[0];
    memmove(run->restarts.items, run->restarts.items + 1, --run->restarts.count * sizeof order);
    while (lanes_busy(run, order.lane) && !run->stopping)
        session_turn(run->session);
    if (run->stopping)
        return;
    run->resources_busy = true;
    resources_restart(run->resources, order.resources, order.lane, order.reason);
    while (run->resources_busy && !run->stopping)
        session_turn(run->session);
    hooks_set_up(run, order.lane);
    if (!run->stopping)
        dispatch_fact(run, &(struct fact){ .type = FACT_RESTARTED, .lane = order.lane });
}

static void begin(struct run *run)
{
    const struct request *request = &run->session->request;
    struct plan_setup setup = {
        .engine = { .suite = &run->suite,
                    .settings = run->settings,
                    .lanes = run->lane_count,
                    .host_ms = run->figures.host_ms,
                    .drift = run->figures.drift },
        .sweep = request->command == COMMAND_SWEEP,
        .request = request,
        .framework = run->spec.executable.multi_targeted ? run->spec.executable.framework : NULL,
        .serial_arguments = program_serial_arguments(run->program),
        .target = run->spec.typed,
    };
    samples_check(run);
    if (run->stopping)
        return;
    VEC_PUSH(&run->facts, (struct fact){ .type = FACT_TICK });
    run->plan = plan_new(&setup);
    run->stepping = true;
    take_waiting_steps(run);
    run->stepping = false;
    lanes_release_unused(run);
}

void dispatch_tests(struct run *run)
{
    begin(run);
    while (!(run->plan_done || run->stopping) || lanes_busy(run, NO_LANE)) {
        if (run->restarts.count > 0)
            restart(run);
        else
            session_turn(run->session);
    }
}
