#include "daemon/run/hooks.h"

#include <inttypes.h>

#include "daemon/run/environment.h"
#include "daemon/run/folders.h"
#include "proto/text.h"

/* Nothing else ends a teardown that hangs, and the run's locks are held until it does. */
enum { TEARDOWN_TIMEOUT_MS = 10 * 60 * 1000 };

static const struct hook_type {
    const char *name;
    size_t command_at; /* in struct settings */
    bool sets_up;
} hook_types[N_HOOKS] = {
    [HOOK_SETUP] = { "setup", offsetof(struct settings, setup), true },
    [HOOK_TEARDOWN] = { "teardown", offsetof(struct settings, teardown), false },
    [HOOK_LANE_SETUP] = { "lane-setup", offsetof(struct settings, lane_setup), true },
    [HOOK_LANE_TEARDOWN] = { "lane-teardown", offsetof(struct settings, lane_teardown), false },
    [HOOK_BEFORE_KILL] = { "before-kill", offsetof(struct settings, before_kill), false },
};

static const char *command_of(const struct run *run, enum hook_kind kind)
{
    return *(const char *const *)((const char *)run->settings + hook_types[kind].command_at);
}

static char *title_of(const struct hook *hook)
{
    const char *name = hook_types[hook->kind].name;
    return hook->lane ? xasprintf("%s on lane %d", name, hook->lane->number) : xstrdup(name);
}

static void complain(const struct hook *hook, const char *problem)
{
    AUTO_FREE char *title = title_of(hook);
    if (hook_types[hook->kind].sets_up)
        run_stop(hook->run, STOP_ABORTED, "%s failed: %s", title, problem);
    else
        run_notice(hook->run, LEVEL_WARNING, "%s failed: %s", title, problem);
}

static void tell_of_end(const struct hook *hook, const struct process_end *end)
{
    AUTO_FREE char *title = title_of(hook);
    if (end->killed && !end->timed_out)
        return;
    if (!process_succeeded(end)) {
        SCOPED(buffer_drop) struct buffer problem = { 0 };
        process_describe(&problem, end);
        complain(hook, problem.bytes);
    } else if (hook->kind == HOOK_BEFORE_KILL) {
        AUTO_FREE char *message =
            xasprintf("%s is done; artifacts are in %s/artifacts", title, hook->run->work_folder);
        run_emit(hook->run, (struct run_event){ .type = EVENT_NOTICE,
                                                .message = message,
                                                .output = *end->output ? end->output : NULL });
    } else if (end->leftovers > 0 && hook_types[hook->kind].sets_up) {
        run_notice(hook->run, LEVEL_WARNING,
                   "%s left %u process%s behind, now ended; a server belongs in a resource's `start`", title,
                   end->leftovers, end->leftovers == 1 ? "" : "es");
    }
}

static void on_end(void *user, const struct process_end *end)
{
    struct hook *hook = user;
    struct hook ended = *hook;
    hook->process = NULL;
    tell_of_end(&ended, end);
    process_drop(&ended.process);
    if (ended.done)
        ended.done(ended.lane);
}

static int64_t timeout_of(const struct hook *hook)
{
    if (hook->kind == HOOK_BEFORE_KILL)
        return hook->run->settings->before_kill_timeout_ms;
    return hook_types[hook->kind].sets_up ? 0 : TEARDOWN_TIMEOUT_MS;
}

static int launch(struct hook *hook, const struct environment *environment, struct error *err)
{
    struct run *run = hook->run;
    const char *name = hook_types[hook->kind].name;
    AUTO_FREE char *log_path = NULL;
    if (hook->kind == HOOK_BEFORE_KILL)
        log_path = folders_log(run, "%s-host-%" PRId64, name, hook->lane->host_number);
    else
        log_path =
            hook->lane ? folders_log(run, "%s-%d", name, hook->lane->number) : folders_log(run, "%s", name);
    struct process_spec spec = {
        .argv = (const char *[]){ "/bin/sh", "-c", command_of(run, hook->kind), NULL },
        .environment = environment->variables.items,
        .folder = run->settings->folder,
        .log_path = log_path,
        .timeout_ms = timeout_of(hook),
        .on_end = on_end,
        .user = hook,
    };
    return process_start(run->session->base, &spec, &hook->process, err);
}

static void describe_kill(struct environment *environment, const struct lane *lane, const char *test,
                          const char *reason)
{
    AUTO_FREE char *artifacts = folders_artifacts(lane->run);
    environment_set(environment, "BOBCAT_PID", arena_printf(&environment->arena, "%" PRId64, lane->pid));
    environment_set(environment, "BOBCAT_TEST", test ?: "");
    environment_set(environment, "BOBCAT_REASON", reason);
    environment_set(environment, "BOBCAT_ARTIFACTS", artifacts);
}

static void start(struct hook wanted, const char *test, const char *reason)
{
    struct hook *hook = wanted.lane ? &wanted.lane->hook : &wanted.run->hook;
    *hook = wanted;
    if (command_of(hook->run, hook->kind)) {
        SCOPED(environment_drop) struct environment environment = { 0 };
        struct error err;
        int filled =
            environment_of_lane(&environment, hook->run, hook->lane ? hook->lane->number : NO_LANE, &err);
        if (hook->kind == HOOK_BEFORE_KILL)
            describe_kill(&environment, hook->lane, test, reason);
        if ((filled < 0 && hook_types[hook->kind].sets_up) || launch(hook, &environment, &err) < 0)
            complain(hook, err.text);
    }
    if (!hook->process && hook->done)
        hook->done(hook->lane);
}

static void wait_for(struct run *run, const struct hook *hook)
{
    while (hook->process)
        session_turn(run->session);
}

static bool called_off(const struct run *run, enum hook_kind kind)
{
    return hook_types[kind].sets_up ? run->stopping : run->session->hurried;
}

static void run_once(struct run *run, enum hook_kind kind)
{
    if (called_off(run, kind))
        return;
    start((struct hook){ .run = run, .kind = kind }, NULL, NULL);
    wait_for(run, &run->hook);
}

static void run_on_lanes(struct run *run, enum hook_kind kind, struct lane *first, size_t count)
{
    for (struct lane *lane = first; lane < first + count && !called_off(run, kind); lane++) {
        lane->used = false;
        start((struct hook){ .run = run, .lane = lane, .kind = kind }, NULL, NULL);
    }
    for (const struct lane *lane = first; lane < first + count; lane++)
        wait_for(run, &lane->hook);
}

void hooks_set_up(struct run *run, int lane)
{
    if (lane != NO_LANE) {
        run_on_lanes(run, HOOK_LANE_SETUP, &run->lanes[lane], 1);
        return;
    }
    run_once(run, HOOK_SETUP);
    run_on_lanes(run, HOOK_LANE_SETUP, run->lanes, run->lane_count);
}

void hooks_tear_down(struct run *run)
{
    run_on_lanes(run, HOOK_LANE_TEARDOWN, run->lanes, run->lane_count);
    run_once(run, HOOK_TEARDOWN);
}

void hooks_refresh_lane(struct lane *lane, hook_done_fn *done)
{
    lane->used = false;
    start((struct hook){ .run = lane->run, .lane = lane, .kind = HOOK_LANE_SETUP, .done = done }, NULL, NULL);
}

void hooks_before_kill(struct lane *lane, const char *test, const char *reason, hook_done_fn *done)
{
    start((struct hook){ .run = lane->run, .lane = lane, .kind = HOOK_BEFORE_KILL, .done = done }, test,
          reason);
}

void hook_kill(struct hook *hook)
{
    if (hook->process)
        process_kill(hook->process);
}

void hooks_kill_all(struct run *run)
{
    hook_kill(&run->hook);
    for (unsigned lane = 0; lane < run->lane_count; lane++)
        hook_kill(&run->lanes[lane].hook);
}
