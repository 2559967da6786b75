/* daemon/host/host_inside.h: a host's state, shared by its conversation (host.c) and its end (host_end.c). */
#pragma once
#include "daemon/host/batch.h"
#include "daemon/host/link.h"
#include "daemon/host/listing.h"

enum host_state {
    STATE_NEW,
    STATE_LISTING, /* xUnit's own listing, in a process of its own */
    STATE_CONNECTING,
    STATE_IDLE,
    STATE_DISCOVERING,
    STATE_SORTING_OUT, /* the second discovery, which leaves out the explicit tests */
    STATE_RUNNING,
    STATE_LEAVING, /* told to exit */
    STATE_DYING,   /* killed, or gone wrong */
    STATE_ENDED,
};

struct host {
    struct event_base *base;
    struct host_spec spec;
    const char *results_folder; /* the one in use */
    struct event *step, *deadline;

    /* What the caller has asked for. `advance` acts on it, from the event loop. */
    bool to_discover, released, serial;
    struct batch *batch;

    enum host_state state;
    enum host_ending ending; /* from STATE_LEAVING on, or once there is a problem */
    struct buffer problem, complaints;
    const char *own_reason; /* for killing it, which its exit status cannot tell */
    struct process *process;
    struct link *link;
    bool has_run, hung_up;
    pid_t pid, controller_pid; /* 0 for none */
    int64_t launched_ms, start_ms;
    struct listing listing;
    struct arena arena;
};

/* Decides how the host ends. The first cause stands, and what follows a finished job changes nothing:
 * those calls return false. */
bool host_settle(struct host *host, enum host_ending ending);
/* Keeps something that the host logged, for the account of its end. */
void host_complain(struct host *host, const char *text);

/* Each of these settles the ending, and words the problem. */
void host_blame_start(struct host *host, const char *reason);
void host_blame_answer(struct host *host, const char *error);
void host_blame_nonsense(struct host *host, const char *nonsense);
void host_blame_deadline(struct host *host);
void host_blame_exit(struct host *host, const struct process_end *end);

/* Calls `ended`, which may drop the host. `process` is null if there was none. */
void host_finish(struct host *host, const struct process_end *process);
