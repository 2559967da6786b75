/* How a host ends, and what the user is told of it. */
#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "daemon/host/host_inside.h"
#include "proto/file.h"
#include "proto/text.h"

enum { COMPLAINTS_MOST_BYTES = 64 * 1024 };

bool host_settle(struct host *host, enum host_ending ending)
{
    if (host->state >= STATE_LEAVING)
        return false;
    host->state = STATE_DYING;
    host->ending = ending;
    event_del(host->deadline);
    return true;
}

static enum host_ending failure_ending(const struct host *host)
{
    return host->state <= STATE_IDLE ? HOST_NEVER_READY : HOST_DIED;
}

static const char *activity(const struct host *host)
{
    if (host->state == STATE_CONNECTING)
        return "before it connected";
    if (host->state == STATE_IDLE)
        return "before it was asked for any test";
    return host->state == STATE_RUNNING ? "while it ran tests" : "during discovery";
}

/* A runtime that is killed leaves the endpoints of its debugger and diagnostics behind. */
static void remove_endpoints(const struct host *host, pid_t pid)
{
    static const char *const kinds[] = { "dotnet-diagnostic", "clr-debug-pipe" };
    const char *folder = "/tmp";
    for (char *const *variable = host->spec.environment; *variable; variable++)
        if (text_starts(*variable, "TMPDIR=/"))
            folder = *variable + strlen("TMPDIR=");
    for (size_t i = 0; pid > 0 && i < LENGTH(kinds); i++) {
        AUTO_FREE char *pattern = xasprintf("%s/%s-%d-*", folder, kinds[i], pid);
        glob_t found = { 0 };
        glob(pattern, GLOB_NOSORT, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++)
            unlink(found.gl_pathv[j]);
        globfree(&found);
    }
}

static void add_paragraph(struct buffer *text, const char *paragraph)
{
    if (paragraph && *paragraph)
        buffer_printf(text, "%s%s", text->length == 0 || text_ends(text->bytes, "\n") ? "" : "\n", paragraph);
}

void host_finish(struct host *host, const struct process_end *process)
{
    const struct program *program = host->spec.program;
    SCOPED(buffer_drop) struct buffer output = { 0 }, problem = { 0 };
    struct host_end end = {
        .ending = host->ending,
        .process =
            process ? *process : (struct process_end){ .exit_code = -1, .peak_bytes = -1, .output = "" },
        .start_ms = (double)host->start_ms,
    };
    add_paragraph(&output, end.process.output);
    add_paragraph(&output, buffer_text(&host->complaints));
    if (host->problem.length > 0) {
        buffer_printf(&problem, "%s %s", program->name, host->problem.bytes);
        add_paragraph(&problem, host->own_reason);
        if (process && !process->failure && host->ending != HOST_REFUSED) {
            add_paragraph(&problem, output.length > 0 ? "It printed:" : "It printed nothing.");
            add_paragraph(&problem, buffer_text(&output));
        }
        end.problem = problem.bytes;
    }
    add_paragraph(&output, host->own_reason);
    end.process.output = buffer_text(&output);
    host->state = STATE_ENDED;
    event_del(host->deadline);
    link_drop(&host->link);
    if (host->results_folder)
        rmdir(host->results_folder);
    if (end.process.signal && program->folder) {
        remove_endpoints(host, host->pid);
        remove_endpoints(host, host->controller_pid);
    }
    host->spec.callbacks->ended(host->spec.user, &end);
}

void host_complain(struct host *host, const char *text)
{
    if (host->complaints.length < COMPLAINTS_MOST_BYTES)
        add_paragraph(&host->complaints, text);
}

void host_blame_start(struct host *host, const char *reason)
{
    if (host_settle(host, HOST_NEVER_READY))
        buffer_printf(&host->problem, "could not be started: %s", reason);
}

void host_blame_answer(struct host *host, const char *error)
{
    const char *when = activity(host);
    if (!host_settle(host, HOST_DIED))
        return;
    buffer_printf(&host->problem, "answered with an error %s.", when);
    add_paragraph(&host->complaints, *error ? error : "The request was cancelled.");
}

void host_blame_nonsense(struct host *host, const char *nonsense)
{
    const char *when = activity(host);
    if (!host_settle(host, failure_ending(host)))
        return;
    buffer_printf(&host->problem, "was stopped %s.", when);
    host->own_reason = arena_printf(&host->arena, "Its messages could not be used: %s", nonsense);
}

static void add_advice(struct host *host)
{
    buffer_printf(&host->problem, "\nIs it a Microsoft.Testing.Platform host? %s",
                  host->spec.program->framework->switch_on);
}

/* MTP gives its reason and then pages of usage, so the last lines of the output seldom hold it. */
static void blame_arguments(struct host *host, const struct process_end *end)
{
    SCOPED(buffer_drop) struct buffer log = { 0 };
    struct error ignored;
    bool logged =
        host->spec.log_path && file_read(host->spec.log_path, COMPLAINTS_MOST_BYTES, &log, &ignored) == 0;
    const char *text = logged ? buffer_text(&log) : end->output, *usage = strstr(text, "\nCommand line: ");
    usage = usage ?: strstr(text, "\nUsage ");
    host_settle(host, HOST_REFUSED);
    buffer_printf(&host->problem, "does not accept the host arguments:\n");
    text_add_clean(&host->problem, text, usage ? (size_t)(usage - text) : strlen(text));
}

static void describe_exit(struct host *host, const struct process_end *end, const char *when)
{
    buffer_printf(&host->problem, "%sended with %s %s.", end->out_of_memory ? "ran out of memory, and " : "",
                  text_exit(end->exit_code, end->signal).text, when);
}

void host_blame_exit(struct host *host, const struct process_end *end)
{
    enum { BAD_COMMAND_LINE = 5, RUNTIME_MISSING = 150 };
    const char *when = activity(host);
    bool never_connected = host->state == STATE_CONNECTING;
    /* A plain run would fail, where a host exits with 0 whatever its tests did. */
    if (host->state == STATE_LEAVING && host->has_run && !end->killed && !process_succeeded(end)) {
        host->ending = HOST_DIED;
        describe_exit(host, end, "after its last test");
    }
    if (never_connected && end->exit_code == BAD_COMMAND_LINE &&
        host->spec.program->arguments.words.count > 0)
        blame_arguments(host, end);
    if (end->failure)
        host_blame_start(host, end->failure);
    if (!host_settle(host, failure_ending(host)))
        return;
    describe_exit(host, end, when);
    if (never_connected && end->exit_code == RUNTIME_MISSING)
        buffer_printf(&host->problem,
                      "\nThe .NET runtime that it needs is missing: install it, choose another "
                      "with --framework, or set DOTNET_ROLL_FORWARD=Major.");
    else if (never_connected && !end->signal && host->spec.program->suite->tests.count == 0)
        add_advice(host);
}

void host_blame_deadline(struct host *host)
{
    const char *when = activity(host);
    bool never_connected = host->state == STATE_CONNECTING;
    if (host->hung_up && host_settle(host, failure_ending(host))) {
        buffer_printf(&host->problem, "was stopped %s.", when);
        host->own_reason = "It closed its connection, and did not exit.";
    } else if (host_settle(host, HOST_TIMED_OUT)) {
        buffer_printf(&host->problem, "did not %s within the start-timeout of %s.",
                      never_connected ? "connect" : "finish discovery",
                      text_duration((double)host->spec.program->settings->start_timeout_ms).text);
        if (never_connected)
            add_advice(host);
    }
}
