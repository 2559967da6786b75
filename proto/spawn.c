#include "proto/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <unistd.h>

#include "proto/mem.h"

/* Every source is first copied past all the targets, since one may sit where another must go. */
static int arrange_descriptors(posix_spawn_file_actions_t *actions, const int *fds, int count, int *copies)
{
    for (int target = 0; target < count; target++) {
        if (fds[target] < 0) {
            posix_spawn_file_actions_addopen(actions, target, "/dev/null", O_RDWR, 0);
            continue;
        }
        copies[target] = fcntl(fds[target], F_DUPFD_CLOEXEC, count);
        if (copies[target] < 0)
            return errno;
        posix_spawn_file_actions_adddup2(actions, copies[target], target);
    }
    return posix_spawn_file_actions_addclosefrom_np(actions, count);
}

static int spawn_alone(const char *program, const char *const *argv,
                       const posix_spawn_file_actions_t *actions, pid_t *ret)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    int errnum = posix_spawn(ret, program, actions, &attributes, (char *const *)argv, environ);
    posix_spawnattr_destroy(&attributes);
    return errnum;
}

int spawn_apart(const char *program, const char *const *argv, const int *fds, size_t fd_count, pid_t *ret)
{
    AUTO_FREE int *copies = xcalloc(fd_count, sizeof *copies);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int errnum = arrange_descriptors(&actions, fds, (int)fd_count, copies);
    if (errnum == 0)
        errnum = spawn_alone(program, argv, &actions, ret);
    posix_spawn_file_actions_destroy(&actions);
    for (size_t i = 0; i < fd_count; i++)
        if (copies[i] > 0)
            close(copies[i]);
    return errnum;
}
