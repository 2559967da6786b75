/* daemon/engine/engine.h: decides what each lane runs, and what the results mean.
 * Facts go in; orders and events come out. Nothing here reads a clock or a descriptor. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/event.h"
#include "proto/settings.h"

/* The suite is selected and grouped. It and the settings outlive the engine. */
struct engine_setup {
    const struct suite *suite;
    const struct settings *settings;
    unsigned lanes;
    double host_ms; /* what a host cost beyond its tests last time, or -1 */
    double drift;   /* how far history was off last time, as the deviation of a log ratio; or -1 */
};

enum fact_type {
    FACT_TICK, /* time has passed; also the first fact of all */
    FACT_HOST_RUNNING,
    FACT_TEST_STARTED,
    FACT_TEST_FINISHED,
    FACT_STRAY_ERROR,
    FACT_HOST_ANSWERED, /* nothing more can stall; the lane is held until the host has ended */
    FACT_HOST_ENDED,    /* exactly one for each ORDER_START_HOST */
    FACT_RESOURCE_DOWN, /* and it is to be restarted */
    FACT_RESTARTED,     /* one for each ORDER_RESTART, unless the run is stopped */
    FACT_ROOM,          /* how many hosts, live ones included, fit in memory */
    FACT_STOP,
};

enum batch_ending { BATCH_FINISHED, BATCH_STOPPED, BATCH_DIED, BATCH_NEVER_BEGAN };

/* Strings need last only until the step's output has been used. */
struct fact {
    enum fact_type type;
    int lane; /* NO_LANE for a resource that the lanes share */
    int64_t pid;

    uint32_t test;
    enum outcome outcome;
    double duration_ms;
    bool superseded;
    const char *row, *error, *stack_trace, *output;

    enum batch_ending ending;
    int exit_code, signal;
    bool out_of_memory;
    double start_ms;

    unsigned resource, room;
    enum stop_cause stop;
    const char *reason;
};

enum order_type {
    ORDER_START_HOST,
    ORDER_STOP_HOST, /* may be given again without `stalled`, to cut before-kill short */
    ORDER_RESTART,   /* no host that uses these resources is alive, and none starts until FACT_RESTARTED */
};

struct order {
    enum order_type type;
    int lane; /* NO_LANE to restart resources that the lanes share; with a lane, its own */

    struct id_list tests;
    enum purpose purpose;
    bool fresh_lane; /* run lane-setup first */
    bool serial;     /* turn the framework's own parallelism off */

    bool stalled;  /* run before-kill first */
    uint32_t test; /* that stalled, or NO_ID */

    resource_set resources;
    const char *reason;
};

/* Good until the next step. Record the events first, then carry out the orders. Events lack run, seq
 * and at. */
struct step {
    VEC(struct run_event) events;
    VEC(struct order) orders;
    int64_t wake_ms; /* when to send FACT_TICK, or CLOCK_NEVER */
    bool done;       /* no pass is open, and no host or restart is under way */
};

struct pass_spec {
    enum pass_kind kind;
    struct id_list tests; /* copied; not empty */
    bool retries;         /* whether the settings' retries apply */
    bool one_host;        /* as few hosts as the framework and `isolate` allow */
    bool idle_lanes;      /* nothing else runs beside its hosts */
    bool fresh_lane;      /* lane-setup comes before each of its hosts */
    bool serial;          /* its hosts run one test at a time */
};

struct engine;

struct engine *engine_new(const struct engine_setup *setup);
/* Returns the pass's number. Passes share the lanes, the earlier first; work starts at the next step. */
uint32_t engine_add_pass(struct engine *engine, const struct pass_spec *spec);
/* Whenever the run stops early, by FACT_STOP or by the engine's own decision, that one step has run_stopping,
 * a verdict for every test still open, and an order to stop each host: reports can be written at once. */
const struct step *engine_step(struct engine *engine, const struct fact *fact, int64_t now_ms);
void engine_drop(struct engine **engine);
