/* Building. MSBuild takes a second to start and looks at every library again, so a solution's test projects
 * are first built together. If that fails, each is built by itself, and so gets its own errors or none. */
#include "daemon/project/build.h"

#include <string.h>

#include "daemon/project/dotnet.h"
#include "proto/file.h"

struct joint_build {
    const char *project_text;
    enum { JOINT_UNTRIED, JOINT_BUILT, JOINT_FAILED } state;
};

static void add_joint_property(struct buffer *text, struct arena *arena, const char *name, const char *value)
{
    if (value && *value)
        buffer_printf(text, "%s=%s;", name, dotnet_escape(arena, value));
}

void build_join(struct arena *arena, struct executable *executables, size_t count)
{
    struct joint_build *joint = arena_alloc(arena, 1, sizeof *joint);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    for (struct executable *each = executables; each < executables + count; each++) {
        if (each->problem)
            continue;
        each->joint = joint;
        buffer_printf(&text, "<MSBuild Projects='%s' Properties='", dotnet_escape(arena, each->project));
        add_joint_property(&text, arena, "TargetFramework", each->framework);
        add_joint_property(&text, arena, "Configuration", each->configuration);
        add_joint_property(&text, arena, "Platform", each->platform);
        buffer_printf(&text, "'/>");
    }
    joint->project_text =
        arena_printf(arena, "<Project><Target Name='Build'>%s</Target></Project>", buffer_text(&text));
}

static bool build_jointly(const struct project_context *context, const struct executable *executable,
                          const char *log_path)
{
    struct joint_build *joint = executable->joint;
    if (joint->state == JOINT_UNTRIED) {
        SCOPED(dotnet_call_drop) struct dotnet_call call = { .log_path = log_path };
        struct error ignored;
        const char *path = dotnet_hold_file(&call, context->arena, joint->project_text, &ignored);
        if (path)
            dotnet_begin_msbuild(&call, context->arena, path, executable->solution);
        bool built = path && dotnet_run(context, &call, executable->solution, &ignored) == 0;
        joint->state = built ? JOINT_BUILT : JOINT_FAILED;
    }
    return joint->state == JOINT_BUILT;
}

int project_build(const struct project_context *context, const struct executable *executable,
                  const char *log_path, struct error *err)
{
    if (!executable->project)
        return 0;
    if (context->settings->no_build) {
        if (path_exists(executable->path))
            return 0;
        return error_set(err, 0,
                         "%s has not been built, as there is no %s: build it, or leave out --no-build",
                         basename(executable->project), executable->path);
    }
    if (executable->joint && build_jointly(context, executable, log_path))
        return 0;
    SCOPED(dotnet_call_drop) struct dotnet_call call = { .log_path = log_path };
    dotnet_begin_msbuild(&call, context->arena, dotnet_local(context->arena, executable->project),
                         executable->solution);
    dotnet_add_property(&call, context->arena, "TargetFramework", executable->framework);
    dotnet_add_property(&call, context->arena, "Configuration", executable->configuration);
    if (executable->solution)
        dotnet_add_property(&call, context->arena, "Platform", executable->platform);
    if (dotnet_run(context, &call, executable->project, err) < 0)
        return error_wrap(err, "%s did not build", basename(executable->project));
    return 0;
}
