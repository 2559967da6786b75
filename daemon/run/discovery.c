#include "daemon/run/discovery.h"

#include <inttypes.h>
#include <sys/param.h>

#include "daemon/engine/groups.h"
#include "daemon/engine/shards.h"
#include "daemon/run/lanes.h"
#include "daemon/run/samples.h"
#include "daemon/store/durations.h"
#include "daemon/suite/select.h"
#include "proto/clock.h"
#include "proto/timer.h"

static void on_stall(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct run *run = user;
    lane_stalled(&run->lanes[0], STALL_IN_DISCOVERY, run->settings->stall_after_ms,
                 run->settings->on_stall != ON_STALL_REPORT);
}

/* A host that gets no batch was started for nothing, so a run that may be narrow starts none ahead. */
static void stand_by(struct run *run)
{
    const struct settings *settings = run->settings;
    if (!run->stream || settings->flag_filters.count > 0 || settings->only_failed ||
        !program_can_stand_by(run->program))
        return;
    unsigned count = samples_room(run);
    for (struct lane *lane = run->lanes + 1; lane < run->lanes + count && !run->stopping; lane++)
        if (lane_new_host(lane, PURPOSE_STANDBY))
            host_stand_by(lane->host);
}

void discovery_run(struct run *run)
{
    const struct request *request = &run->session->request;
    struct program_spec spec = {
        .path = run->spec.executable.path,
        .arguments = { request->host_arguments.items, request->host_arguments.count },
        .settings = run->settings,
        .suite = &run->suite,
    };
    struct error err;
    if (program_open(&spec, &run->program, &err) < 0) {
        run_stop(run, STOP_ABORTED, "%s", err.text);
        return;
    }
    struct lane *lane = &run->lanes[0];
    if (!lane_new_host(lane, PURPOSE_DISCOVERY))
        return;
    int64_t began_ms = clock_monotonic_ms();
    host_discover(lane->host);
    stand_by(run);
    SCOPED(timer_drop) struct event *stall_timer = NULL;
    if (run->settings->stall_after_ms > 0)
        run_set_timer(run, &stall_timer, run->settings->stall_after_ms, 0, on_stall);
    while (!run->discovered && lane->host)
        session_turn(run->session);
    if (!run->discovered)
        run_stop(run, STOP_ABORTED, "discovery stalled, and its host was killed");
    /* Every host starts and discovers, so without history this is the best guess at what one costs. */
    if (run->figures.host_ms < 0)
        run->figures.host_ms = (double)(clock_monotonic_ms() - began_ms);
}

static void apply_durations(struct run *run)
{
    const char *path = run->settings->durations;
    struct error err;
    const struct executable *executable = &run->spec.executable;
    int known = path ? durations_apply(path, executable->suite, executable->framework, &run->suite, &err) : 0;
    if (known < 0)
        run_notice(run, LEVEL_WARNING, "Going on without durations: %s", err.text);
    else if (path && known == 0)
        run_notice(run, LEVEL_WARNING, "%s has a duration for none of this suite's tests", path);
}

static size_t count_excluded(const struct suite *suite, enum exclusion reason)
{
    size_t count = 0;
    VEC_EACH (test, &suite->tests)
        count += test->excluded == reason;
    return count;
}

static void announce(struct run *run, const char *split)
{
    const struct suite *suite = &run->suite;
    AUTO_FREE bool *in_run = xcalloc(suite->group_count, sizeof *in_run);
    VEC_EACH (test, &suite->tests) {
        if (!test->excluded && !in_run[test->group]) {
            in_run[test->group] = true;
            run->groups++;
        }
        run_emit(run, result_discovered_event(test, (uint32_t)(test - suite->tests.items)));
    }
    run_emit(run, (struct run_event){ .type = EVENT_TESTS_PLANNED,
                                      .count = (int64_t)run->selected,
                                      .total = (int64_t)suite->tests.count,
                                      .groups = (int64_t)run->groups,
                                      .expected_ms =
                                          groups_expected_ms(suite, run->lane_count, run->figures.host_ms),
                                      .split = split,
                                      .empty_allowed = run->selected_any || run->spec.empty_allowed });
}

static char *why_empty(const struct run *run)
{
    size_t total = run->suite.tests.count;
    const char *suite = run->spec.executable.suite;
    if (total == 0)
        return xasprintf("no test selected: %s has no tests", suite);
    if (count_excluded(&run->suite, EXCLUDED_EXPLICIT) > 0)
        return xasprintf("no test selected: only explicit tests of %s are left, and they need --explicit",
                         suite);
    return xasprintf("no test selected: the filter matches none of the %zu test%s of %s", total,
                     text_plural((int64_t)total), suite);
}

static void explain_emptiness(struct run *run, bool has_run_here)
{
    const struct settings *settings = run->settings;
    AUTO_FREE char *reason = why_empty(run);
    lanes_empty(run);
    if (count_excluded(&run->suite, EXCLUDED_BY_SHARD) > 0)
        run_notice(run, LEVEL_WARNING, "Shard %u/%u is empty: the suite has only %" PRIu32 " group%s",
                   settings->shard_index, settings->shard_count, run->suite.group_count,
                   text_plural(run->suite.group_count));
    else if (run->selected_any && !has_run_here)
        run_notice(run, LEVEL_WARNING,
                   "Nothing to run: %s has not run in this worktree, so --failed has nothing to go by",
                   run->spec.executable.suite);
    else if (run->selected_any)
        run_notice(run, LEVEL_INFO, "Nothing to run: no selected test failed last time in this worktree");
    else if (run->spec.empty_allowed)
        run_notice(run, LEVEL_WARNING, "%s", reason);
    else
        run_stop(run, STOP_ABORTED, "%s", reason);
}

void discovery_select(struct run *run)
{
    const struct settings *settings = run->settings;
    struct suite *suite = &run->suite;
    const char *split = NULL;
    apply_durations(run);
    history_mark_failures(run->history, suite);
    run->selected_any = suite_select(suite, settings) > 0 || count_excluded(suite, EXCLUDED_NOT_FAILED) > 0;
    groups_assign(suite, settings);
    if (settings->shard_count > 0)
        split = arena_printf(&run->arena, "%016" PRIx64,
                             shards_apply(suite, settings->shard_index, settings->shard_count));
    history_estimate(run->history, suite);
    bool has_run_here = history_knows_worktree(run->history);
    history_drop(&run->history);
    program_prepare(run->program);
    run->selected = count_excluded(suite, EXCLUDED_NOT);
    announce(run, split);
    if (run->selected == 0)
        explain_emptiness(run, has_run_here);
}
