#include "daemon/control/runners.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/control/service.h"
#include "daemon/process/process.h"
#include "proto/clock.h"
#include "proto/file.h"
#include "proto/handover.h"

enum { TOLD_RUNS_KEPT = 20 };

struct runner {
    LIST_ENTRY(runner) link;
    struct daemon *daemon;
    pid_t pid;
    int socket; /* -1 for the one that reclaims */
    struct event *readable;
    struct lines news;
    struct told_run *run; /* started, and not finished */
};

static void told_run_drop(struct daemon *daemon, struct told_run *run)
{
    TAILQ_REMOVE(&daemon->told_runs, run, link);
    arena_drop(&run->arena);
    free(run);
}

static void forget_old_runs(struct daemon *daemon)
{
    size_t ended = 0;
    for (struct told_run *run = TAILQ_FIRST(&daemon->told_runs), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        if (!status_is_live(&run->status) && ++ended > TOLD_RUNS_KEPT)
            told_run_drop(daemon, run);
    }
}

const struct told_run *told_run_find(const struct daemon *daemon, const char *prefix)
{
    for (const struct told_run *run = TAILQ_FIRST(&daemon->told_runs); run; run = TAILQ_NEXT(run, link))
        if (*prefix && strncasecmp(run->status.run, prefix, strlen(prefix)) == 0)
            return run;
    return NULL;
}

static const char *suite_of(const struct run_status *status)
{
    return status->suite ?: "a suite";
}

static void end_run(struct runner *runner, enum run_state state, int64_t exit_code)
{
    struct run_status *status = &MOVE(runner->run)->status;
    status->state = state;
    status->exit_code = exit_code;
    status->updated_ms = clock_now_ms();
    if (state == RUN_FINISHED)
        service_log(LOG_INFO, status->run, "run %s of %s finished with exit code %d", status->run,
                    suite_of(status), (int)exit_code);
    else
        service_log(LOG_ERR, status->run, "run %s of %s was interrupted", status->run, suite_of(status));
    forget_old_runs(runner->daemon);
}

static void start_run(struct runner *runner, const struct run_event *event)
{
    if (runner->run)
        end_run(runner, RUN_INTERRUPTED, EXIT_UNKNOWN);
    struct told_run *run = runner->run = xcalloc(1, sizeof *run);
    struct arena *arena = &run->arena;
    run->pid = runner->pid;
    run->recorded = event->folder && text_starts(event->folder, runner->daemon->state_folder);
    run->status = status_new(arena_strdup(arena, event->run), NULL, arena_strdup(arena, event->worktree));
    run->status.state = RUN_RUNNING;
    run->status.suite = arena_strdup(arena, event->suite);
    TAILQ_INSERT_HEAD(&runner->daemon->told_runs, run, link);
    service_log(LOG_INFO, event->run, "run %s of %s started", event->run, suite_of(&run->status));
}

static void take_news(struct runner *runner, const char *line, size_t length)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct run_event event;
    struct error ignored;
    if (event_read(&arena, line, length, &event, &ignored) < 0 || !event.run)
        return;
    if (event.type == EVENT_RUN_STARTED) {
        start_run(runner, &event);
    } else if (event.type == EVENT_GAP) {
        service_log(LOG_WARNING, event.run, "run %s is not being recorded: %s", event.run,
                    event.reason ?: "");
    } else if (event.type == EVENT_RUN_FINISHED && runner->run) {
        memcpy(runner->run->status.verdicts, event.verdicts, sizeof event.verdicts);
        runner->run->status.stop = event.stop;
        runner->run->status.next = arena_strdup(&runner->run->arena, event.next);
        end_run(runner, RUN_FINISHED, event.exit_code);
    }
    daemon_changed(runner->daemon);
}

static void on_news(evutil_socket_t socket, short what, void *user)
{
    (void)what;
    struct runner *runner = user;
    ssize_t got;
    while ((got = lines_read(&runner->news, socket)) > 0) {
        size_t length;
        for (const char *line; (line = lines_next(&runner->news, &length));)
            take_news(runner, line, length);
    }
    if (got == 0 || errno != EAGAIN)
        event_del(runner->readable);
}

static void runner_add(struct daemon *daemon, pid_t pid, int socket)
{
    struct runner *runner = xcalloc(1, sizeof *runner);
    *runner = (struct runner){ .daemon = daemon, .pid = pid, .socket = socket, .news.most = LINE_MOST_BYTES };
    if (socket >= 0) {
        evutil_make_socket_nonblocking(socket);
        runner->readable = must_have(event_new(daemon->base, socket, EV_READ | EV_PERSIST, on_news, runner));
        event_add(runner->readable, NULL);
    }
    LIST_INSERT_HEAD(&daemon->runners, runner, link);
}

static void runner_drop(struct runner *runner)
{
    LIST_REMOVE(runner, link);
    if (runner->readable)
        event_free(runner->readable);
    descriptor_drop(&runner->socket);
    lines_drop(&runner->news);
    free(runner);
}

static int write_request(int fd, const struct peer *peer, const char *request, size_t length)
{
    size_t rest_length;
    const char *rest = lines_rest(&peer->lines, &rest_length);
    if (file_write_all(fd, request, length) < 0 || file_write_all(fd, "\n", 1) < 0 ||
        file_write_all(fd, rest, rest_length) < 0)
        return -1;
    return lseek(fd, 0, SEEK_SET) < 0 ? -1 : 0;
}

int runners_start(const struct peer *peer, const char *request, size_t length, struct error *err)
{
    AUTO_CLOSE int memory = memfd_create("request", MFD_CLOEXEC);
    int pair[2];
    if (memory < 0 || write_request(memory, peer, request, length) < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair) < 0)
        return error_set(err, errno, "start a runner");
    AUTO_CLOSE int theirs = pair[1];
    const int fds[] = { [RUNNER_REQUEST_FD] = memory,
                        [STDOUT_FILENO] = -1,
                        [STDERR_FILENO] = STDERR_FILENO,
                        [RUNNER_CLIENT_FD] = peer->socket,
                        [RUNNER_DAEMON_FD] = theirs };
    const char *argv[] = { "bobcatd", "--runner", peer->daemon->state_folder, NULL };
    pid_t pid;
    if (process_start_role(argv, fds, LENGTH(fds), &pid, err) < 0) {
        close(pair[0]);
        return -1;
    }
    runner_add(peer->daemon, pid, pair[0]);
    return 0;
}

void runners_reclaim(struct daemon *daemon)
{
    const char *argv[] = { "bobcatd", "--reclaim", daemon->state_folder, NULL };
    const int fds[] = { -1, -1, STDERR_FILENO };
    struct error err;
    pid_t pid;
    if (process_start_role(argv, fds, LENGTH(fds), &pid, &err) < 0)
        service_log(LOG_WARNING, NULL, "%s", err.text);
    else
        runner_add(daemon, pid, -1);
}

static void runner_ended(struct runner *runner, int status)
{
    struct daemon *daemon = runner->daemon;
    bool served = runner->socket >= 0;
    if (served)
        on_news(runner->socket, EV_READ, runner);
    bool unexpected = served && (runner->run || WIFSIGNALED(status));
    if (unexpected)
        service_log(LOG_ERR, runner->run ? runner->run->status.run : NULL, "runner %d died with %s",
                    runner->pid,
                    text_exit(WEXITSTATUS(status), WIFSIGNALED(status) ? WTERMSIG(status) : 0).text);
    if (runner->run)
        end_run(runner, RUN_INTERRUPTED, EXIT_UNKNOWN);
    runner_drop(runner);
    if (unexpected)
        runners_reclaim(daemon);
    daemon_changed(daemon);
}

void runners_reap(struct daemon *daemon)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct runner *runner = LIST_FIRST(&daemon->runners);
        while (runner && runner->pid != pid)
            runner = LIST_NEXT(runner, link);
        if (runner)
            runner_ended(runner, status);
    }
}

void runners_stop(const struct daemon *daemon)
{
    for (const struct runner *runner = LIST_FIRST(&daemon->runners); runner; runner = LIST_NEXT(runner, link))
        if (runner->socket >= 0)
            kill(runner->pid, daemon->stopping ? SIGUSR1 : SIGTERM);
}

size_t runners_count(const struct daemon *daemon)
{
    size_t count = 0;
    for (const struct runner *runner = LIST_FIRST(&daemon->runners); runner; runner = LIST_NEXT(runner, link))
        count += runner->socket >= 0;
    return count;
}

void runners_drop(struct daemon *daemon)
{
    for (struct runner *runner = LIST_FIRST(&daemon->runners), *next; runner; runner = next) {
        next = LIST_NEXT(runner, link);
        if (runner->socket < 0)
            kill(runner->pid, SIGTERM);
        runner_drop(runner);
    }
    for (struct told_run *run = TAILQ_FIRST(&daemon->told_runs), *next; run; run = next) {
        next = TAILQ_NEXT(run, link);
        told_run_drop(daemon, run);
    }
}
