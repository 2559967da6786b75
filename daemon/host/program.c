#include "daemon/host/program.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "daemon/host/coverage.h"
#include "proto/file.h"
#include "proto/text.h"

enum { BUILD_FILE_MOST_BYTES = 1024 * 1024 * 1024 };

static const char *const default_variables[] = { "TESTINGPLATFORM_TELEMETRY_OPTOUT=1",
                                                 "DOTNET_CLI_TELEMETRY_OPTOUT=1" };
/* Each of these makes a host wait for a person. */
static const char *const dropped_variables[] = { "TESTINGPLATFORM_WAIT_ATTACH_DEBUGGER=",
                                                 "TESTINGPLATFORM_LAUNCH_ATTACH_DEBUGGER=",
                                                 "TESTINGPLATFORM_HOTRELOAD_ENABLED=" };

bool program_read_file(const struct program *program, const char *suffix, struct buffer *into)
{
    AUTO_FREE char *path = xasprintf("%s%s", program->stem, suffix);
    struct error ignored;
    return file_read(path, BUILD_FILE_MOST_BYTES, into, &ignored) == 0;
}

static struct stamp stamp_of(const char *path)
{
    struct stat status = { .st_size = -1 };
    stat(path, &status);
    return (struct stamp){ path, status.st_mtim, status.st_size };
}

/* A change to a library under test leaves the test assembly as it was, so every assembly is watched. */
static void take_stamps(struct program *program)
{
    if (program->arguments.rewrite_files)
        return;
    VEC_PUSH(&program->stamps, stamp_of(program->path));
    DIR *folder = program->folder ? opendir(program->folder) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (text_ends(entry->d_name, ".dll"))
            VEC_PUSH(&program->stamps,
                     stamp_of(arena_printf(&program->arena, "%s/%s", program->folder, entry->d_name)));
    closedir(folder);
}

bool program_rebuilt(const struct program *program)
{
    VEC_EACH (then, &program->stamps) {
        struct stamp now = stamp_of(then->path);
        if (now.size != then->size || now.modified.tv_sec != then->modified.tv_sec ||
            now.modified.tv_nsec != then->modified.tv_nsec)
            return true;
    }
    return false;
}

int program_check_path(const char *path, struct error *err)
{
    if (!text_ends(path, ".dll") && (path_is_folder(path) || access(path, X_OK) < 0))
        return error_set(err, 0, "%s is neither an executable nor a .dll", path);
    return 0;
}

static int identify(struct program *program, struct error *err)
{
    AUTO_FREE char *real = realpath(program->path, NULL);
    if (!real)
        return error_set(err, errno, "%s", program->path);
    if (program_check_path(program->path, err) < 0)
        return -1;
    program->stem = arena_strndup(&program->arena, real, strlen(real) - (text_ends(real, ".dll") ? 4 : 0));
    SCOPED(buffer_drop) struct buffer dependencies = { 0 };
    if (program_read_file(program, ".deps.json", &dependencies)) {
        AUTO_FREE char *folder = path_folder(real);
        program->folder = arena_strdup(&program->arena, folder);
    }
    program->framework = framework_of(buffer_text(&dependencies));
    program->writes_step_summary = strcasestr(buffer_text(&dependencies), "\"GitHubActionsTestLogger/");
    return 0;
}

/* From the first of the places where MTP's VSTest bridge looks. */
static int read_run_settings(struct program *program, struct error *err)
{
    const char *path = arguments_value(&program->arguments.words, "--settings");
    const char *text = getenv("TESTINGPLATFORM_EXPERIMENTAL_VSTEST_RUNSETTINGS");
    if (!path && text && *text) {
        buffer_add(&program->run_settings, text, strlen(text));
        return 0;
    }
    path = path ?: getenv("TESTINGPLATFORM_VSTESTBRIDGE_RUNSETTINGS_FILE");
    return path && *path ? file_read_text(path, SETTINGS_MOST_BYTES, &program->run_settings, err) : 0;
}

int program_check_arguments(struct string_list arguments, struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct arguments read = { 0 };
    int status = arguments_read(&read, arguments, &arena, err);
    free(read.words.items);
    return status;
}

int program_open(const struct program_spec *spec, struct program **ret, struct error *err)
{
    SCOPED(program_drop) struct program *program = xcalloc(1, sizeof *program);
    program->path = spec->path;
    program->name = basename(spec->path);
    program->settings = spec->settings;
    program->suite = spec->suite;
    program->coverage_file = -1;
    if (identify(program, err) < 0 ||
        arguments_read(&program->arguments, spec->arguments, &program->arena, err) < 0 ||
        (program->framework->select == nunit_select && read_run_settings(program, err) < 0))
        return -1;
    if (coverage_prepare(program, err) < 0)
        return -1;
    program->rows_hidden =
        program->arguments.select || strstr(buffer_text(&program->run_settings), "<TestCaseFilter>");
    take_stamps(program);
    *ret = MOVE(program);
    return 0;
}

struct methods *program_methods(struct program *program)
{
    if (!program->methods.order)
        methods_build(&program->methods, program->suite);
    return &program->methods;
}

const struct test *program_first_row(const struct program *program, const struct method *method)
{
    return &program->suite->tests.items[program->methods.order[method->first]];
}

bool program_runs_unasked(const struct program *program, const struct test *test)
{
    return !test->is_explicit || (program->settings->run_explicit && program->framework->explicit_option);
}

/* Returns whether a selected method is whole and has several rows, which only its name is sure to find. */
static bool mark_cut_methods(struct program *program)
{
    struct methods *methods = program_methods(program);
    bool names_matter = false;
    VEC_EACH (method, &methods->all) {
        bool has_selected_row = false;
        method->cut = program->rows_hidden;
        for (uint32_t place = method->first; place < method->first + method->count; place++) {
            const struct test *test = &program->suite->tests.items[methods->order[place]];
            bool filtered =
                test->excluded == EXCLUDED_BY_FILE_FILTER || test->excluded == EXCLUDED_BY_FLAG_FILTER;
            method->cut |= filtered && program_runs_unasked(program, test);
            has_selected_row |= !test->excluded && strchr(test->name + test->display_at, '(');
        }
        names_matter |= has_selected_row && !method->cut;
    }
    return names_matter;
}

void program_prepare(struct program *program)
{
    const struct framework *framework = program->framework;
    struct test *tests = program->suite->tests.items;
    VEC_EACH (test, &program->suite->tests)
        test->apart = !program_runs_unasked(program, test);
    if (!framework->select || !mark_cut_methods(program) || !framework->names_exclude_uids)
        return;
    VEC_EACH (method, &program->methods.all)
        for (uint32_t row = 0; method->cut && row < method->count; row++)
            tests[program->methods.order[method->first + row]].apart = 1;
}

bool program_can_stand_by(const struct program *program)
{
    return !program->framework->select && !program->arguments.rewrite_files;
}

struct string_list program_serial_arguments(const struct program *program)
{
    const char *const *words = program->framework->serial_arguments;
    bool needed = words[0] && !arguments_value(&program->arguments.words, words[0]);
    return (struct string_list){ words, needed ? LENGTH(program->framework->serial_arguments) : 0 };
}

void program_add_command(const struct program *program, string_vec *command)
{
    if (text_ends(program->path, ".dll"))
        VEC_PUSH(command, "dotnet");
    VEC_PUSH(command, program->path);
}

static void add_default(char **environment, size_t *count, const char *variable, struct arena *arena)
{
    for (size_t i = 0; i < *count; i++)
        if (strncmp(environment[i], variable, strcspn(variable, "=") + 1) == 0)
            return;
    environment[(*count)++] = arena_strdup(arena, variable);
}

char **program_environment(const struct program *program, char *const *given, struct arena *arena)
{
    const struct framework *framework = program->framework;
    size_t most = LENGTH(default_variables) + LENGTH(framework->environment) + 1, count = 0;
    for (char *const *variable = given; *variable; variable++)
        most++;
    char **environment = arena_alloc(arena, most, sizeof *environment);
    for (; *given; given++) {
        bool dropped = program->writes_step_summary && text_starts(*given, "GITHUB_STEP_SUMMARY=");
        for (size_t i = 0; i < LENGTH(dropped_variables); i++)
            dropped |= text_starts(*given, dropped_variables[i]);
        if (!dropped)
            environment[count++] = arena_strdup(arena, *given);
    }
    for (size_t i = 0; i < LENGTH(default_variables); i++)
        add_default(environment, &count, default_variables[i], arena);
    for (size_t i = 0; i < LENGTH(framework->environment) && framework->environment[i]; i++)
        add_default(environment, &count, framework->environment[i], arena);
    return environment;
}

void program_drop(struct program **program)
{
    struct program *gone = MOVE(*program);
    if (!gone)
        return;
    free(gone->arguments.words.items);
    free(gone->stamps.items);
    descriptor_drop(&gone->coverage_file);
    buffer_drop(&gone->run_settings);
    methods_drop(&gone->methods);
    arena_drop(&gone->arena);
    arena_drop(&gone->scratch);
    free(gone);
}
