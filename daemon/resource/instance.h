/* daemon/resource/instance.h: one resource, or one lane's copy of it, and the steps that it takes.
 * An instance waits for one thing at a time, a call or a pause, and then takes the step that was named. */
#pragma once
#include "daemon/resource/resource.h"
#include "proto/text.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

struct instance;

/* Good only until the step returns. */
struct reply {
    bool ok;
    const char *out; /* standard output if the call reads it, else the last lines of both */
    const char *why; /* when not ok: how it ended, and what it printed */
};

typedef void step_fn(struct instance *instance);
typedef void reply_fn(struct instance *instance, const struct reply *reply);

struct call {
    const char *const *argv;
    reply_fn *then;
    int64_t timeout_ms;           /* 0 is the usual for a call to Docker */
    struct string_list variables; /* NAME=VALUE, besides the client's */
    bool reads_out, logged;
    bool must_finish; /* a stop waits for it, because the engine would carry on without it */
};

/* start and restart end in ready_await, and stop in instance_finish; or any of them in instance_fail. */
struct kind {
    step_fn *start, *restart, *stop;
    char *(*lock_name)(const struct resource_spec *spec, const char *repository_root);
};

extern const struct kind kind_compose, kind_container, kind_image, kind_commands;

enum operation { OPERATION_NONE, OPERATION_START, OPERATION_RESTART, OPERATION_STOP };

struct port {
    unsigned inside, outside;
};

/* What Docker last said. */
struct container {
    const char *name; /* or id: what to ask for. Null until there is one. */
    char id[80], started_at[64];
    bool gone, running, paused, out_of_memory;
    enum { HEALTH_UNCHECKED, HEALTH_STARTING, HEALTH_GOOD, HEALTH_BAD } health;
    int exit_code;
    struct buffer health_output;
    VEC(struct port) ports;
};

/* A command whose descendants live until the stop. */
struct kept_command {
    struct instance *instance;
    struct process *process;
};

struct instance {
    struct resources *owner;
    const struct resource_spec *spec;
    unsigned index; /* among the settings' resources */
    int lane;
    const char *label, *log_path; /* the label is for messages */

    enum operation operation;
    int64_t began_ms;
    unsigned restarts, tries;
    struct buffer problem; /* why the operation failed */

    struct process *process;
    struct call call;
    struct buffer out;
    struct event *timer;
    step_fn *after_pause;

    struct event *ready_deadline;
    struct network_probe *network;
    struct buffer complaint; /* why it is not ready yet, or why it is down */
    int64_t awaited_since_ms;

    struct container container;
    bool owes_stop; /* something may have been made */
    int variables_fd;
    const char *project;
    bool composing;
    VEC(struct kept_command *) kept;
    const char *command_key; /* of the last of those */

    struct {
        char started_at[64];
        int64_t ready_at_ms;
        step_fn *then; /* follows the look that is under way */
        bool down, was_unhealthy, stirred;
        int exit_code;
    } watched;
};

struct resources {
    struct event_base *base;
    struct resources_spec spec;
    struct arena arena;
    VEC(struct instance *) instances;
    enum operation operation;
    const char *reason; /* of a restart */
    struct event *settle;
    struct watch *watch;
    struct claim *claim;
};

struct instance *instance_new(struct resources *owner, unsigned index, int lane);
/* Ends what it has started on this machine, and forgets it. */
void instance_drop(struct instance *instance);
bool instance_is_waiting(const struct instance *instance);

void instance_call(struct instance *instance, struct call call);
void instance_pause(struct instance *instance, int64_t ms, step_fn *then);
/* Gives up the call, pause or probe under way. */
void instance_abandon(struct instance *instance);
void instance_finish(struct instance *instance);
void instance_fail(struct instance *instance, const char *format, ...) PRINTF(2, 3);
/* Fails the instance with "WHAT: WHY" if the call failed, and says whether it did. */
bool instance_refused(struct instance *instance, const struct reply *reply, const char *what);

/* The BOBCAT_ variables that tell a user's command which instance it is about. They live in `arena`. */
struct string_list instance_variables(const struct instance *instance, struct arena *arena);
/* A spec with the folder and environment filled in; the environment lives in `arena`. */
struct process_spec instance_process(const struct instance *instance, struct string_list variables,
                                     struct arena *arena);
/* Fills in the resource and the lane. */
void instance_emit(const struct instance *instance, struct run_event event);
void instance_notice(const struct instance *instance, enum level level, const char *format, ...) PRINTF(3, 4);
