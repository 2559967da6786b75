#include "daemon/run/targets.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "proto/text.h"

int targets_open(struct targets *targets, struct session *session, struct error *err)
{
    targets->session = session;
    if (config_load(&session->request, &targets->config, err) < 0)
        return -1;
    targets->all = config_targets(targets->config, &targets->count);
    for (const struct target *target = targets->all; target < targets->all + targets->count; target++) {
        if (access(target->path, F_OK) == 0)
            continue;
        if (target->name)
            return error_set(err, errno, "the target of the suite %s, %s", target->name, target->path);
        return error_set(err, errno, "%s", target->path);
    }
    return 0;
}

bool targets_remain(const struct targets *targets)
{
    return targets->taken < targets->runs.count || targets->resolved < targets->count;
}

static executable_vec resolve(struct session *session, const char *path, const struct settings *settings)
{
    struct project_context context = { session->base, settings, environ, &session->cancelled,
                                       &session->arena };
    executable_vec found = { 0 };
    struct error err;
    if (project_resolve(&context, path, &found, &err) < 0)
        VEC_PUSH(&found, (struct executable){ .suite = basename(path),
                                              .problem = arena_strdup(&session->arena, err.text) });
    return found;
}

static const char *as_typed(const struct session *session, const struct executable *executable)
{
    const char *path = executable->project ? executable->project : executable->path;
    const char *folder = session->request.folder;
    return path && text_starts(path, folder) && path[strlen(folder)] == '/' ? path + strlen(folder) + 1
                                                                            : path;
}

/* `name` may be null. */
static void add_run(struct targets *targets, struct executable executable, const struct settings *settings,
                    const char *name)
{
    if (name)
        executable.suite = name;
    VEC_PUSH(&targets->runs,
             (struct run_spec){ .executable = executable,
                                .settings = settings,
                                .typed = name ? name : as_typed(targets->session, &executable) });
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
