#include "daemon/process/orphans.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/procfs.h"

/* This blocks the loop, so it does not wait long for what cannot be killed. */
enum { MOST_ROUNDS = 1000, ROUND_US = 1000 };

static pid_vec keepers;

static pid_t *find_keeper(pid_t pid)
{
    VEC_EACH (keeper, &keepers)
        if (*keeper == pid)
            return keeper;
    return NULL;
}

void orphans_add_keeper(pid_t keeper)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    VEC_PUSH(&keepers, keeper);
}

/* Returns whether there were any. */
static bool kill_orphans(void)
{
    pid_vec children = { 0 };
    procfs_children(getpid(), &children);
    bool found = false;
    VEC_EACH (child, &children) {
        if (find_keeper(*child))
            continue;
        found = true;
        kill(*child, SIGKILL);
        waitpid(*child, NULL, WNOHANG);
    }
    free(children.items);
    return found;
}

void orphans_reap_keeper(pid_t keeper)
{
    pid_t *known = find_keeper(keeper);
    if (!known)
        return;
    *known = keepers.items[--keepers.count];
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(keeper, &status, 0));
    for (int round = 0; WIFSIGNALED(status) && round < MOST_ROUNDS && kill_orphans(); round++)
        usleep(ROUND_US);
}
