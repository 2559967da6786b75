#include "client/launch.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/places.h"
#include "proto/spawn.h"

enum { EXIT_WAIT_SECONDS = 2 };

/* The daemon has nowhere to complain, so what would stop it is found out here. */
static int start_daemon(const char *mode, int socket, pid_t *ret, struct error *err)
{
    AUTO_FREE char *state = places_state();
    if (places_prepare_state(state, err) < 0)
        return -1;

    AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
    if (!self)
        return error_set(err, errno, "find bobcatctl's own folder");
    AUTO_FREE char *folder = path_folder(self);
    AUTO_FREE char *program = path_join(folder, "bobcatd");
    const int fds[] = { -1, -1, -1, [DAEMON_SOCKET_FD] = socket };
    int cause = spawn_apart(program, (const char *[]){ program, mode, NULL }, fds, LENGTH(fds), ret);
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
