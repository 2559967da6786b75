#include "client/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/places.h"

enum { EXIT_WAIT_SECONDS = 2 };

static int spawn_apart(char *const *arguments, int socket, pid_t *ret)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, DAEMON_SOCKET_FD);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, DAEMON_SOCKET_FD + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

    int cause = posix_spawn(ret, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return cause;
}

/* The daemon has nowhere to complain, so what would stop it is found out here. It leaves the caller's folder,
 * so it is told its places as absolute paths. */
static int start_daemon(char *mode, int socket, pid_t *ret, struct error *err)
{
    AUTO_FREE char *state = places_state();
    AUTO_FREE char *path = places_socket();
    if (places_prepare_state(state, err) < 0)
        return -1;
    setenv("BOBCAT_STATE_DIR", state, 1);
    setenv("BOBCAT_SOCKET", path, 1);
    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(err, errno, "find bobcatctl's own folder");
    AUTO_FREE char *folder = path_folder(self);
    AUTO_FREE char *program = path_join(folder, "bobcatd");
    int cause = spawn_apart((char *[]){ program, mode, NULL }, socket, ret);
    return cause == 0 ? 0 : error_set(err, cause, "start %s, which belongs beside bobcatctl", program);
}

static int connect_privately(struct connection *connection, struct error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_set(err, errno, "make a socket for the daemon");
    connection->socket = ends[0];
    int result = start_daemon("--private", ends[1], &connection->private_daemon, err);
    close(ends[1]);
    return result;
}

int launch_connect(const struct invocation *invocation, struct connection *ret, struct error *err)
{
    *ret = (struct connection){ .socket = -1 };
    if (invocation->private_daemon)
        return connect_privately(ret, err);
    const char *ci = getenv("CI");
    bool may_start = invocation->command != COMMAND_SHUTDOWN;
    bool may_listen = may_start && !(ci && *ci);
    AUTO_FREE char *path = places_socket();
    AUTO_CLOSE int listener = -1;
    if (places_connect(path, &ret->socket, may_listen ? &listener : NULL, err) < 0)
        return -1;
    pid_t daemon;
    if (listener >= 0)
        return start_daemon("--on-demand", listener, &daemon, err);
    return ret->socket < 0 && may_start ? connect_privately(ret, err) : 0;
}

void launch_await_exit(const struct connection *connection)
{
    if (connection->private_daemon == 0)
        return;
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child, NULL);
    while (waitpid(connection->private_daemon, NULL, WNOHANG) == 0 &&
           sigtimedwait(&child, NULL, &(struct timespec){ .tv_sec = EXIT_WAIT_SECONDS }) > 0)
        continue;
}
