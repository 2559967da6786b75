/* The keeper is a subreaper with one child, so every descendant, however it detached, ends up as its own. */
#include "daemon/process/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/process.h"
#include "daemon/process/procfs.h"
#include "proto/clock.h"

/* A process of another user, or one stuck in the kernel, cannot be killed and must not hang the run. */
enum { SWEEP_MOST_MS = 10 * 1000, SWEEP_POLL_MS = 20, NAMED_LEFTOVERS = 5, EXIT_NOT_STARTED = 127 };

struct keeper {
    bool keep_leftovers;
    int signals;
    bool child_alive, told_to_end;
    struct keeper_report report;
};

struct command {
    const char *folder;
    char **argv, **environment;
};

static void send_report(const struct keeper_report *report)
{
    send(KEEPER_LINE_FD, report, sizeof *report, MSG_NOSIGNAL);
}

static char **take_strings(char **at, size_t count, struct arena *arena)
{
    char **strings = arena_alloc(arena, count + 1, sizeof *strings);
    for (size_t i = 0; i < count; i++, *at += strlen(*at) + 1)
        strings[i] = *at;
    return strings;
}

static int read_orders(struct keeper *keeper, struct arena *arena, struct command *ret)
{
    AUTO_CLOSE int fd = KEEPER_ORDERS_FD;
    off_t size = lseek(fd, 0, SEEK_END);
    if (size <= (off_t)sizeof(struct keeper_orders) || fcntl(KEEPER_LINE_FD, F_SETFD, FD_CLOEXEC) < 0)
        return -1;
    struct keeper_orders *orders = mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    if (orders == MAP_FAILED)
        return -1;
    char *at = (char *)(orders + 1);
    keeper->keep_leftovers = orders->keep_leftovers;
    ret->folder = take_strings(&at, 1, arena)[0];
    ret->argv = take_strings(&at, orders->argument_count, arena);
    ret->environment = take_strings(&at, orders->variable_count, arena);
    return 0;
}

/* Returns only on failure, with errno set. */
static enum keeper_news become(const struct command *command)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    setsid();
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (chdir(command->folder) < 0)
        return KEEPER_CANNOT_ENTER;
    environ = command->environment;
    /* execvp would hand a file that is no program to the shell. */
    if (strchr(command->argv[0], '/'))
        execv(command->argv[0], command->argv);
    else
        execvp(command->argv[0], command->argv);
    return KEEPER_CANNOT_START;
}

/* By fork, because posix_spawn cannot make the child die with a keeper that is killed. */
static struct keeper_report start_child(const struct command *command)
{
    struct keeper_report report = { .news = KEEPER_STARTED };
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) < 0 || (report.pid = fork()) < 0)
        return (struct keeper_report){ .news = KEEPER_CANNOT_START, .errnum = errno };
    if (report.pid == 0) {
        report.news = become(command);
        report.errnum = errno;
        _exit(write(failure[1], &report, sizeof report) < 0 ? EXIT_FAILURE : EXIT_NOT_STARTED);
    }
    close(failure[1]);
    if (read(failure[0], &report, sizeof report) > 0)
        wait(NULL);
    close(failure[0]);
    return report;
}

/* Returns whether any child remains. */
static bool reap(struct keeper *keeper)
{
    int status;
    struct rusage usage;
    pid_t pid;
    while ((pid = wait4(-1, &status, WNOHANG, &usage)) > 0) {
        if (pid != keeper->report.pid || !keeper->child_alive)
            continue;
        keeper->child_alive = false;
        keeper->report.wait_status = status;
        keeper->report.peak_bytes = usage.ru_maxrss * 1024;
    }
    return pid == 0;
}

static void await_news(struct keeper *keeper, int most_ms)
{
    struct pollfd sources[] = { { keeper->signals, POLLIN, 0 },
                                { keeper->told_to_end ? -1 : KEEPER_LINE_FD, POLLIN, 0 } };
    poll(sources, LENGTH(sources), most_ms);
    keeper->told_to_end |= sources[1].revents != 0;
    for (struct signalfd_siginfo signal; read(keeper->signals, &signal, sizeof signal) > 0;)
        keeper->told_to_end |= signal.ssi_signo != SIGCHLD;
    reap(keeper);
}

/* Only direct children are killed, since only their pids cannot have been reused. Each round adopts
 * the next. */
static void sweep(struct keeper *keeper)
{
    if (keeper->child_alive)
        kill(-keeper->report.pid, SIGKILL);
    int64_t deadline_ms = clock_monotonic_ms() + SWEEP_MOST_MS;
    while (reap(keeper) && clock_monotonic_ms() < deadline_ms) {
        pid_vec children = { 0 };
        procfs_children(getpid(), &children);
        VEC_EACH (child, &children)
            kill(*child, SIGKILL);
        free(children.items);
        await_news(keeper, SWEEP_POLL_MS);
    }
}

static void count_leftovers(struct keeper_report *report)
{
    pid_vec tree = { 0 };
    procfs_descendants(getpid(), &tree);
    SCOPED(buffer_drop) struct buffer names = { 0 };
    VEC_EACH (pid, &tree)
        if (procfs_resident_bytes(*pid) > 0 && ++report->leftovers <= NAMED_LEFTOVERS)
            buffer_printf(&names, "%s%s", names.length ? ", " : "", procfs_name(*pid).text);
    snprintf(report->leftover_names, sizeof report->leftover_names, "%s", buffer_text(&names));
    free(tree.items);
}

static bool died_of_sigkill(const struct keeper_report *report)
{
    return WIFSIGNALED(report->wait_status) && WTERMSIG(report->wait_status) == SIGKILL;
}

/* A shell, or a dump extension's controller, passes its child's signal on as a status. */
static bool met_sigkill(const struct keeper_report *report)
{
    return died_of_sigkill(report) || report->wait_status == W_EXITCODE(128 + SIGKILL, 0);
}

static void keep(struct keeper *keeper)
{
    struct keeper_report *report = &keeper->report;
    int64_t earlier_oom_kills = procfs_oom_kills();
    keeper->child_alive = true;
    report->wait_status = W_EXITCODE(0, SIGKILL);
    report->peak_bytes = -1;
    while (keeper->child_alive && !keeper->told_to_end)
        await_news(keeper, -1);
    if (keeper->child_alive) {
        sweep(keeper);
        report->killed = died_of_sigkill(report);
    } else if (!keeper->keep_leftovers && reap(keeper)) {
        count_leftovers(report);
        sweep(keeper);
    }
    report->out_of_memory = !report->killed && met_sigkill(report) && procfs_oom_kills() > earlier_oom_kills;
    report->news = KEEPER_ENDED;
    send_report(report);
    if (keeper->keep_leftovers && !report->killed) {
        while (reap(keeper) && !keeper->told_to_end)
            await_news(keeper, -1);
        sweep(keeper);
    }
}

static int watch_signals(void)
{
    static const int watched[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGQUIT };
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH(watched); i++)
        sigaddset(&set, watched[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    return signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
}

int keeper_main(int argc, char **argv)
{
    struct keeper keeper = { 0 };
    struct command command;
    SCOPED(arena_drop) struct arena arena = { 0 };
    if (argc != 2 || read_orders(&keeper, &arena, &command) < 0) {
        fprintf(stderr, "%s: --keeper is not for use by hand\n", argv[0]);
        return EXIT_USAGE;
    }
    prctl(PR_SET_NAME, "bobcat-keeper");
    keeper.signals = watch_signals();
    if (keeper.signals < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        keeper.report = (struct keeper_report){ .news = KEEPER_CANNOT_START, .errnum = errno };
    else
        keeper.report = start_child(&command);
    send_report(&keeper.report);
    if (keeper.report.news == KEEPER_STARTED)
        keep(&keeper);
    return EXIT_SUCCESS;
}
