/* tests/sim/harness.h: a world for the engine to run in, made from a seed: a suite, its settings, hosts that
 * misbehave, and an auditor who checks each step against what the hosts really said. */
#pragma once
#include "daemon/engine/engine.h"
#include "tests/dice.h"

enum { SIM_MOST_TESTS = 40, SIM_MOST_LANES = 5, SIM_MOST_PASSES = 4, SIM_RESOURCES = 2 };

enum habit {
    HABIT_PASSES,
    HABIT_SKIPS,
    HABIT_FAILS,
    HABIT_FAILS_IN_LAST_ROW,
    HABIT_FAILS_IN_CLEANUP,
    HABIT_FAILS_UNTIL_FRAMEWORK_RETRIES,
    HABIT_CRASHES,
    HABIT_CRASHES_BETWEEN_ROWS,
    HABIT_CRASHES_IN_CLEANUP,
    HABIT_HANGS,
    HABIT_HANGS_IN_FIXTURE,
    HABIT_SILENT,
    N_HABITS
};

struct character {
    enum habit habit;
    unsigned times; /* that it will still show the habit, or ALWAYS */
    const char *error;
};
#define ALWAYS UINT32_MAX

struct timed_fact {
    int64_t at_ms;
    struct fact fact;
};

/* Facts that are on their way to the engine, in order. */
struct agenda {
    VEC(struct timed_fact) facts;
    size_t next;
};

/* What the auditor knows of one test in one pass. */
struct record {
    bool included, asked, settled;
    bool failed, passed, skipped; /* in a result that stands */
    bool passed_since_failing;
    bool near_trouble; /* in a host that died, or stalled */
    bool suspected;    /* seen running at the first death of a crash */
    bool doubtful;     /* in flight at a cancel or an abort */
    bool pinned, may_repeat;
    unsigned retries, stall_kills;
    int64_t retry_delay_ms, retry_from_ms;

    /* In the batch that holds it. */
    enum outcome outcome;
    bool flying, stall_told, retry_promised;
    int64_t since_ms;
};

struct pass_record {
    struct pass_spec spec;
    bool started, finished, any_pinned;
    struct record tests[SIM_MOST_TESTS];
};

struct host_record {
    struct pass_record *pass; /* null when there is no host */
    uint32_t tests[SIM_MOST_TESTS];
    size_t count;
    uint32_t last_group; /* to have reported */
    bool needs_idle_lanes, running, answered, told_to_stop, stalled, spoiled;
};

struct audit {
    struct pass_record passes[SIM_MOST_PASSES];
    struct host_record hosts[SIM_MOST_LANES];
    unsigned pass_count, live, room, launches, retries, quarantined_kills, stall_kills;
    VEC(unsigned) crashes; /* by number, from 1: how many hosts died with a batch */
    unsigned crashes_resolved;
    /* By lane, and last for what the lanes share. */
    bool restarting[SIM_MOST_LANES + 1], restart_earned[SIM_MOST_LANES + 1];
    bool stopped;
};

struct world {
    uint64_t seed;
    bool tracing;
    struct dice dice;
    int64_t now_ms;

    struct suite suite;
    struct settings settings;
    regex_t error_pattern;
    struct character characters[SIM_MOST_TESTS];
    bool incorrigible[SIM_MOST_TESTS]; /* no full run of the test ever passes */
    unsigned lanes, mishap_percent, tracks;
    int64_t held_ms;

    struct agenda hosts[SIM_MOST_LANES], others;
    bool hung[SIM_MOST_LANES];
    struct audit audit;
};

/* How often each kind of event, verdict and crash came up, over many runs. */
struct tally {
    unsigned events[N_EVENT_TYPES], verdicts[N_VERDICTS], causes[N_CRASH_CAUSES], purposes[N_PURPOSES];
    unsigned stops[N_STOP_CAUSES], restarts;
};

/* Fails the test, naming the seed, at the first broken promise. */
void simulate(uint64_t seed, bool tracing, struct tally *tally);

#define PROMISE(world, condition)                                                                            \
    ((condition) ? (void)0 : promise_broken(world, #condition, __FILE__, __LINE__))
_Noreturn void promise_broken(const struct world *world, const char *condition, const char *file, int line);

void world_make(struct world *world);
/* `ids` has room for every test. */
struct pass_spec world_make_pass(struct world *world, uint32_t *ids);
void world_drop(struct world *world);

void agenda_add(struct agenda *agenda, int64_t at_ms, struct fact fact);
void hosts_obey(struct world *world, const struct order *order);

void audit_pass(struct world *world, const struct pass_spec *spec);
void audit_step(struct world *world, const struct fact *fact, const struct step *step);
void audit_orders(struct world *world, const struct step *step);
