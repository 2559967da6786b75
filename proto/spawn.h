/* proto/spawn.h: starting one of Bobcat's own programs, with nothing of the caller's but its environment. */
#pragma once
#include <sys/types.h>

/* The child gets a session of its own, default signals, and fds[N] as descriptor N, where -1 is /dev/null;
 * it gets no other descriptor. Returns 0 or an errno value. */
int spawn_apart(const char *program, const char *const *argv, const int *fds, size_t fd_count, pid_t *ret);
