#include "daemon/run/lanes.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/run/dispatch.h"
#include "daemon/run/environment.h"
#include "daemon/run/folders.h"
#include "daemon/run/hooks.h"
#include "daemon/run/samples.h"
#include "proto/text.h"

static void begin_batch(struct lane *lane);

static void tell(struct lane *lane, struct fact fact)
{
    fact.lane = lane->number;
    fact.pid = lane->pid;
    if (lane->batch != BATCH_NONE)
        dispatch_fact(lane->run, &fact);
}

static void end_batch(struct lane *lane, struct fact fact)
{
    fact.type = FACT_HOST_ENDED;
    fact.lane = lane->number;
    fact.pid = lane->pid;
    lane->batch = BATCH_NONE;
    dispatch_fact(lane->run, &fact);
}

static void abandon_batch(struct lane *lane)
{
    end_batch(lane,
              (struct fact){ .ending = BATCH_STOPPED, .exit_code = UNMEASURED, .start_ms = UNMEASURED });
}

static void on_started(void *user, pid_t pid)
{
    struct lane *lane = user;
    lane->pid = pid;
    run_emit(lane->run, (struct run_event){ .type = EVENT_HOST_STARTED,
                                            .lane = lane->number,
                                            .pid = pid,
                                            .host = lane->host_number,
                                            .purpose = lane->host_purpose,
                                            .file = lane->log_path });
}

static void on_discovered(void *user)
{
    struct lane *lane = user;
    lane->run->discovered = true;
}

static void on_running(void *user)
{
    tell(user, (struct fact){ .type = FACT_HOST_RUNNING });
}

static void on_test_started(void *user, uint32_t test)
{
    tell(user, (struct fact){ .type = FACT_TEST_STARTED, .test = test });
}

static struct fact fact_of_result(enum fact_type type, const struct host_result *result)
{
    return (struct fact){ .type = type,
                          .test = result->test,
                          .outcome = result->outcome,
                          .duration_ms = result->duration_ms,
                          .superseded = result->superseded,
                          .row = result->row,
                          .error = result->error,
                          .stack_trace = result->stack_trace,
                          .output = result->output };
}

static void on_test_finished(void *user, const struct host_result *result)
{
    tell(user, fact_of_result(FACT_TEST_FINISHED, result));
}

/* Before a batch, it is an error of discovery, and so is no fact for the engine. */
static void on_stray_error(void *user, const struct host_result *result)
{
    struct lane *lane = user;
    if (lane->batch == BATCH_GIVEN)
        tell(lane, fact_of_result(FACT_STRAY_ERROR, result));
    else
        run_emit(lane->run, (struct run_event){ .type = EVENT_STRAY_ERROR,
                                                .name = result->row,
                                                .lane = lane->number,
                                                .pid = lane->pid,
                                                .error = result->error,
                                                .stack_trace = result->stack_trace });
}

static void on_warning(void *user, const char *message)
{
    const struct lane *lane = user;
    run_notice(lane->run, LEVEL_WARNING, "%s", message);
}

static void on_answered(void *user)
{
    struct lane *lane = user;
    if (lane->batch == BATCH_GIVEN)
        tell(lane, (struct fact){ .type = FACT_HOST_ANSWERED });
}

static void kill_host(struct lane *lane)
{
    if (lane->host)
        host_kill(lane->host);
    else if (lane->batch == BATCH_WAITING)
        begin_batch(lane);
}

static void on_lingering(void *user)
{
    struct lane *lane = user;
    lane->lingered = true;
    lane_stalled(lane, STALL_IN_EXIT, HOST_EXIT_GRACE_MS, true);
}

static void announce_exit(struct lane *lane, const struct host_end *end)
{
    const struct process_end *process = &end->process;
    struct run *run = lane->run;
    int64_t peak_bytes = MAX(lane->peak_bytes, process->peak_bytes);
    run->host_peak_bytes = MAX(run->host_peak_bytes, peak_bytes);
    if (lane->pid == UNMEASURED)
        return;
    run_emit(run, (struct run_event){ .type = EVENT_HOST_EXITED,
                                      .lane = lane->number,
                                      .pid = lane->pid,
                                      .host = lane->host_number,
                                      .exit_code = process->exit_code,
                                      .signal = process->signal > 0 ? process->signal : UNMEASURED,
                                      .start_ms = end->start_ms,
                                      .bytes = peak_bytes,
                                      .leftovers = process->leftovers });
    if (process->leftovers > 0 && !process->killed)
        run_notice(run, LEVEL_WARNING,
                   "The host on lane %d (pid %" PRId64 ") left %u process%s behind, now ended: %s",
                   lane->number, lane->pid, process->leftovers, process->leftovers == 1 ? "" : "es",
                   process->leftover_names ?: "unnamed");
}

static struct fact fact_of_end(const struct host_end *end)
{
    static const enum batch_ending endings[] = {
        [HOST_FINISHED] = BATCH_FINISHED, [HOST_KILLED] = BATCH_STOPPED,
        [HOST_DIED] = BATCH_DIED,         [HOST_NEVER_READY] = BATCH_NEVER_BEGAN,
        [HOST_TIMED_OUT] = BATCH_STOPPED, [HOST_REFUSED] = BATCH_STOPPED,
    };
    return (struct fact){ .ending = endings[end->ending],
                          .exit_code = end->process.exit_code,
                          .signal = end->process.signal,
                          .out_of_memory = end->process.out_of_memory,
                          .start_ms = end->start_ms,
                          .output = end->process.output,
                          .reason = end->problem };
}

static void end_discovery(struct run *run, const struct host_end *end)
{
    if (end->ending == HOST_FINISHED)
        run->discovered = true;
    else if (end->problem)
        run_stop(run, STOP_ABORTED, "%s", end->problem);
}

static void on_ended(void *user, const struct host_end *end)
{
    struct lane *lane = user;
    struct run *run = lane->run;
    announce_exit(lane, end);
    SCOPED(host_drop) struct host *ended = MOVE(lane->host);
    if (lane->host_purpose == PURPOSE_DISCOVERY && !run->discovered)
        end_discovery(run, end);
    else if (lane->batch != BATCH_GIVEN && end->problem && !run->stopping)
        run_notice(run, LEVEL_WARNING, "A spare host on lane %d was lost, and no test with it: %s",
                   lane->number, end->problem);
    if (lane->batch == BATCH_GIVEN) {
        if (end->ending == HOST_TIMED_OUT || end->ending == HOST_REFUSED)
            run_stop(run, STOP_ABORTED, "%s", end->problem);
        samples_check(run);
        struct fact fact = fact_of_end(end);
        fact.ending = lane->lingered ? BATCH_FINISHED : fact.ending;
        end_batch(lane, fact);
    } else if (lane->batch == BATCH_WAITING) {
        begin_batch(lane);
    }
}

static const struct host_callbacks callbacks = {
    .started = on_started,
    .discovered = on_discovered,
    .running = on_running,
    .test_started = on_test_started,
    .test_finished = on_test_finished,
    .stray_error = on_stray_error,
    .warning = on_warning,
    .answered = on_answered,
    .lingering = on_lingering,
    .ended = on_ended,
};

bool lane_new_host(struct lane *lane, enum purpose purpose)
{
    struct run *run = lane->run;
    SCOPED(environment_drop) struct environment environment = { 0 };
    struct error err;
    /* Listing starts no resources, and does without their ports. */
    if (environment_of_lane(&environment, run, lane->number, &err) < 0 && run->stream) {
        run_stop(run, STOP_ABORTED, "%s", err.text);
        return false;
    }
    lane->host_number = ++run->hosts_started;
    lane->host_purpose = purpose;
    lane->pid = lane->bytes = lane->peak_bytes = UNMEASURED;
    lane->released = lane->lingered = false;
    free(lane->log_path);
    lane->log_path = folders_log(run, "host-%" PRId64, lane->host_number);
    AUTO_FREE char *results = xasprintf("%s/artifacts/host-%" PRId64, run->work_folder, lane->host_number);
    lane->host = host_new(run->session->base, &(struct host_spec){ .program = run->program,
                                                                   .environment = environment.variables.items,
                                                                   .log_path = lane->log_path,
                                                                   .results_folder = results,
                                                                   .callbacks = &callbacks,
                                                                   .user = lane });
    return true;
}

/* Comes again when whatever still holds the lane has ended. */
static void begin_batch(struct lane *lane)
{
    struct run *run = lane->run;
    if (lane->batch != BATCH_WAITING || lane->hook.process || (lane->host && lane->released))
        return;
    if (lane->wants_fresh && lane->used && !run->stopping) {
        hooks_refresh_lane(lane, begin_batch);
        return;
    }
    if (run->stopping || !(lane->host || lane_new_host(lane, lane->purpose))) {
        abandon_batch(lane);
        return;
    }
    lane->batch = BATCH_GIVEN;
    lane->used = true;
    if (lane->serial)
        host_make_serial(lane->host);
    host_run(lane->host, (struct id_list){ lane->tests.items, lane->tests.count }, lane->purpose);
}

void lane_take_batch(struct lane *lane, const struct order *order)
{
    lane->tests.count = 0;
    for (size_t i = 0; i < order->tests.count; i++)
        VEC_PUSH(&lane->tests, order->tests.items[i]);
    lane->purpose = order->purpose;
    lane->wants_fresh = order->fresh_lane;
    lane->serial = order->serial;
    lane->batch = BATCH_WAITING;
    if (!lane->host)
        lane->pid = UNMEASURED;
    begin_batch(lane);
}

void lane_stop(struct lane *lane)
{
    hook_kill(&lane->hook);
    lane->released = true;
    if (lane->host)
        host_kill(lane->host);
    if (lane->batch == BATCH_WAITING)
        abandon_batch(lane);
}

/* The host may have ended by itself while the command ran, and a batch may be waiting for the lane. */
void lane_stop_stalled(struct lane *lane, const char *test, const char *reason)
{
    if (!lane->host || lane->pid == UNMEASURED)
        lane_stop(lane);
    else if (!lane->hook.process)
        hooks_before_kill(lane, test, reason, kill_host);
}

void lane_stalled(struct lane *lane, enum stall_place place, int64_t stalled_ms, bool kill)
{
    struct run_event stall = { .type = EVENT_STALL,
                               .test = NO_TEST,
                               .lane = lane->number,
                               .pid = lane->pid,
                               .place = place,
                               .in_flight_ms = (double)stalled_ms };
    run_emit(lane->run, stall);
    if (!kill)
        return;
    stall.type = EVENT_STALL_KILLED;
    run_emit(lane->run, stall);
    AUTO_FREE char *reason =
        xasprintf("stuck in %s for %s", stall_place_names[place], text_duration((double)stalled_ms).text);
    lane_stop_stalled(lane, NULL, reason);
}

void lanes_release_unused(struct run *run)
{
    for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->host && lane->batch == BATCH_NONE && !lane->released) {
            lane->released = true;
            host_release(lane->host);
        }
    }
}

void lanes_empty(struct run *run)
{
    lanes_release_unused(run);
    while (lanes_busy(run, NO_LANE))
        session_turn(run->session);
}

bool lanes_busy(const struct run *run, int number)
{
    for (const struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++)
        if ((number == NO_LANE || number == lane->number) && (lane->host || lane->hook.process))
            return true;
    return false;
}

void lanes_drop(struct run *run)
{
    for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        host_drop(&lane->host);
        process_drop(&lane->hook.process);
        free(lane->tests.items);
        free(lane->log_path);
    }
}
