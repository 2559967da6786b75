#include "daemon/process/process.h"

#include "proto/spawn.h"

int process_start_role(const char *const *argv, const int *fds, size_t fd_count, pid_t *ret,
                       struct error *err)
{
    /* This link still leads to the running version after an upgrade has replaced the file. */
    int errnum = spawn_apart("/proc/self/exe", argv, fds, fd_count, ret);
    return errnum ? error_set(err, errnum, "start %s %s", argv[0], argv[1] ? argv[1] : "again") : 0;
}
