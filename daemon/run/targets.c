#include "daemon/run/targets.h"

#include <string.h>
#include <unistd.h>

#include "daemon/project/target.h"
#include "proto/text.h"
#include "proto/timer.h"

int targets_open(struct targets *targets, struct session *session, struct error *err)
{
    targets->session = session;
    if (config_load(&session->request, &targets->config, err) < 0)
        return -1;
    targets->all = config_targets(targets->config, &targets->count);
    for (const struct target *target = targets->all; target < targets->all + targets->count; target++) {
        const char *file;
        if (target_find(&session->arena, target->path, &file, err) < 0 ||
            (target_kind_of(file) == TARGET_PROGRAM && program_check_path(file, err) < 0))
            return target->name ? error_wrap(err, "the target of the suite %s", target->name) : -1;
    }
    const string_vec *arguments = &session->request.host_arguments;
    return program_check_arguments((struct string_list){ arguments->items, arguments->count }, err);
}

bool targets_remain(const struct targets *targets)
{
    return targets->taken < targets->runs.count || targets->resolved < targets->count;
}

static void give_up(void *given_up)
{
    *(bool *)given_up = true;
}

static void on_timeout(evutil_socket_t fd, short what, void *given_up)
{
    (void)fd, (void)what;
    give_up(given_up);
}

/* A restore may wait on a package feed for minutes, and there is no run yet to tell of it or to time it. */
static int read_target(struct session *session, const char *path, const struct settings *settings,
                       executable_vec *found, struct error *err)
{
    const char *file;
    if (target_find(&session->arena, path, &file, err) < 0)
        return -1;
    AUTO_FREE char *work = xasprintf("%s %s", settings->no_build ? "reading" : "restoring", basename(file));
    if (target_kind_of(file) != TARGET_PROGRAM)
        session_send(session, MESSAGE_BUSY, work);
    bool given_up = session->cancelled;
    SCOPED(timer_drop)
    struct event *timer = must_have(evtimer_new(session->base, on_timeout, &given_up));
    if (settings->timeout_ms > 0)
        timer_start(timer, settings->timeout_ms);
    session->on_cancel = give_up;
    session->cancel_user = &given_up;
    struct project_context context = { session->base, settings, environ, &given_up, &session->arena };
    int result = project_resolve(&context, file, found, err);
    session->on_cancel = NULL;
    if (!given_up || session->cancelled)
        return result;
    found->count = 0;
    return error_set(err, 0, "the timeout of %s passed while %s",
                     text_duration((double)settings->timeout_ms).text, work);
}

static executable_vec resolve(struct session *session, const char *path, const struct settings *settings)
{
    executable_vec found = { 0 };
    struct error err;
    if (read_target(session, path, settings, &found, &err) < 0)
        VEC_PUSH(&found, (struct executable){ .suite = basename(path),
                                              .problem = arena_strdup(&session->arena, err.text) });
    return found;
}

static const char *as_typed(const struct session *session, const struct executable *executable)
{
    const char *path = executable->project ?: executable->path;
    const char *folder = session->request.folder;
    return path && text_starts(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                            : path;
}

/* Results go by the framework that is shown, and history by the one that was built for. */
static bool are_namesakes(const struct executable *a, const struct executable *b)
{
    return text_equal(a->suite, b->suite) &&
           (text_equal(a->framework, b->framework) ||
            text_equal(a->framework ?: a->built_for, b->framework ?: b->built_for));
}

static bool is_taken(const struct targets *targets, const struct executable *executable)
{
    VEC_EACH (run, &targets->runs)
        if (are_namesakes(&run->executable, executable))
            return true;
    return false;
}

/* `name` may be null. Reports and `merge` know a suite by its name, so no two may share one. */
static void add_run(struct targets *targets, struct executable executable, const struct settings *settings,
                    const char *name)
{
    const char *usual = executable.suite = name ?: executable.suite;
    if (executable.built_for && is_taken(targets, &executable))
        executable.framework = executable.built_for;
    for (unsigned number = 2; is_taken(targets, &executable); number++)
        executable.suite = arena_printf(&targets->session->arena, "%s-%u", usual, number);
    VEC_PUSH(&targets->runs, (struct run_spec){ .executable = executable,
                                                .settings = settings,
                                                .name = usual,
                                                .typed = name ?: as_typed(targets->session, &executable) });
}

static bool build_alike(const struct settings *a, const struct settings *b)
{
    return text_equal(a->configuration, b->configuration) && text_equal(a->framework, b->framework) &&
           a->no_build == b->no_build;
}

/* The solution's settings found another build of it than the suite's own will make. */
static void add_named_project(struct targets *targets, const struct executable *member,
                              const struct target *named)
{
    executable_vec found = resolve(targets->session, member->project, &named->settings);
    VEC_EACH (executable, &found) {
        executable->solution = member->solution;
        add_run(targets, *executable, &named->settings, named->name);
    }
    free(found.items);
}

/* A name stands for the suite only where its target holds no other. */
static bool holds_one_suite(const executable_vec *executables)
{
    VEC_EACH (executable, executables)
        if (!text_equal(executable->suite, executables->items[0].suite))
            return false;
    return true;
}

static void add_target(struct targets *targets, const struct target *target)
{
    executable_vec found = resolve(targets->session, target->path, &target->settings);
    const char *name = holds_one_suite(&found) ? target->name : NULL;
    VEC_EACH (executable, &found) {
        const struct target *named =
            executable->project && !name ? config_named_suite(targets->config, executable->project) : NULL;
        if (!named)
            add_run(targets, *executable, &target->settings, name);
        else if (build_alike(&named->settings, &target->settings))
            add_run(targets, *executable, &named->settings, named->name);
        else if (executable == found.items || !text_equal(executable->project, executable[-1].project))
            add_named_project(targets, executable, named);
    }
    free(found.items);
}

struct run_spec targets_next(struct targets *targets)
{
    if (targets->taken == targets->runs.count)
        add_target(targets, &targets->all[targets->resolved++]);
    struct run_spec spec = targets->runs.items[targets->taken++];
    spec.empty_allowed = targets->selected_any || targets_remain(targets);
    return spec;
}

void targets_drop(struct targets *targets)
{
    free(targets->runs.items);
    config_drop(&targets->config);
}
