#include "daemon/project/dotnet.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/map.h"
#include "proto/text.h"

enum { OUTPUT_MOST_BYTES = 16 * 1024 * 1024, ERRORS_MOST_BYTES = 3000, LAST_WORDS_BYTES = 1500 };

const char *dotnet_escape(struct arena *arena, const char *value)
{
    SCOPED(buffer_drop) struct buffer escaped = { 0 };
    for (; *value; value++)
        if (strchr("%$@';,?*\"&<>", *value))
            buffer_printf(&escaped, "%%%02X", (unsigned)*value);
        else
            buffer_add(&escaped, value, 1);
    return arena_strdup(arena, buffer_text(&escaped));
}

void dotnet_add_property(struct dotnet_call *call, struct arena *arena, const char *name, const char *value)
{
    if (value && *value)
        VEC_PUSH(&call->words, arena_printf(arena, "-property:%s=%s", name, dotnet_escape(arena, value)));
}

const char *dotnet_hold_file(struct dotnet_call *call, struct arena *arena, const char *text,
                             struct error *err)
{
    int fd = memfd_create("bobcat-msbuild", MFD_CLOEXEC);
    call->held = fd < 0 ? NULL : must_have(fdopen(fd, "w"));
    if (call->held && file_write_all(fd, text, strlen(text)) == 0)
        return arena_printf(arena, "/proc/%d/fd/%d", getpid(), fd);
    error_write(err, errno, "write a file for MSBuild");
    return NULL;
}

const char *dotnet_local(struct arena *arena, const char *file)
{
    return arena_printf(arena, "./%s", basename(file));
}

void dotnet_begin_msbuild(struct dotnet_call *call, struct arena *arena, const char *file,
                          const char *solution)
{
    /* Without servers nothing is left running, and none of the user's own is used or ended. */
    static const char *const words[] = { "msbuild",
                                         "-noLogo",
                                         "-verbosity:minimal",
                                         "-terminalLogger:off",
                                         "-consoleLoggerParameters:ForceNoAlign;DisableConsoleColor",
                                         "--disable-build-servers" };
    for (size_t i = 0; i < LENGTH(words); i++)
        VEC_PUSH(&call->words, words[i]);
    VEC_PUSH(&call->words, file);
    if (!solution)
        return;
    const char *name = basename(solution);
    dotnet_add_property(call, arena, "SolutionDir",
                        arena_strndup(arena, solution, (size_t)(name - solution)));
    dotnet_add_property(call, arena, "SolutionName",
                        arena_strndup(arena, name, (size_t)(strrchr(name, '.') - name)));
    dotnet_add_property(call, arena, "SolutionPath", solution);
}

static void keep_output(void *user, const char *bytes, size_t length)
{
    struct buffer *output = user;
    if (output->length < OUTPUT_MOST_BYTES)
        buffer_add(output, bytes, length);
}

/* MSBuild ends a line with the project that it was building, which the file's own path makes plain. */
static void cut_project(char *line)
{
    char *bracket = text_ends(line, "]") ? strstr(line, " [/") : NULL;
    if (bracket)
        *bracket = '\0';
}

static void add_error_lines(struct buffer *out, char *output)
{
    SCOPED(map_drop) struct map seen = { 0 };
    unsigned left_out = 0;
    uint32_t number = 0;
    for (char *line; (line = strsep(&output, "\n")); number++) {
        line += strspn(line, " ");
        cut_project(line);
        if (!strstr(line, ": error ") || map_add(&seen, line, number) != number)
            continue;
        if (out->length > 0 && out->length + strlen(line) > ERRORS_MOST_BYTES)
            left_out++;
        else
            buffer_printf(out, "\n%s", line);
    }
    if (left_out)
        buffer_printf(out, "\nand %u more", left_out);
}

static int explain(const struct dotnet_call *call, const struct process_end *end, struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(buffer_drop) struct buffer text = { 0 };
    if (end->failure)
        return error_set(err, 0, "%s; projects need the .NET SDK on the PATH", end->failure);
    const char *output = buffer_text(&call->output);
    add_error_lines(&text, text_clean(&arena, output, call->output.length));
    if (text.length > 0)
        return error_set(err, 0, "dotnet reported:%s", text.bytes);
    process_describe(&text, end);
    size_t kept = call->output.length < LAST_WORDS_BYTES ? call->output.length : LAST_WORDS_BYTES;
    return error_set(err, 0, "dotnet: %s%s%s", text.bytes, kept ? "\n" : "",
                     text_clean(&arena, output + call->output.length - kept, kept));
}

/* The log is a courtesy: the error says what matters. */
static void write_log(const struct dotnet_call *call, const struct process_end *end)
{
    FILE *log = call->log_path ? fopen(call->log_path, "ae") : NULL;
    if (!log)
        return;
    fprintf(log, "%s%s", buffer_text(&call->output), end->output);
    fclose(log);
}

int dotnet_run(const struct project_context *context, struct dotnet_call *call, const char *file,
               struct error *err)
{
    AUTO_FREE const char **argv = xcalloc(call->words.count + 2, sizeof *argv);
    argv[0] = "dotnet";
    for (size_t i = 0; i < call->words.count; i++)
        argv[i + 1] = call->words.items[i];
    AUTO_FREE char *folder = path_folder(file);
    struct process_spec spec = { .argv = argv,
                                 .environment = context->environment,
                                 .folder = folder,
                                 .on_stdout = keep_output,
                                 .user = &call->output };
    struct process_end end = process_run(context->base, &spec, context->cancelled, context->arena);
    write_log(call, &end);
    return process_succeeded(&end) ? 0 : explain(call, &end, err);
}

void dotnet_call_drop(struct dotnet_call *call)
{
    if (call->held)
        fclose(call->held);
    free(call->words.items);
    buffer_drop(&call->output);
}
