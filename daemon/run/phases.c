#include "daemon/run/phases.h"

#include <unistd.h>

#include "daemon/report/report.h"
#include "daemon/run/discovery.h"
#include "daemon/run/dispatch.h"
#include "daemon/run/environment.h"
#include "daemon/run/folders.h"
#include "daemon/run/hooks.h"
#include "daemon/run/lanes.h"
#include "daemon/run/samples.h"
#include "daemon/run/step_summary.h"
#include "daemon/run/turn.h"
#include "proto/clock.h"

/* A phase with nothing to do is not announced. */
static void enter(struct run *run, enum phase phase, bool has_work)
{
    run->phase = phase;
    if (has_work)
        run_emit(run, (struct run_event){ .type = EVENT_PHASE_STARTED, .phase = phase });
}

static void announce(struct run *run)
{
    const struct settings *settings = run->settings;
    const struct session *session = run->session;
    const char *shard = NULL;
    if (settings->shard_count > 0)
        shard = arena_printf(&run->arena, "%u/%u", settings->shard_index, settings->shard_count);
    bool sweep = session->request.command == COMMAND_SWEEP;
    stream_begin(run->stream, &run->suite, settings->monitor);
    run_emit(run,
             (struct run_event){ .type = EVENT_RUN_STARTED,
                                 .format = JOURNAL_FORMAT,
                                 .suite = run->spec.executable.suite,
                                 .framework = run->spec.executable.framework,
                                 .target = run->spec.executable.path,
                                 .shard = shard,
                                 .lanes = run->lane_count,
                                 .retries = sweep || settings->repeat > 0 ? 0 : settings->retries,
                                 .retry_budget = settings->retry_budget,
                                 .fail_on_flaky = settings->fail_on_flaky,
                                 .sweep = sweep,
                                 .strict = session->request.strict,
                                 .repository = session->repository.root,
                                 .worktree = session->repository.worktree,
                                 .branch = session->repository.branch,
                                 .commit = session->repository.commit,
                                 .folder = run->stream->record ? record_folder(run->stream->record) : NULL,
                                 .pid = getpid() });
    if (run->lane_count < run->lanes_wanted)
        run_notice(run, LEVEL_WARNING,
                   "Using %u of %u lanes: the hard limit on open files (ulimit -n) allows no more",
                   run->lane_count, run->lanes_wanted);
    stream_flush(run->stream);
}

static void on_timeout(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct run *run = user;
    AUTO_FREE char *reason =
        xasprintf("the run's timeout of %s passed", text_duration((double)run->settings->timeout_ms).text);
    run_cancel(run, reason);
}

static void on_resource_event(void *user, struct run_event *event)
{
    run_emit(user, *event);
}

static void on_resource_down(void *user, unsigned resource, int lane)
{
    struct run *run = user;
    if (!run->stopping && !run->plan_done)
        dispatch_fact(run, &(struct fact){ .type = FACT_RESOURCE_DOWN, .resource = resource, .lane = lane });
}

static void on_resources_done(void *user, const char *problem)
{
    struct run *run = user;
    run->resources_busy = false;
    if (problem && run->phase == PHASE_TEARDOWN)
        run_notice(run, LEVEL_WARNING, "%s", problem);
    else if (problem)
        run_stop(run, STOP_ABORTED, "%s", problem);
}

static void start_resources(struct run *run, char *const *environment)
{
    const struct session *session = run->session;
    struct resources_spec spec = { .settings = run->settings,
                                   .lanes = run->lane_count,
                                   .run_id = run->stream->run_id,
                                   .state_folder = session->state_folder,
                                   .log_folder = arena_printf(&run->arena, "%s/logs", run->work_folder),
                                   .environment = environment,
                                   .on_event = on_resource_event,
                                   .on_down = on_resource_down,
                                   .done = on_resources_done,
                                   .user = run };
    run->resources = resources_new(session->base, &spec);
    run->resources_busy = true;
    resources_start(run->resources);
}

static void build(struct run *run)
{
    const struct executable *executable = &run->spec.executable;
    enter(run, PHASE_BUILD, executable->project && !run->settings->no_build);
    struct project_context context = { run->session->base, run->settings, environ, &run->stopping,
                                       &run->arena };
    AUTO_FREE char *log_path = folders_log(run, "build");
    struct error err;
    if (project_build(&context, executable, log_path, &err) < 0)
        run_stop(run, STOP_ABORTED, "%s", err.text);
}

static void discover(struct run *run)
{
    enter(run, PHASE_DISCOVERY, true);
    discovery_run(run);
    if (!run->stopping)
        discovery_select(run);
}

static void test(struct run *run)
{
    discover(run);
    if (!run->stopping && run->selected > 0) {
        /* If this fails, so will history_add, which says so. */
        struct error ignored;
        history_begin(run->session->state_folder, &run->history_key, &run->suite, &ignored);
        enter(run, PHASE_TESTS, true);
        samples_begin(run);
        dispatch_tests(run);
        samples_end(run);
    }
    lanes_empty(run);
}

static void tear_down(struct run *run)
{
    const struct settings *settings = run->settings;
    bool was_set_up = run->phase >= PHASE_SETUP;
    enter(run, PHASE_TEARDOWN,
          run->resources || (was_set_up && (settings->teardown || settings->lane_teardown)));
    if (was_set_up)
        hooks_tear_down(run);
    if (!run->resources)
        return;
    run->resources_busy = true;
    resources_stop(run->resources);
    while (run->resources_busy)
        session_turn(run->session);
    resources_drop(&run->resources);
}

static void take_turn(struct run *run)
{
    const struct settings *settings = run->settings;
    SCOPED(environment_drop) struct environment environment = { 0 };
    environment_of_run(&environment, run);
    if (settings->timeout_ms > 0)
        run_set_timer(run, &run->timeout_timer, settings->timeout_ms, 0, on_timeout);
    if (settings->resources.count > 0)
        start_resources(run, environment.variables.items);
    build(run);
    if (!run->stopping)
        enter(run, PHASE_RESOURCES, run->resources_busy);
    while (run->resources_busy && !run->stopping)
        session_turn(run->session);
    if (!run->stopping) {
        enter(run, PHASE_SETUP, settings->setup || settings->lane_setup);
        hooks_set_up(run, NO_LANE);
    }
    if (!run->stopping)
        test(run);
    tear_down(run);
}

static void check_beginning(struct run *run)
{
    if (run->session->cancelled)
        run_cancel(run, run->session->cancel_reason);
    if (run->spec.executable.problem)
        run_stop(run, STOP_ABORTED, "%s", run->spec.executable.problem);
}

void phases_perform(struct run *run, string_vec *out_folders)
{
    announce(run);
    folders_choose(run, out_folders);
    check_beginning(run);
    if (!run->stopping)
        turn_await(run);
    if (run->stopping)
        return;
    folders_prepare(run);
    take_turn(run);
}

void phases_survey(struct run *run)
{
    check_beginning(run);
    folders_prepare(run);
    if (!run->stopping)
        build(run);
    if (!run->stopping)
        discover(run);
    lanes_empty(run);
}

struct summary_sink {
    struct stream *stream;
    int64_t at_ms;
};

static void send_summary_line(void *user, enum level level, const char *line)
{
    const struct summary_sink *sink = user;
    stream_send(
        sink->stream,
        &(struct run_event){ .type = EVENT_SUMMARY, .at_ms = sink->at_ms, .level = level, .message = line });
}

static void keep_records(struct run *run)
{
    const struct result *result = run->stream->result;
    struct error err;
    if (history_add(run->session->state_folder, &run->history_key, result, run->settings->only_failed, &err) <
        0)
        session_warn(run->session, "History was not kept: %s", err.text);
    folders_write_reports(run);
    if (step_summary_add(result, &err) < 0)
        session_fail(run->session, EXIT_UNKNOWN, &err);
}

/* Whoever sees run_finished may look for the reports at once, so it is folded before them and sent after. */
void phases_finish(struct run *run, const char *next, struct score *score)
{
    struct stream *stream = run->stream;
    run->phase = PHASE_TEARDOWN;
    stream_flush(stream);
    plan_drop(&run->plan);
    struct run_event finished = result_finished_event(stream->result);
    finished.duration_ms += (double)(clock_now_ms() - stream->latest_ms);
    finished.at_ms = clock_now_ms();
    finished.next = run->session->request.detach ? next : NULL;
    result_fold(stream->result, &finished);
    keep_records(run);
    struct summary_sink sink = { stream, finished.at_ms };
    report_summary(stream->result, send_summary_line, &sink);
    score_add(score, stream->result, (enum exit_code)finished.exit_code);
    if (!next)
        score_tell(score, send_summary_line, &sink);
    stream_send(stream, &finished);
    folders_write_events(run);
    locks_drop(&run->locks);
    stream_flush(stream);
    monitor_flush(stream->monitor);
}
