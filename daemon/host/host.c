#include "daemon/host/host.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

#include "daemon/host/batch.h"
#include "daemon/host/discovery.h"
#include "daemon/host/link.h"
#include "daemon/host/listing.h"
#include "proto/clock.h"
#include "proto/text.h"

enum { EXIT_GRACE_MS = 5000, COMPLAINTS_MOST_BYTES = 64 * 1024 };

enum host_state {
    STATE_NEW,
    STATE_LISTING, /* xUnit's own listing, in a process of its own */
    STATE_CONNECTING,
    STATE_IDLE,
    STATE_DISCOVERING,
    STATE_SORTING_OUT, /* the second discovery, which leaves out the explicit tests */
    STATE_RUNNING,
    STATE_LEAVING, /* told to exit */
    STATE_DYING,   /* killed, or gone wrong */
    STATE_ENDED,
};

struct host {
    struct event_base *base;
    struct host_spec spec;
    const char *results_folder; /* the one in use */
    struct event *step, *deadline;

    /* What the caller has asked for. `advance` acts on it, from the event loop. */
    bool to_discover, released;
    struct batch *batch;

    enum host_state state;
    enum host_ending ending; /* from STATE_LEAVING on, or once there is a problem */
    struct buffer problem, complaints;
    struct process *process;
    struct link *link;
    bool hung_up;
    pid_t pid;
    int64_t launched_ms, start_ms;
    struct listing listing;
    struct arena arena;
};

static void set_deadline(struct host *host, int64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    if (ms > 0)
        event_add(host->deadline, &delay);
}

static void wake(struct host *host)
{
    event_active(host->step, 0, 0);
}

static void warn(struct host *host, const char *message)
{
    host->spec.callbacks->warning(host->spec.user, message);
}

/* The first cause stands, and what follows a finished job changes nothing. */
static bool settle(struct host *host, enum host_ending ending)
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

static void leave(struct host *host)
{
    host->state = STATE_LEAVING;
    host->ending = HOST_FINISHED;
    link_say_exit(host->link);
    set_deadline(host, EXIT_GRACE_MS);
}

/* A runtime that is killed leaves the endpoints of its debugger and diagnostics behind. */
static void remove_endpoints(const struct host *host)
{
    static const char *const kinds[] = { "dotnet-diagnostic", "clr-debug-pipe" };
    const char *folder = "/tmp";
    for (char *const *variable = host->spec.environment; *variable; variable++)
        if (text_starts(*variable, "TMPDIR=/"))
            folder = *variable + strlen("TMPDIR=");
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        AUTO_FREE char *pattern = xasprintf("%s/%s-%d-*", folder, kinds[i], host->pid);
        glob_t found = { 0 };
        glob(pattern, GLOB_NOSORT, NULL, &found);
        for (size_t j = 0; j < found.gl_pathc; j++)
            unlink(found.gl_pathv[j]);
        globfree(&found);
    }
}

static void add_paragraph(struct buffer *text, const char *paragraph)
{
    if (*paragraph)
        buffer_printf(text, "%s%s", text->length == 0 || text_ends(text->bytes, "\n") ? "" : "\n", paragraph);
}

/* `process` is null if there was none. */
static void finish(struct host *host, const struct process_end *process)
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
        if (process && !process->failure)
            add_paragraph(&problem, output.length > 0 ? "It printed:" : "It printed nothing.");
        add_paragraph(&problem, buffer_text(&output));
        end.problem = problem.bytes;
    }
    end.process.output = buffer_text(&output);
    host->state = STATE_ENDED;
    event_del(host->deadline);
    link_drop(&host->link);
    if (host->results_folder)
        rmdir(host->results_folder);
    if (end.process.signal && program->folder)
        remove_endpoints(host);
    host->spec.callbacks->ended(host->spec.user, &end);
}

static void fail_to_start(struct host *host, const char *reason)
{
    settle(host, HOST_NEVER_READY);
    buffer_printf(&host->problem, "could not be started: %s", reason);
    wake(host);
}

static void add_advice(struct host *host)
{
    buffer_printf(&host->problem, "\nIs it a Microsoft.Testing.Platform host? %s",
                  host->spec.program->framework->switch_on);
}

static void explain_exit(struct host *host, const struct process_end *end)
{
    enum { BAD_COMMAND_LINE = 5 };
    const char *when = activity(host);
    bool never_connected = host->state == STATE_CONNECTING;
    if (!settle(host, failure_ending(host)))
        return;
    if (end->failure) {
        buffer_printf(&host->problem, "could not be started: %s", end->failure);
        return;
    }
    buffer_printf(&host->problem, "ended with %s %s.", text_exit(end->exit_code, end->signal).text, when);
    if (never_connected && end->exit_code == BAD_COMMAND_LINE &&
        host->spec.program->arguments.words.count > 0)
        buffer_printf(&host->problem, "\nThat status means that it does not accept the host arguments.");
    else if (never_connected && !end->signal && host->spec.program->suite->tests.count == 0)
        add_advice(host);
}

static void on_process_start(void *user, pid_t pid)
{
    struct host *host = user;
    host->pid = pid;
    host->spec.callbacks->started(host->spec.user, pid);
}

static void on_process_end(void *user, const struct process_end *end)
{
    struct host *host = user;
    link_drain(host->link);
    explain_exit(host, end);
    finish(host, end);
}

static void on_ready(void *user, pid_t pid)
{
    struct host *host = user;
    if (host->state != STATE_CONNECTING)
        return;
    host->state = STATE_IDLE;
    host->start_ms = clock_monotonic_ms() - host->launched_ms;
    if (!host->to_discover)
        event_del(host->deadline);
    /* Until the keeper has named its child, there is no telling whether this is another process. */
    if (pid > 0 && host->pid > 0 && pid != host->pid)
        on_process_start(host, pid);
    wake(host);
}

static int on_node(void *user, struct node *node, struct error *err)
{
    struct host *host = user;
    struct suite *suite = host->spec.program->suite;
    if (host->state == STATE_DISCOVERING) {
        uint32_t id = discovery_add(host->spec.program, suite, node, err);
        if (id == NO_ID)
            return -1;
        listing_describe(&host->listing, &suite->tests.items[id]);
    } else if (host->state == STATE_SORTING_OUT) {
        uint32_t id = suite_find(suite, node->uid, strlen(node->uid));
        if (id != NO_ID)
            suite->tests.items[id].is_explicit = false;
    } else if (host->batch && host->batch->asked) {
        batch_report(host->batch, node, host->spec.callbacks, host->spec.user);
    }
    return 0;
}

static void on_logged(void *user, const char *text)
{
    struct host *host = user;
    if (host->complaints.length < COMPLAINTS_MOST_BYTES)
        add_paragraph(&host->complaints, text);
}

static void complete_discovery(struct host *host)
{
    string_vec warnings = { 0 };
    host->to_discover = false;
    event_del(host->deadline);
    discovery_finish(host->spec.program, &warnings);
    VEC_EACH (warning, &warnings)
        warn(host, *warning);
    free(warnings.items);
}

/* Every test counts as explicit until it is listed again. */
static void sort_out_explicit(struct host *host)
{
    string_vec uids = { 0 };
    VEC_EACH (test, &host->spec.program->suite->tests) {
        test->is_explicit = true;
        VEC_PUSH(&uids, test->uid);
    }
    host->state = STATE_SORTING_OUT;
    link_ask(host->link, LINK_DISCOVER, &uids);
    free(uids.items);
}

static void take_discovery(struct host *host)
{
    const struct program *program = host->spec.program;
    if (host->state == STATE_DISCOVERING && program->framework->list_hides_explicit &&
        program->suite->tests.count > 0) {
        sort_out_explicit(host);
        return;
    }
    complete_discovery(host);
    if (!program->framework->runs_after_discovery) {
        leave(host);
        return;
    }
    host->state = STATE_IDLE;
    host->spec.callbacks->discovered(host->spec.user);
}

static void take_results(struct host *host)
{
    const struct framework *framework = host->spec.program->framework;
    const char *failure =
        framework->logged_failure ? strstr(buffer_text(&host->complaints), framework->logged_failure) : NULL;
    leave(host);
    if (failure)
        warn(host, arena_printf(&host->arena, "%s fails no test for this, so the verdicts stand: %s",
                                framework->name, failure));
    host->spec.callbacks->answered(host->spec.user);
}

static void on_answered(void *user, const char *error)
{
    struct host *host = user;
    const char *when = activity(host);
    if (error && settle(host, HOST_DIED)) {
        buffer_printf(&host->problem, "answered with an error %s.", when);
        add_paragraph(&host->complaints, *error ? error : "The request was cancelled.");
        link_say_exit(host->link);
        set_deadline(host, EXIT_GRACE_MS);
    } else if (host->state == STATE_RUNNING) {
        take_results(host);
    } else if (host->state < STATE_LEAVING) {
        take_discovery(host);
    }
}

static void on_lost(void *user, const char *nonsense)
{
    struct host *host = user;
    const char *when = activity(host);
    if (nonsense && settle(host, failure_ending(host))) {
        buffer_printf(&host->problem, "was stopped %s, because its messages could not be used.", when);
        add_paragraph(&host->complaints, arena_printf(&host->arena, "bobcatd: %s", nonsense));
        process_kill(host->process);
    } else if (host->state < STATE_LEAVING) {
        /* Its exit status is about to say more. */
        host->hung_up = true;
        set_deadline(host, EXIT_GRACE_MS);
    }
}

static void on_deadline(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct host *host = user;
    const char *when = activity(host);
    bool never_connected = host->state == STATE_CONNECTING;
    if (host->state == STATE_LEAVING) {
        host->spec.callbacks->lingering(host->spec.user);
        return;
    }
    if (host->hung_up && settle(host, failure_ending(host))) {
        buffer_printf(&host->problem, "closed its connection %s, and did not exit.", when);
        add_paragraph(&host->complaints, "bobcatd: the host closed its connection, and did not exit");
    } else if (settle(host, HOST_TIMED_OUT)) {
        buffer_printf(&host->problem, "did not %s within the start-timeout of %s.",
                      never_connected ? "connect" : "finish discovery",
                      text_duration((double)host->spec.program->settings->start_timeout_ms).text);
        if (never_connected)
            add_advice(host);
    }
    process_kill(host->process);
}

/* Takes over `command`. */
static void spawn(struct host *host, string_vec command, struct process_spec spec)
{
    VEC_PUSH(&command, NULL);
    spec.argv = command.items;
    spec.environment = host->spec.environment;
    spec.folder = host->spec.program->folder;
    spec.log_path = host->spec.log_path;
    spec.on_start = on_process_start;
    spec.user = host;
    host->pid = 0;
    host->launched_ms = clock_monotonic_ms();
    if (!event_pending(host->deadline, EV_TIMEOUT, NULL))
        set_deadline(host, host->spec.program->settings->start_timeout_ms);
    struct error err;
    if (process_start(host->base, &spec, &host->process, &err) < 0)
        fail_to_start(host, err.text);
    free(command.items);
}

static void launch_server(struct host *host)
{
    static const struct link_callbacks callbacks = { on_ready, on_node, on_logged, on_answered, on_lost };
    const struct program *program = host->spec.program;
    struct error err;
    host->state = STATE_CONNECTING;
    if (link_open(host->base, &callbacks, host, &host->link, &err) < 0) {
        fail_to_start(host, err.text);
        return;
    }
    string_vec command = { 0 };
    program_add_command(program, &command);
    VEC_PUSH(&command, "--server");
    VEC_PUSH(&command, "jsonrpc");
    VEC_PUSH(&command, "--client-port");
    VEC_PUSH(&command, arena_printf(&host->arena, "%u", link_port(host->link)));
    VEC_EACH (word, host->batch ? &host->batch->arguments : &program->arguments.words)
        VEC_PUSH(&command, *word);
    host->results_folder = arguments_set_outputs(&command, host->spec.results_folder, &host->arena);
    spawn(host, command, (struct process_spec){ .on_end = on_process_end });
}

static void on_listing_output(void *user, const char *bytes, size_t length)
{
    struct host *host = user;
    listing_feed(&host->listing, bytes, length);
}

/* Where the listing fails, MTP's discovery either does without it or shows the reason. */
static void on_listing_end(void *user, const struct process_end *end)
{
    struct host *host = user;
    if (host->state == STATE_LISTING) {
        listing_finish(&host->listing, process_succeeded(end));
        if (!listing_stands_alone(&host->listing)) {
            process_drop(&host->process);
            launch_server(host);
            return;
        }
        host->start_ms = clock_monotonic_ms() - host->launched_ms;
        complete_discovery(host);
        settle(host, HOST_FINISHED);
    }
    finish(host, end);
}

static void launch_listing(struct host *host)
{
    string_vec command = { 0 };
    program_add_command(host->spec.program, &command);
    listing_add_arguments(&command);
    host->state = STATE_LISTING;
    spawn(host, command, (struct process_spec){ .on_stdout = on_listing_output, .on_end = on_listing_end });
}

static void ask(struct host *host)
{
    if (host->to_discover) {
        host->state = STATE_DISCOVERING;
        link_ask(host->link, LINK_DISCOVER, &(string_vec){ 0 });
    } else if (host->batch && !host->batch->futile) {
        host->state = STATE_RUNNING;
        host->batch->asked = true;
        link_ask(host->link, LINK_RUN, &host->batch->uids);
        host->spec.callbacks->running(host->spec.user);
    } else if (host->batch || host->released) {
        leave(host);
    }
}

static void advance(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct host *host = user;
    bool needless = host->released || (host->batch && host->batch->futile);
    /* One that has not yet connected can be told nothing, and has nothing to lose. */
    if (host->state <= STATE_CONNECTING && needless) {
        settle(host, HOST_FINISHED);
        if (host->process)
            process_kill(host->process);
    }
    if (host->state == STATE_DYING && !host->process)
        finish(host, NULL);
    else if (host->state == STATE_NEW && host->to_discover && host->spec.program->framework->lists_natively)
        launch_listing(host);
    else if (host->state == STATE_NEW)
        launch_server(host);
    else if (host->state == STATE_IDLE)
        ask(host);
}

struct host *host_new(struct event_base *base, const struct host_spec *spec)
{
    struct host *host = xcalloc(1, sizeof *host);
    *host = (struct host){
        .base = base,
        .spec = *spec,
        .step = must_have(event_new(base, -1, 0, advance, host)),
        .deadline = must_have(evtimer_new(base, on_deadline, host)),
        .start_ms = -1,
        .listing = { .program = spec->program },
    };
    host->spec.environment = program_environment(spec->program, spec->environment, &host->arena);
    host->spec.log_path = arena_strdup(&host->arena, spec->log_path);
    host->spec.results_folder = arena_strdup(&host->arena, spec->results_folder);
    return host;
}

void host_discover(struct host *host)
{
    host->to_discover = true;
    wake(host);
}

void host_stand_by(struct host *host)
{
    wake(host);
}

void host_run(struct host *host, struct id_list tests, enum purpose purpose)
{
    struct error err;
    if (batch_open(host->spec.program, tests, purpose, &host->batch, &err) < 0)
        fail_to_start(host, err.text);
    wake(host);
}

void host_release(struct host *host)
{
    host->released = true;
    wake(host);
}

void host_kill(struct host *host)
{
    if (host->state == STATE_ENDED)
        return;
    settle(host, HOST_KILLED);
    event_del(host->deadline);
    if (host->process)
        process_kill(host->process);
    wake(host);
}

int64_t host_memory(const struct host *host)
{
    return host->process ? process_memory(host->process) : -1;
}

void host_drop(struct host **host)
{
    struct host *gone = MOVE(*host);
    if (!gone)
        return;
    process_drop(&gone->process);
    link_drop(&gone->link);
    batch_drop(&gone->batch);
    listing_drop(&gone->listing);
    event_free(gone->step);
    event_free(gone->deadline);
    buffer_drop(&gone->problem);
    buffer_drop(&gone->complaints);
    arena_drop(&gone->arena);
    free(gone);
}
