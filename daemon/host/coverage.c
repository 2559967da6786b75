/* On Linux, --coverage instruments each library in its file, and puts the original back when the host ends.
 * It can do the same in memory, on x64 and with libxml2 installed. */
#include "daemon/host/coverage.h"

#include <errno.h>
#include <string.h>

#include "proto/file.h"

#define IN_FILES "EnableStaticManagedInstrumentation"
#define IN_MEMORY "EnableDynamicManagedInstrumentation"

#ifdef __x86_64__
enum { WORKS_IN_MEMORY = true };
#else
enum { WORKS_IN_MEMORY = false };
#endif

static bool has_option(const struct arguments *arguments, const char *option)
{
    VEC_EACH (word, &arguments->words)
        if (strcasecmp(*word, option) == 0)
            return true;
    return false;
}

/* A file that cannot be read is for the host to complain of. */
static bool read_option(const struct program *program, const char *option, struct buffer *into)
{
    const char *path = arguments_value(&program->arguments.words, option);
    struct error ignored;
    if (path)
        file_read_text(path, SETTINGS_MOST_BYTES, into, &ignored);
    return path != NULL;
}

/* Returns whether the user has any, which settings of ours would override. */
static bool read_their_settings(const struct program *program, struct buffer *into)
{
    if (read_option(program, "--coverage-settings", into))
        return true;
    if (read_option(program, "--settings", into) && strstr(buffer_text(into), "<CodeCoverage"))
        return true;
    buffer_clear(into);
    if (!read_option(program, "--config-file", into))
        program_read_file(program, ".testconfig.json", into);
    return strcasestr(buffer_text(into), "\"codeCoverage\"") != NULL;
}

/* `settings` is XML or JSON. */
static bool leaves_files_alone(const char *settings)
{
    for (const char *at = settings; (at = strcasestr(at, IN_FILES));) {
        at += strlen(IN_FILES);
        if (strncasecmp(at + strspn(at, ">\": \t\r\n"), "false", strlen("false")) == 0)
            return true;
    }
    return false;
}

static int instrument_in_memory(struct program *program, struct error *err)
{
    static const char settings[] = "<Configuration><CodeCoverage><" IN_FILES ">False</" IN_FILES
                                   "><" IN_MEMORY ">True</" IN_MEMORY "></CodeCoverage></Configuration>";
    const char *path =
        arguments_make_file(settings, strlen(settings), &program->coverage_file, &program->arena);
    if (!path)
        return error_set(err, errno, "write the coverage settings");
    VEC_PUSH(&program->arguments.words, "--coverage-settings");
    VEC_PUSH(&program->arguments.words, path);
    return 0;
}

int coverage_prepare(struct program *program, struct error *err)
{
    bool one_lane = program->settings->lanes == 1;
    if (program->arguments.rewrite_files && !one_lane)
        return error_set(err, 0,
                         "--coverlet rewrites the assemblies in place, which hosts in other lanes would "
                         "undo: use one lane, or --coverage");
    if (!has_option(&program->arguments, "--coverage"))
        return 0;
    SCOPED(buffer_drop) struct buffer theirs = { 0 };
    bool configured = read_their_settings(program, &theirs);
    if (configured && leaves_files_alone(buffer_text(&theirs)))
        return 0;
    if (one_lane) {
        program->arguments.rewrite_files = true;
        return 0;
    }
    if (!configured && WORKS_IN_MEMORY)
        return instrument_in_memory(program, err);
    return error_set(
        err, 0,
        "--coverage rewrites the assemblies in place, which hosts in other lanes would undo: use "
        "one lane or, on x64, set " IN_FILES " to false and " IN_MEMORY " to true in the coverage settings");
}
