#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "tests/e2e/harness.h"
#include "tests/e2e/harness_inside.h"

/* A wait gives up after two minutes of sleep, which only a fault can use up. */
enum { TURN_US = 10 * 1000, MOST_TURNS = 12 * 1000, LEFTOVER_TURNS = 3 * 1000 };

static VEC(struct job *) jobs;

/* Orphans come here too, as they would to init. */
static bool reap(void)
{
    int status;
    pid_t pid;
    while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
        VEC_EACH (job, &jobs)
            if ((*job)->pid == pid && !(*job)->ended) {
                (*job)->ended = true;
                (*job)->exit_code =
                    WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNALLED + WTERMSIG(status);
            }
    return pid == 0;
}

void harness_end_descendants(void)
{
    while (reap()) {
        pid_vec children = { 0 };
        procfs_children(getpid(), &children);
        VEC_EACH (child, &children)
            kill(*child, SIGKILL);
        free(children.items);
        usleep(TURN_US / 10);
    }
}

void await_turn(int turn, const char *what, const char *file, int line)
{
    if (turn == MOST_TURNS) {
        const struct job *last = jobs.count ? refresh(*VEC_LAST(&jobs)) : NULL;
        ck_abort_msg("%s:%d: never in %s: %s\n%.3000s", file, line, scratch(), what,
                     last ? all_output(last) : "");
    }
    usleep(TURN_US);
    reap();
}

static void spawn_job(struct job *job)
{
    sigset_t all;
    sigfillset(&all);
    SCOPED(posix_spawnattr_destroy) posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);
    SCOPED(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, job->out_path, O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, job->err_path, O_WRONLY | O_CREAT | O_APPEND,
                                     0600);
    const char *argv[] = { "sh", "-c", job->command, NULL };
    ck_assert_int_eq(posix_spawnp(&job->pid, "sh", &actions, &attributes, (char *const *)argv, environ), 0);
}

PRINTF(2, 0) static struct job *start_job(const char *prefix, const char *format, va_list arguments)
{
    AUTO_FREE char *rest = xvasprintf(format, arguments);
    struct job *job = arena_alloc(&harness_arena, 1, sizeof *job);
    *job = (struct job){ .command = printed("%s%s", prefix, rest), .exit_code = -1, .out = "", .err = "" };
    job->out_path = printed("%s/.harness/%zu.out", scratch(), jobs.count);
    job->err_path = printed("%s/.harness/%zu.err", scratch(), jobs.count);
    spawn_job(job);
    VEC_PUSH(&jobs, job);
    return job;
}

#define JOB_FUNCTION(name, prefix, then)                                                                     \
    struct job *name(const char *format, ...)                                                                \
    {                                                                                                        \
        va_list arguments;                                                                                   \
        va_start(arguments, format);                                                                         \
        struct job *job = start_job(prefix, format, arguments);                                              \
        va_end(arguments);                                                                                   \
        return then(job);                                                                                    \
    }

JOB_FUNCTION(ctl, "exec bobcatctl ", await_end)
JOB_FUNCTION(ctl_start, "exec bobcatctl ", refresh)
JOB_FUNCTION(shell, "", await_end)
JOB_FUNCTION(shell_start, "", refresh)

struct job *refresh(struct job *job)
{
    reap();
    job->out = read_file(job->out_path);
    job->err = read_file(job->err_path);
    return job;
}

struct job *await_end(struct job *job)
{
    for (int turn = 0; !job->ended; turn++)
        await_turn(turn, printed("the end of %s", job->command), __FILE__, __LINE__);
    return refresh(job);
}

const char *all_output(const struct job *job)
{
    return printed("%s%s", job->out, job->err);
}

void await_output(struct job *job, const char *part)
{
    for (int turn = 0; !strstr(all_output(refresh(job)), part); turn++) {
        ck_assert_msg(!job->ended, "'%s' ended without '%s':\n%.3000s", job->command, part, all_output(job));
        await_turn(turn, part, __FILE__, __LINE__);
    }
}

void await_file(const char *path)
{
    for (int turn = 0; !path_exists(path); turn++)
        await_turn(turn, path, __FILE__, __LINE__);
}

static const char *last_part(const char *text)
{
    enum { SHOWN_BYTES = 3000 };
    return strlen(text) > SHOWN_BYTES ? strchr(text, '\0') - SHOWN_BYTES : text;
}

struct job *check_exit(struct job *job, int code, const char *file, int line)
{
    await_end(job);
    ck_assert_msg(job->exit_code == code, "%s:%d: exit %d, not %d, from '%s' in %s:\n%s%s", file, line,
                  job->exit_code, code, job->command, scratch(), last_part(job->out), last_part(job->err));
    return job;
}

pid_t daemon_pid(void)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    const char *path = getenv("BOBCAT_SOCKET");
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path ? path : "");
    AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct ucred peer = { 0 };
    if (path && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
    return peer.pid;
}

struct job *daemon_start(const char *arguments)
{
    struct job *job = shell_start("exec bobcatd %s", arguments);
    AWAIT(job->ended || daemon_pid() == job->pid);
    ck_assert_msg(!job->ended, "the daemon ended:\n%s", all_output(refresh(job)));
    return job;
}

void daemon_kill(int signal)
{
    pid_t pid = daemon_pid();
    ck_assert_msg(pid > 0, "no daemon is listening");
    kill(pid, signal);
    AWAIT(!is_alive(pid));
}

bool is_alive(pid_t pid)
{
    const char *name_end = strrchr(read_file(printed("/proc/%d/stat", pid)), ')');
    return name_end && !strchr("ZX", name_end[2]);
}

static const char *processes_left(pid_t spared)
{
    pid_vec tree = { 0 };
    procfs_descendants(getpid(), &tree);
    const char *left = "";
    VEC_EACH (pid, &tree)
        if (*pid != spared && is_alive(*pid))
            left = printed("%s %s (%d)", left, procfs_name(*pid).text, *pid);
    free(tree.items);
    return left;
}

void assert_no_process_left(void)
{
    pid_t daemon = daemon_pid();
    /* A process that is being adopted can be missed, so one empty look is not enough. */
    for (int turn = 0, empty_looks = 0; empty_looks < 2; turn++) {
        const char *left = processes_left(daemon);
        empty_looks = *left ? 0 : empty_looks + 1;
        ck_assert_msg(turn < LEFTOVER_TURNS, "still alive:%s", left);
        await_turn(turn, left, __FILE__, __LINE__);
    }
}
