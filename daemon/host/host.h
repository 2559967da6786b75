/* daemon/host/host.h: a test executable and its processes, behind Microsoft.Testing.Platform's server mode.
 * Callers speak in the ids of the suite table, and know no framework.
 * Callbacks come from the event loop, never from inside one of these calls. */
#pragma once
#include "daemon/process/process.h"
#include "daemon/suite/suite.h"
#include "proto/event.h"
#include "proto/settings.h"

/* The executable or .dll, its framework, and what discovery has learnt of it. */
struct program;

struct program_spec {
    const char *path;             /* absolute */
    struct string_list arguments; /* the user's, for every host */
    const struct settings *settings;
    struct suite *suite; /* empty, for discovery to fill */
};

/* The parts of program_open's checks that can come before anything starts. */
int program_check_path(const char *path, struct error *err);
int program_check_arguments(struct string_list arguments, struct error *err);
/* What the spec points to must outlive the program. Starts no process. */
int program_open(const struct program_spec *spec, struct program **ret, struct error *err);
/* Once the selection is final: sets each selected test's `apart`. */
void program_prepare(struct program *program);
/* Whether the files have changed since program_open. */
bool program_rebuilt(const struct program *program);
/* Whether a host gains by being started before its batch is known. */
bool program_can_stand_by(const struct program *program);
/* Host arguments that turn the framework's own parallelism off. Empty if it needs none, or the user has
 * already given that option. */
struct string_list program_serial_arguments(const struct program *program);
void program_drop(struct program **program);

struct host;

enum { HOST_EXIT_GRACE_MS = 5000 };

/* Strings are clean, bounded, and good only during the callback. */
struct host_result {
    uint32_t test;
    enum outcome outcome; /* OUTCOME_NONE says only that the test is no longer in flight */
    double duration_ms;   /* -1 when not given */
    bool superseded;      /* the framework retries it */
    const char *row;      /* the name that the host gave, where it is not the test's own */
    const char *error, *stack_trace, *output;
};

enum host_ending {
    HOST_FINISHED, /* it did all that it was asked, even if it then had to be killed */
    HOST_KILLED,   /* by host_kill, before that */
    HOST_DIED,     /* it ended, gave an error or spoke nonsense with a request open; or failed as it exited */
    HOST_NEVER_READY, /* it ended before it could be asked anything */
    HOST_REFUSED,     /* it does not accept the user's arguments, and no other host will */
    HOST_TIMED_OUT,   /* start-timeout passed before it had connected, or discovered */
};

struct host_end {
    enum host_ending ending;
    const char *problem;        /* for the last four: a whole message for the user, with the output */
    struct process_end process; /* its output includes the warnings and errors that the host logged */
    double start_ms;            /* from launch to connection, or -1 */
};

struct host_callbacks {
    /* Again, with the real host's pid, if the first process turns out to be its controller. */
    void (*started)(void *user, pid_t pid);
    /* The suite is filled, and the host can take host_run or host_release. A host that cannot be used
     * further does not call this, and ends with HOST_FINISHED instead. */
    void (*discovered)(void *user);
    /* The batch has been asked for. */
    void (*running)(void *user);
    /* Only for tests of the batch. */
    void (*test_started)(void *user, uint32_t test);
    void (*test_finished)(void *user, const struct host_result *result);
    /* A failure that belongs to no test of the batch; result->row names it. */
    void (*stray_error)(void *user, const struct host_result *result);
    /* Something that the user should know, and that changes no verdict. */
    void (*warning)(void *user, const char *message);
    /* The batch is answered, and the host has been told to exit. */
    void (*answered)(void *user);
    /* Still alive HOST_EXIT_GRACE_MS after that. The caller decides when to host_kill it. */
    void (*lingering)(void *user);
    /* Always last, when the whole tree is gone. host_drop may be called from here. */
    void (*ended)(void *user, const struct host_end *end);
};

/* Strings and the environment are copied. */
struct host_spec {
    struct program *program;
    char *const *environment;
    const char *log_path;
    const char *results_folder; /* this host's own, for coverage and the like; it does not exist yet */
    const struct host_callbacks *callbacks;
    void *user;
};

/* Starts nothing yet. A failure to start, in any call below, arrives as HOST_NEVER_READY. */
struct host *host_new(struct event_base *base, const struct host_spec *spec);
void host_discover(struct host *host);
/* Starts the process, and leaves it waiting for host_run. */
void host_stand_by(struct host *host);
/* Adds program_serial_arguments, for a host whose process has not started yet. */
void host_make_serial(struct host *host);
/* At most once. `tests` is not empty, and is copied. With PURPOSE_SILENT, asking for them the usual way has
 * already given no result. */
void host_run(struct host *host, struct id_list tests, enum purpose purpose);
/* Lets a host without a batch go. */
void host_release(struct host *host);
/* Results that have already arrived are still delivered. */
void host_kill(struct host *host);
/* The resident size of its process tree, or -1. */
int64_t host_memory(const struct host *host);
void host_drop(struct host **host);
