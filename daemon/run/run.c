#include "daemon/run/run.h"

#include <math.h>
#include <sched.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/run/dispatch.h"
#include "daemon/run/folders.h"
#include "daemon/run/hooks.h"
#include "daemon/run/lanes.h"
#include "proto/clock.h"
#include "proto/timer.h"

/* A host holds five or six, and a command beside it three. Resources are why twice this is asked for. */
enum { DESCRIPTORS_PER_LANE = 8, DESCRIPTORS_BESIDES = 64 };

void run_emit(struct run *run, struct run_event event)
{
    if (run->stream)
        stream_emit(run->stream, &event);
    else if (event.type == EVENT_NOTICE && event.level >= LEVEL_WARNING)
        session_warn(run->session, "%s", event.message);
    else if (event.type == EVENT_STRAY_ERROR && event.error)
        session_warn(run->session, "%s", event.error);
}

void run_notice(struct run *run, enum level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *message = xvasprintf(format, arguments);
    va_end(arguments);
    run_emit(run, (struct run_event){ .type = EVENT_NOTICE, .level = level, .message = message });
}

static void end_everything(struct run *run)
{
    hooks_kill_all(run);
    for (unsigned lane = 0; lane < run->lane_count; lane++)
        lane_stop(&run->lanes[lane]);
}

void run_stop(struct run *run, enum stop_cause cause, const char *format, ...)
{
    if (run->stopping || run->plan_done || run->phase == PHASE_TEARDOWN)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *reason = xvasprintf(format, arguments);
    va_end(arguments);
    run->stopping = true;
    run->stop_reason = arena_strdup(&run->arena, reason);
    if (run->plan) {
        dispatch_fact(run, &(struct fact){ .type = FACT_STOP, .stop = cause, .reason = run->stop_reason });
    } else {
        run_emit(run, (struct run_event){ .type = EVENT_RUN_STOPPING, .stop = cause, .reason = reason });
        folders_write_partial(run);
    }
    end_everything(run);
}

void run_cancel(struct run *run, const char *reason)
{
    run_stop(run, run->session->cancel_cause, "%s", reason);
    /* A run that was stopping already may be waiting for before-kill. */
    if (run->phase != PHASE_TEARDOWN || run->session->hurried)
        end_everything(run);
}

static void on_cancel(void *user)
{
    struct run *run = user;
    run_cancel(run, run->session->cancel_reason);
}

void run_set_timer(struct run *run, struct event **timer, int64_t ms, short flags, event_callback_fn callback)
{
    if (!*timer)
        *timer = must_have(event_new(run->session->base, -1, flags, callback, run));
    timer_start(*timer, ms);
}

/* Lanes beyond the suite's time over its largest group's would stand idle. */
static unsigned choose_lanes(const struct run *run)
{
    const struct settings *settings = run->settings;
    if (settings->lanes != LANES_AUTO)
        return settings->lanes;
    cpu_set_t cores;
    unsigned lanes = sched_getaffinity(0, sizeof cores, &cores) == 0 ? (unsigned)CPU_COUNT(&cores) / 2 : 1;
    if (run->figures.test_ms > 0 && run->figures.largest_group_ms > 0)
        lanes = (unsigned)MIN(lanes, ceil(run->figures.test_ms / run->figures.largest_group_ms));
    return MAX(1, MIN(lanes, settings->max_lanes > 0 ? settings->max_lanes : MOST_LANES));
}

/* Returns how many of the lanes there are descriptors for. */
static unsigned allow_descriptors(unsigned lanes)
{
    struct rlimit limit;
    rlim_t needed = (rlim_t)lanes * DESCRIPTORS_PER_LANE + DESCRIPTORS_BESIDES;
    if (getrlimit(RLIMIT_NOFILE, &limit) < 0 || limit.rlim_cur >= 2 * needed)
        return lanes;
    limit.rlim_cur = MIN(2 * needed, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
    rlim_t for_lanes = MAX(limit.rlim_cur, DESCRIPTORS_BESIDES + DESCRIPTORS_PER_LANE) - DESCRIPTORS_BESIDES;
    return (unsigned)MIN(lanes, for_lanes / DESCRIPTORS_PER_LANE);
}

void run_recall(struct run *run)
{
    history_drop(&run->history);
    run->history = history_load(run->session->state_folder, &run->history_key);
    run->figures = history_figures(run->history);
}

struct run *run_new(struct session *session, const struct run_spec *spec, struct stream *stream)
{
    struct run *run = xcalloc(1, sizeof *run);
    *run = (struct run){ .session = session,
                         .spec = *spec,
                         .settings = spec->settings,
                         .stream = stream,
                         .history_key = { .repository = session->repository.root,
                                          .worktree = session->repository.worktree,
                                          .suite = spec->name,
                                          .framework = spec->executable.framework,
                                          .built_for = spec->executable.built_for,
                                          .program = spec->executable.path },
                         .host_peak_bytes = UNMEASURED,
                         .wake_ms = CLOCK_NEVER };
    run_recall(run);
    run->lanes_wanted = choose_lanes(run);
    run->room = run->lane_count = allow_descriptors(run->lanes_wanted);
    run->lanes = arena_alloc(&run->arena, run->lane_count, sizeof *run->lanes);
    for (unsigned lane = 0; lane < run->lane_count; lane++)
        run->lanes[lane] = (struct lane){ .run = run, .number = (int)lane, .pid = UNMEASURED };
    session->on_cancel = on_cancel;
    session->cancel_user = run;
    return run;
}

void run_drop(struct run **run)
{
    struct run *gone = MOVE(*run);
    if (!gone)
        return;
    gone->session->on_cancel = NULL;
    timer_drop(&gone->wake_timer);
    timer_drop(&gone->timeout_timer);
    lanes_drop(gone);
    plan_drop(&gone->plan);
    program_drop(&gone->program);
    resources_drop(&gone->resources);
    locks_drop(&gone->locks);
    history_drop(&gone->history);
    folders_drop(gone);
    stream_drop(&gone->stream);
    suite_drop(&gone->suite);
    free(gone->facts.items);
    free(gone->restarts.items);
    arena_drop(&gone->arena);
    free(gone);
}
