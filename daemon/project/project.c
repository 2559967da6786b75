#include "daemon/project/project.h"

#include <string.h>

#include "daemon/project/build.h"
#include "daemon/project/dotnet.h"
#include "daemon/project/judge.h"
#include "daemon/project/target.h"
#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/text.h"

static const char *stem_of(struct arena *arena, const char *path)
{
    const char *name = basename(path);
    bool has_extension = text_ends(name, ".dll") || target_kind_of(name) != TARGET_PROGRAM;
    return text_clean(arena, name, has_extension ? (size_t)(strrchr(name, '.') - name) : strlen(name));
}

static const char *framework_built_for(struct arena *arena, const char *program)
{
    int length = (int)(strlen(program) - (text_ends(program, ".dll") ? strlen(".dll") : 0));
    AUTO_FREE char *path = xasprintf("%.*s.runtimeconfig.json", length, program);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    const struct json *config;
    struct error ignored;
    if (file_read_text(path, SETTINGS_MOST_BYTES, &text, &ignored) < 0 ||
        json_parse(arena, buffer_text(&text), text.length, JSON_FROM_PERSON, &config, &ignored) < 0)
        return NULL;
    return json_get_string(json_get(config, "runtimeOptions"), "tfm");
}

static struct executable executable_of(struct arena *arena, const struct evaluation *evaluation,
                                       const char *solution)
{
    return (struct executable){ .suite = evaluation->of[PROPERTY_ASSEMBLY],
                                .framework = evaluation->of[PROPERTY_FRAMEWORK],
                                .path = judge_program(evaluation),
                                .project = evaluation->of[PROPERTY_PROJECT],
                                .solution = solution,
                                .configuration = evaluation->of[PROPERTY_CONFIGURATION],
                                .platform = evaluation->of[PROPERTY_PLATFORM],
                                .problem = judge_problem(arena, evaluation) };
}

/* From `first` to `end` are the frameworks of one project. */
static void add_project(const struct project_context *context, const struct evaluation *first,
                        const struct evaluation *end, const char *solution, executable_vec *into)
{
    const char *wanted = context->settings->framework;
    SCOPED(buffer_drop) struct buffer others = { 0 };
    size_t before = into->count;
    for (const struct evaluation *evaluation = first; evaluation < end; evaluation++) {
        if (!judge_has_tests(evaluation))
            continue;
        if (!wanted || strcasecmp(wanted, evaluation->of[PROPERTY_FRAMEWORK]) == 0)
            VEC_PUSH(into, executable_of(context->arena, evaluation, solution));
        else
            buffer_printf(&others, "%s%s", others.length ? ", " : "", evaluation->of[PROPERTY_FRAMEWORK]);
    }
    for (size_t i = before; i < into->count; i++)
        into->items[i].multi_targeted = end - first > 1;
    if (into->count > before || others.length == 0)
        return;
    struct executable missing = executable_of(context->arena, first, solution);
    missing.framework = wanted;
    missing.problem = arena_printf(context->arena, "%s does not target %s, only %s",
                                   basename(missing.project), wanted, others.bytes);
    VEC_PUSH(into, missing);
}

static int add_file(const struct project_context *context, const char *file, const char *solution,
                    executable_vec *into, struct error *err)
{
    evaluation_vec all = { 0 };
    int result = evaluate(context, file, file == solution ? NULL : solution, &all, err);
    for (size_t first = 0, end = 0; first < all.count; first = end) {
        while (end < all.count &&
               text_equal(all.items[end].of[PROPERTY_PROJECT], all.items[first].of[PROPERTY_PROJECT]))
            end++;
        add_project(context, all.items + first, all.items + end, solution, into);
    }
    free(all.items);
    return result;
}

/* Returns whether the project could be read. */
static bool add_project_or_problem(const struct project_context *context, const char *project,
                                   const char *solution, executable_vec *into)
{
    struct error err;
    if (!path_exists(project))
        error_write(&err, 0, "there is no %s", project);
    else if (add_file(context, project, solution, into, &err) == 0)
        return true;
    const char *verb = context->settings->no_build ? "read" : "restored";
    VEC_PUSH(into, (struct executable){ .suite = stem_of(context->arena, project),
                                        .project = project,
                                        .solution = solution,
                                        .problem = arena_printf(context->arena, "%s could not be %s: %s",
                                                                basename(project), verb, err.text) });
    return false;
}

static bool is_cancelled(const struct project_context *context)
{
    return context->cancelled && *context->cancelled;
}

/* One project that is broken, or of a kind that the SDK does not know, fails MSBuild's work on the whole
 * solution, so each is then asked by itself. Returns whether there was such a project. */
static bool add_one_by_one(const struct project_context *context, const char *solution, executable_vec *into)
{
    SCOPED(dotnet_call_drop) struct dotnet_call call = { 0 };
    VEC_PUSH(&call.words, "sln");
    VEC_PUSH(&call.words, solution);
    VEC_PUSH(&call.words, "list");
    struct error ignored;
    if (is_cancelled(context) || dotnet_run(context, &call, solution, &ignored) < 0)
        return false;
    AUTO_FREE char *folder = path_folder(solution);
    bool found = false;
    for (char *rest = call.output.bytes, *line; (line = strsep(&rest, "\n")) && !is_cancelled(context);) {
        AUTO_FREE char *path = path_join(folder, line);
        if (target_kind_of(line) == TARGET_PROJECT)
            found |= !add_project_or_problem(context, arena_strdup(context->arena, path), solution, into);
        else
            found |= text_ends(line, "proj");
    }
    return found;
}

static int add_solution(const struct project_context *context, const char *solution, executable_vec *into,
                        struct error *err)
{
    size_t before = into->count;
    if (add_file(context, solution, solution, into, err) == 0 || add_one_by_one(context, solution, into))
        return 0;
    into->count = before;
    return error_wrap(err, "read %s", basename(solution));
}

int project_resolve(const struct project_context *context, const char *target, executable_vec *into,
                    struct error *err)
{
    const char *file;
    if (target_find(context->arena, target, &file, err) < 0)
        return -1;
    size_t before = into->count;
    enum target_kind kind = target_kind_of(file);
    if (kind == TARGET_PROGRAM)
        VEC_PUSH(into, (struct executable){ .suite = stem_of(context->arena, file),
                                            .built_for = framework_built_for(context->arena, file),
                                            .path = file });
    else if (kind == TARGET_PROJECT)
        add_project_or_problem(context, file, NULL, into);
    else if (add_solution(context, file, into, err) < 0)
        return -1;
    if (into->count == before)
        return error_set(err, 0, "%s %s test project", file,
                         kind == TARGET_PROJECT ? "is not a" : "holds no");
    if (into->count - before > 1 && into->items[before].solution)
        build_join(context->arena, into->items + before, into->count - before);
    return 0;
}
