/* daemon/control/follow.h: one reader's place in one run's journal. Only whole lines are sent. */
#pragma once
#include "daemon/control/daemon.h"
#include "daemon/store/feed.h"

struct follow {
    char *run_id;
    int journal, status; /* -1 for a run without a record */
    off_t sent;

    /* Once it has ended. */
    enum exit_code exit_code;
    char *next;
};

/* Any run that the state folder or this daemon knows. `which` is as for runs_find_folder. */
int follow_find(struct daemon *daemon, const char *which, const char *worktree, struct follow *ret,
                struct error *err);
int follow_open(struct daemon *daemon, const char *folder, struct follow *ret, struct error *err);
/* As run_holder. */
pid_t follow_holder(const struct follow *follow, const struct daemon *daemon);
/* Gives `feed`, which may be null, what is new. Returns true once the run has ended; by then the feed has had
 * run_finished, or a gap. */
bool follow_advance(struct follow *follow, const struct daemon *daemon, struct feed *feed);
void follow_drop(struct follow *follow);
