#include "daemon/process/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/keeper.h"
#include "daemon/process/orphans.h"
#include "daemon/process/output.h"
#include "daemon/process/procfs.h"
#include "proto/file.h"
#include "proto/text.h"
#include "proto/timer.h"

/* The drain is bounded because a descendant that is kept may go on writing. A pipe holds at most 1 MiB. */
enum { READ_BYTES = 64 * 1024, DRAIN_READS = 16 };

enum channel { CHANNEL_LINE, CHANNEL_OUTPUT, CHANNEL_STDOUT, N_CHANNELS };

struct process {
    struct process_spec spec; /* without its strings and arrays */
    const char *program, *folder;
    struct arena arena;
    pid_t keeper; /* 0 once it is reaped */
    struct event *channels[N_CHANNELS], *deadline;
    struct output output;
    struct process_end end;
    bool started, overdue, ended;
    bool in_callback, dropped; /* a drop from inside a callback takes effect after it */
};

static int channel_fd(const struct process *process, enum channel channel)
{
    return process->channels[channel] ? event_get_fd(process->channels[channel]) : -1;
}

static void close_channel(struct process *process, enum channel channel)
{
    AUTO_CLOSE int fd = channel_fd(process, channel);
    if (fd >= 0)
        event_free(MOVE(process->channels[channel]));
}

static void free_process(struct process *process)
{
    for (enum channel channel = 0; channel < N_CHANNELS; channel++)
        close_channel(process, channel);
    timer_drop(&process->deadline);
    output_drop(&process->output);
    arena_drop(&process->arena);
    free(process);
}

static void leave_callback(struct process *process)
{
    process->in_callback = false;
    if (process->dropped)
        free_process(process);
}

/* Returns whether there may be more. */
static bool read_channel(struct process *process, enum channel channel)
{
    if (!process->channels[channel] || process->dropped)
        return false;
    char bytes[READ_BYTES];
    ssize_t got = read(channel_fd(process, channel), bytes, sizeof bytes);
    if (got == 0)
        close_channel(process, channel);
    else if (got > 0 && channel == CHANNEL_OUTPUT)
        output_add(&process->output, bytes, (size_t)got);
    else if (got > 0 && !process->ended)
        process->spec.on_stdout(process->spec.user, bytes, (size_t)got);
    return got > 0;
}

static void on_printed(evutil_socket_t fd, short what, void *user)
{
    (void)what;
    struct process *process = user;
    process->in_callback = true;
    read_channel(process, fd == channel_fd(process, CHANNEL_OUTPUT) ? CHANNEL_OUTPUT : CHANNEL_STDOUT);
    leave_callback(process);
}

static void finish(struct process *process)
{
    event_del(process->channels[CHANNEL_LINE]);
    event_del(process->deadline);
    for (enum channel channel = CHANNEL_OUTPUT; channel < N_CHANNELS; channel++)
        for (int left = DRAIN_READS; left > 0 && read_channel(process, channel);)
            left--;
    output_flush(&process->output);
    process->end.output = output_last_lines(&process->output, &process->arena);
    process->ended = true;
    if (process->spec.on_end && !process->dropped)
        process->spec.on_end(process->spec.user, &process->end);
}

static void note_end(struct process *process, const struct keeper_report *report)
{
    int status = report->wait_status;
    const char *names = report->leftover_names;
    process->end = (struct process_end){
        .exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
        .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
        .killed = report->killed,
        .timed_out = report->killed && process->overdue,
        .out_of_memory = report->out_of_memory,
        .leftovers = report->leftovers,
        .leftover_names = *names ? text_clean(&process->arena, names, strlen(names)) : NULL,
        .peak_bytes = report->peak_bytes,
    };
}

static void note_failure(struct process *process, const struct keeper_report *report)
{
    bool in_folder = report->news == KEEPER_CANNOT_ENTER;
    process->end.failure =
        arena_printf(&process->arena, "cannot %s %s: %s", in_folder ? "enter" : "start",
                     in_folder ? process->folder : process->program, strerror(report->errnum));
}

static void reap_keeper(struct process *process)
{
    orphans_reap_keeper(process->keeper);
    process->keeper = 0;
}

static void note_lost_keeper(struct process *process)
{
    reap_keeper(process);
    if (process->started)
        process->end.signal = SIGKILL;
    else
        process->end.failure =
            arena_printf(&process->arena, "cannot start %s: its keeper died", process->program);
}

static void take_report(struct process *process)
{
    struct keeper_report report;
    ssize_t got = recv(channel_fd(process, CHANNEL_LINE), &report, sizeof report, MSG_DONTWAIT);
    if (got < 0 && errno == EAGAIN)
        return;
    if (got != sizeof report) {
        note_lost_keeper(process);
    } else if (report.news == KEEPER_STARTED) {
        process->started = true;
        if (process->spec.on_start)
            process->spec.on_start(process->spec.user, report.pid);
        return;
    } else if (report.news == KEEPER_ENDED) {
        note_end(process, &report);
    } else {
        note_failure(process, &report);
    }
    finish(process);
}

static void on_report(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct process *process = user;
    process->in_callback = true;
    take_report(process);
    leave_callback(process);
}

static void on_deadline(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct process *process = user;
    process->overdue = true;
    process_kill(process);
}

/* Returns the keeper's end, or -1. */
static int open_channel(struct event_base *base, struct process *process, enum channel channel)
{
    int ends[2];
    bool line = channel == CHANNEL_LINE;
    if ((line ? socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) : pipe2(ends, O_CLOEXEC)) < 0)
        return -1;
    evutil_make_socket_nonblocking(ends[0]);
    process->channels[channel] =
        must_have(event_new(base, ends[0], EV_READ | EV_PERSIST, line ? on_report : on_printed, process));
    event_add(process->channels[channel], NULL);
    return ends[1];
}

static size_t add_strings(struct buffer *out, const char *const *strings)
{
    size_t count = 0;
    for (; strings && strings[count]; count++)
        buffer_add(out, strings[count], strlen(strings[count]) + 1);
    return count;
}

/* Returns the file, or -1. */
static int write_orders(const struct process_spec *spec, const char *folder)
{
    SCOPED(buffer_drop) struct buffer strings = { 0 };
    struct keeper_orders orders = { .keep_leftovers = spec->keep_leftovers };
    buffer_add(&strings, folder, strlen(folder) + 1);
    orders.argument_count = add_strings(&strings, spec->argv);
    orders.variable_count = add_strings(&strings, (const char *const *)spec->environment);
    int fd = memfd_create("orders", MFD_CLOEXEC);
    if (fd >= 0 && (file_write_all(fd, (const char *)&orders, sizeof orders) < 0 ||
                    file_write_all(fd, strings.bytes, strings.length) < 0)) {
        descriptor_drop(&fd);
        return -1;
    }
    return fd;
}

static int start_keeper(struct event_base *base, struct process *process, const struct process_spec *spec,
                        struct error *err)
{
    AUTO_CLOSE int orders = write_orders(spec, process->folder);
    AUTO_CLOSE int line = open_channel(base, process, CHANNEL_LINE);
    AUTO_CLOSE int output = open_channel(base, process, CHANNEL_OUTPUT);
    AUTO_CLOSE int taken = spec->on_stdout ? open_channel(base, process, CHANNEL_STDOUT) : -1;
    if (orders < 0 || line < 0 || output < 0 || (spec->on_stdout && taken < 0))
        return error_set(err, errno, "open its pipes");
    const int fds[KEEPER_FD_COUNT] = { -1, taken >= 0 ? taken : output, output, line, orders };
    const char *const argv[] = { program_invocation_short_name, "--keeper", NULL };
    return process_start_role(argv, fds, LENGTH(fds), &process->keeper, err);
}

int process_start(struct event_base *base, const struct process_spec *spec, struct process **ret,
                  struct error *err)
{
    SCOPED(process_drop) struct process *process = xcalloc(1, sizeof *process);
    process->spec = (struct process_spec){
        .on_start = spec->on_start, .on_stdout = spec->on_stdout, .on_end = spec->on_end, .user = spec->user
    };
    process->program = arena_strdup(&process->arena, spec->argv[0]);
    process->folder = arena_strdup(&process->arena, spec->folder ?: ".");
    process->output = output_open(spec->log_path);
    process->end = (struct process_end){ .exit_code = -1, .peak_bytes = -1 };
    process->deadline = must_have(evtimer_new(base, on_deadline, process));
    if (start_keeper(base, process, spec, err) < 0)
        return error_wrap(err, "cannot start %s", process->program);
    orphans_add_keeper(process->keeper);
    if (spec->timeout_ms > 0)
        timer_start(process->deadline, spec->timeout_ms);
    *ret = MOVE(process);
    return 0;
}

void process_kill(struct process *process)
{
    event_del(process->deadline);
    shutdown(channel_fd(process, CHANNEL_LINE), SHUT_WR);
}

int64_t process_memory(const struct process *process)
{
    pid_vec tree = { 0 };
    procfs_descendants(process->keeper, &tree);
    int64_t bytes = 0;
    VEC_EACH (pid, &tree)
        bytes += procfs_resident_bytes(*pid);
    free(tree.items);
    return bytes > 0 ? bytes : -1;
}

void process_drop(struct process **process)
{
    struct process *dropped = MOVE(*process);
    if (!dropped)
        return;
    close_channel(dropped, CHANNEL_LINE);
    reap_keeper(dropped);
    dropped->dropped = true;
    if (!dropped->in_callback)
        free_process(dropped);
}

bool process_succeeded(const struct process_end *end)
{
    return end->exit_code == 0;
}

void process_describe(struct buffer *out, const struct process_end *end)
{
    if (end->failure)
        buffer_printf(out, "%s", end->failure);
    else if (end->timed_out)
        buffer_printf(out, "timed out");
    else if (end->out_of_memory)
        buffer_printf(out, "killed by the kernel for lack of memory");
    else
        buffer_printf(out, "%s", text_exit(end->exit_code, end->signal).text);
    if (*end->output)
        buffer_printf(out, "\n%s", end->output);
}

struct process_end process_run(struct event_base *base, const struct process_spec *spec,
                               const bool *cancelled, struct arena *arena)
{
    struct process_spec own = *spec;
    own.on_end = NULL;
    SCOPED(process_drop) struct process *process = NULL;
    struct error err;
    if (process_start(base, &own, &process, &err) < 0)
        return (struct process_end){
            .exit_code = -1, .failure = arena_strdup(arena, err.text), .peak_bytes = -1, .output = ""
        };
    while (!process->ended) {
        if (cancelled && *cancelled)
            process_kill(process);
        event_base_loop(base, EVLOOP_ONCE);
    }
    struct process_end end = process->end;
    end.failure = arena_strdup(arena, end.failure);
    end.leftover_names = arena_strdup(arena, end.leftover_names);
    end.output = arena_strdup(arena, end.output);
    return end;
}
