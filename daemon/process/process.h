/* daemon/process/process.h: the only place that spawns. Each child runs under a keeper, which ends the
 * child's whole tree when the child ends, when it is told to, or when this process dies. Callbacks come from
 * the event loop, never from inside one of these calls. */
#pragma once
#include <event2/event.h>
#include <sys/types.h>

#include "proto/error.h"

struct process;

struct process_end {
    int exit_code;       /* -1 unless it exited */
    int signal;          /* 0 unless one ended it */
    const char *failure; /* why it could not be started at all, or null */
    bool killed, timed_out, out_of_memory;
    unsigned leftovers;         /* descendants that outlived it, and were ended */
    const char *leftover_names; /* a few of them, or null */
    int64_t peak_bytes;         /* its own; -1 when unknown */
    const char *output;         /* the last lines that it printed, as clean text; never null */
};

/* Strings and arrays are needed only during process_start. */
struct process_spec {
    const char *const *argv; /* argv[0] is looked for on the PATH of `environment` */
    char *const *environment;
    const char *folder;
    const char *log_path; /* gets both outputs, bounded, and says what was cut; may be null */
    int64_t timeout_ms;   /* 0 is none */
    bool keep_leftovers;  /* on_end comes when the child ends, but its descendants live until process_drop */

    void (*on_start)(void *user, pid_t pid); /* may be null */
    /* If set, takes standard output instead. */
    void (*on_stdout)(void *user, const char *bytes, size_t length);
    void (*on_end)(void *user, const struct process_end *end); /* once, when the whole tree is gone */
    void *user;
};

int process_start(struct event_base *base, const struct process_spec *spec, struct process **ret,
                  struct error *err);
/* Kills the tree; on_end follows. */
void process_kill(struct process *process);
/* The resident size of the whole tree, or -1. */
int64_t process_memory(const struct process *process);
/* Ends what is left of the tree, and waits for that. No callback follows. May be called from on_end. */
void process_drop(struct process **process);

bool process_succeeded(const struct process_end *end);
/* Appends "exit status 3", "timed out" or the like, and then the output on further lines. */
void process_describe(struct buffer *out, const struct process_end *end);

/* Runs the event loop until the process ends, or is killed because `*cancelled` (may be null) became true.
 * Not for use inside a callback. spec->on_end is not used; the result's strings live in `arena`. */
struct process_end process_run(struct event_base *base, const struct process_spec *spec,
                               const bool *cancelled, struct arena *arena);

/* Starts this very program in another role, in its own session and with no keeper. It gets fds[N] as its
 * descriptor N (-1 is /dev/null), and no others. `argv` includes argv[0]. The caller reaps it. */
int process_start_role(const char *const *argv, const int *fds, size_t fd_count, pid_t *ret,
                       struct error *err);
/* `bobcatd --keeper ...`, with the whole command line. */
int keeper_main(int argc, char **argv);

/* Bytes that new processes could use without swapping, within cgroup limits; or -1. */
int64_t memory_available(void);
