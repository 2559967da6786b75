#include "daemon/project/evaluate.h"

#include <string.h>

#include "daemon/project/dotnet.h"
#include "proto/text.h"

#define MARK "bobcat-project"

static const char *const expressions[N_PROPERTIES] = {
    [PROPERTY_PROJECT] = "$(MSBuildProjectFullPath)",
    [PROPERTY_ASSEMBLY] = "$(AssemblyName)",
    [PROPERTY_FRAMEWORK] = "$(TargetFramework)",
    [PROPERTY_RUNTIME] = "$(TargetFrameworkIdentifier)",
    [PROPERTY_SYSTEM] = "$(TargetPlatformIdentifier)",
    [PROPERTY_CONFIGURATION] = "$(Configuration)",
    [PROPERTY_PLATFORM] = "$(Platform)",
    [PROPERTY_OUTPUT_TYPE] = "$(OutputType)",
    [PROPERTY_LIBRARY] = "$(TargetPath)",
    [PROPERTY_SELF_CONTAINED] = "$(SelfContained)",
    [PROPERTY_COMMAND] = "$(RunCommand)",
    [PROPERTY_IS_TEST] = "$(IsTestProject)",
    [PROPERTY_IS_HOST] = "$(IsTestingPlatformApplication)",
    [PROPERTY_ASSETS] = "$(ProjectAssetsFile)",
    [PROPERTY_PACKAGE_ROOT] = "$(NuGetPackageRoot)",
    [PROPERTY_PACKAGES] = "@(PackageReference)",
};

/* -getProperty takes one project and one framework for each process. A target that is imported into every
 * project answers for a whole solution at once, and leaves the solution's formats and configurations to
 * MSBuild. */
static const char targets_before[] =
    "<Project><Target Name='BobcatDescribe'>"
    "<ItemGroup Condition=\"'$(TargetFramework)' == ''\"><BobcatFramework "
    "Include='$(TargetFrameworks)'/></ItemGroup>"
    "<MSBuild Condition=\"'@(BobcatFramework)' != ''\" Projects='$(MSBuildProjectFile)' "
    "Targets='BobcatDescribe'"
    " Properties='TargetFramework=%(BobcatFramework.Identity)'/>"
    "<Message Condition=\"'@(BobcatFramework)' == ''\" Importance='high' Text='" MARK;
static const char targets_after[] = "&#9;.'/></Target></Project>";

static const char *targets_text(struct arena *arena)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    buffer_printf(&text, "%s", targets_before);
    for (size_t i = 0; i < N_PROPERTIES; i++)
        buffer_printf(&text, "&#9;%s", expressions[i]);
    buffer_printf(&text, "%s", targets_after);
    return arena_strdup(arena, text.bytes);
}

static int read_evaluations(char *output, evaluation_vec *into, struct error *err)
{
    size_t before = into->count;
    for (char *line; (line = strsep(&output, "\n"));) {
        line += strspn(line, " ");
        if (strcmp(strsep(&line, "\t"), MARK) != 0)
            continue;
        struct evaluation evaluation;
        for (size_t i = 0; i < N_PROPERTIES; i++)
            evaluation.of[i] = strsep(&line, "\t");
        if (!text_equal(line, ".")) {
            into->count = before;
            return error_set(err, 0, "a project's path or property holds a tab or a line break");
        }
        VEC_PUSH(into, evaluation);
    }
    return 0;
}

int evaluate(const struct project_context *context, const char *file, const char *solution,
             evaluation_vec *into, struct error *err)
{
    struct arena *arena = context->arena;
    SCOPED(dotnet_call_drop) struct dotnet_call call = { 0 };
    const char *targets = dotnet_hold_file(&call, arena, targets_text(arena), err);
    if (!targets)
        return -1;
    dotnet_begin_msbuild(&call, arena, dotnet_local(arena, file), solution);
    VEC_PUSH(&call.words, "-target:BobcatDescribe");
    /* One node keeps a project's lines together, and costs less than starting others. */
    VEC_PUSH(&call.words, "-maxCpuCount:1");
    if (!context->settings->no_build)
        VEC_PUSH(&call.words, "-restore");
    dotnet_add_property(&call, arena, "CustomAfterMicrosoftCommonTargets", targets);
    dotnet_add_property(&call, arena, "CustomAfterMicrosoftCommonCrossTargetingTargets", targets);
    dotnet_add_property(&call, arena, "Configuration", context->settings->configuration);
    if (dotnet_run(context, &call, file, err) < 0)
        return -1;
    return read_evaluations(arena_strdup(arena, buffer_text(&call.output)), into, err);
}
