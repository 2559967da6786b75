/* daemon/monitor/wire.h: a run's events, told in the words of the Bobcat console. */
#pragma once
#include "daemon/monitor/console.h"
#include "daemon/monitor/monitor.h"

struct wire_lane {
    int64_t pid; /* of a host that the console has not heard of, or 0 */
    int64_t started_at_ms;
    enum purpose purpose;
    bool busy;
};

struct wire_test {
    const char *error;      /* the start of its latest, to give a retry its reason; may be null */
    enum outcome worst : 8; /* in its latest batch */
    uint8_t retries;
    bool announced;
};

/* Set the first four and zero the rest. */
struct wire {
    VEC(struct console *) consoles;
    monitor_uid_fn *uid_of;
    void *user;
    const char *tag;

    struct arena arena;
    const char *run, *suite, *repository, *branch;
    int64_t started_at_ms;
    bool announced;
    size_t errors_kept;
    VEC(struct wire_lane) lanes;
    VEC(struct wire_test) tests;
    struct json_writer writer;
    enum audience audience; /* of what the writer holds */
};

void wire_tell(struct wire *wire, const struct run_event *event);
/* Keeps the console from taking a quiet run for a dead one. */
void wire_heartbeat(struct wire *wire, int64_t now_ms);
/* Drops the consoles too. */
void wire_drop(struct wire *wire);
