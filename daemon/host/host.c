#include "daemon/host/host.h"

#include <string.h>

#include "daemon/host/discovery.h"
#include "daemon/host/host_inside.h"
#include "proto/clock.h"
#include "proto/timer.h"

static void set_deadline(struct host *host, int64_t ms)
{
    if (ms > 0)
        timer_start(host->deadline, ms);
}

static void wake(struct host *host)
{
    event_active(host->step, 0, 0);
}

static void warn(struct host *host, const char *message)
{
    host->spec.callbacks->warning(host->spec.user, message);
}

static void leave(struct host *host)
{
    /* The hang-dump extension never exits unless tests have run. */
    if (host->controller_pid && !host->has_run && !host->spec.program->arguments.rewrite_files) {
        host_settle(host, HOST_FINISHED);
        process_kill(host->process);
        return;
    }
    host->state = STATE_LEAVING;
    host->ending = HOST_FINISHED;
    link_say_exit(host->link);
    set_deadline(host, HOST_EXIT_GRACE_MS);
}

static void fail_to_start(struct host *host, const char *reason)
{
    host_blame_start(host, reason);
    wake(host);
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
    host_blame_exit(host, end);
    host_finish(host, end);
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
    if (pid > 0 && host->pid > 0 && pid != host->pid) {
        host->controller_pid = host->pid;
        on_process_start(host, pid);
    }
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
    } else if (host->has_run) {
        batch_report(host->batch, node, host->spec.callbacks, host->spec.user);
    }
    return 0;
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
    if (host->state == STATE_DISCOVERING && program->framework->explicit_attribute &&
        program->suite->tests.count > 0) {
        sort_out_explicit(host);
        return;
    }
    complete_discovery(host);
    if (program->framework->lists_natively && host->listing.tests.tests.count == 0 &&
        program->suite->tests.count > 0)
        warn(host,
             "xUnit's own listing (-list discovery/json) failed, so collections are not kept together, and "
             "explicit tests are not known as such.");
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
    if (host->state >= STATE_LEAVING)
        return;
    if (error) {
        host_blame_answer(host, error);
        link_say_exit(host->link);
        set_deadline(host, HOST_EXIT_GRACE_MS);
    } else if (host->state == STATE_RUNNING) {
        take_results(host);
    } else {
        take_discovery(host);
    }
}

static void on_logged(void *host, const char *text)
{
    host_complain(host, text);
}

static void on_lost(void *user, const char *nonsense)
{
    struct host *host = user;
    if (host->state >= STATE_LEAVING)
        return;
    if (nonsense) {
        host_blame_nonsense(host, nonsense);
        process_kill(host->process);
    } else {
        /* Its exit status is about to say more. */
        host->hung_up = true;
        set_deadline(host, HOST_EXIT_GRACE_MS);
    }
}

static void on_deadline(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct host *host = user;
    if (host->state == STATE_LEAVING) {
        host->spec.callbacks->lingering(host->spec.user);
        return;
    }
    host_blame_deadline(host);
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
    struct string_list serial = program_serial_arguments(program);
    for (size_t i = 0; host->serial && i < serial.count; i++)
        VEC_PUSH(&command, serial.items[i]);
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
        host_settle(host, HOST_FINISHED);
    }
    host_finish(host, end);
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
        host->has_run = true;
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
        host_settle(host, HOST_FINISHED);
        if (host->process)
            process_kill(host->process);
    }
    if (host->state == STATE_DYING && !host->process)
        host_finish(host, NULL);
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

void host_make_serial(struct host *host)
{
    host->serial = true;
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
    host_settle(host, HOST_KILLED);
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
