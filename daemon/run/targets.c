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
    return targets->taken < targets->executables.count || targets->resolved < targets->count;
}

static void resolve(struct targets *targets, const struct target *target)
{
    struct session *session = targets->session;
    struct project_context context = { session->base, &target->settings, environ, &session->cancelled,
                                       &session->arena };
    struct error err;
    targets->executables.count = targets->taken = 0;
    if (project_resolve(&context, target->path, &targets->executables, &err) < 0)
        VEC_PUSH(&targets->executables,
                 (struct executable){ .suite = basename(target->path),
                                      .problem = arena_strdup(&session->arena, err.text) });
}

static const char *as_typed(const struct session *session, const char *path)
{
    size_t length = strlen(session->request.folder);
    return path && text_starts(path, session->request.folder) && path[length] == '/' ? path + length + 1
                                                                                     : path;
}

/* A name stands for the suite only where its target holds no other. */
static bool holds_one_suite(const executable_vec *executables)
{
    VEC_EACH (executable, executables)
        if (!text_equal(executable->suite, executables->items[0].suite))
            return false;
    return true;
}

struct run_spec targets_next(struct targets *targets)
{
    if (targets->taken == targets->executables.count)
        resolve(targets, &targets->all[targets->resolved++]);
    const struct target *target = &targets->all[targets->resolved - 1];
    struct executable executable = targets->executables.items[targets->taken++];
    const char *name = holds_one_suite(&targets->executables) ? target->name : NULL;
    const struct target *named =
        executable.project ? config_named_suite(targets->config, executable.project) : NULL;
    if (named && !name) {
        target = named;
        name = named->name;
    }
    if (name)
        executable.suite = name;
    return (struct run_spec){
        .executable = executable,
        .settings = &target->settings,
        .typed = name ? name
                      : as_typed(targets->session, executable.project ? executable.project : executable.path),
        .empty_allowed = targets->selected_any || targets_remain(targets),
    };
}

void targets_drop(struct targets *targets)
{
    free(targets->executables.items);
    config_drop(&targets->config);
}
