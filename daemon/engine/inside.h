/* daemon/engine/inside.h: the state that the engine's files share, and what each does for the others.
 * A test of an open pass is always in one place: a queued item, a lane's batch, held by the hunt for a
 * crash, or settled. */
#pragma once
#include <sys/param.h>
#include <sys/queue.h>

#include "daemon/engine/engine.h"
#include "daemon/suite/verdict.h"
#include "proto/clock.h"
#include "proto/ids.h"

enum retry_decision { RETRY_UNDECIDED, RETRY_GRANTED, RETRY_DENIED };

/* A test within one pass. */
struct entry {
    uint32_t test;
    uint32_t group;  /* among the pass's */
    uint32_t next;   /* while queued: the next entry of its item */
    uint32_t flight; /* its place among its lane's flights, or NO_ID */
    uint32_t retries;
    int16_t lane;             /* whose batch holds it, or NO_LANE */
    enum verdict verdict : 4; /* so far */
    bool stalled : 1;         /* a host has been killed for it */
    bool suspect : 1;         /* its verdict waits for a hunt */
    bool concluded : 1;       /* it will not run again */
    bool settled : 1;

    /* Within the batch that holds it. */
    enum outcome outcome : 4;
    enum retry_decision retry : 2;
    bool was_running : 1; /* when the host ended */
};

/* How some tests are to be run. Items share a batch only when their terms are equal. */
struct terms {
    struct death *death; /* that they are run again for, or null */
    enum purpose purpose : 8;
    uint8_t apart;
    bool second_half; /* of what a death left */
    bool own;         /* no other item shares the host */
    bool idle;        /* the other lanes are idle */
};

/* Tests of one group, waiting for a host. */
struct item {
    struct terms terms;
    int64_t earliest_ms;
    uint32_t first, count; /* entries, in order */
    uint32_t next;         /* the group's next item */
    float expected_ms;
};

struct group {
    uint32_t first_item;
    uint32_t own_items;
    float queued_ms;
    int16_t lane; /* where it is live, or NO_LANE */
    bool listed : 1, failed_last : 1, unknown : 1, exclusive : 1, not_parallel : 1;
};

struct pass {
    TAILQ_ENTRY(pass) link;
    uint32_t number;
    struct pass_spec spec;     /* without its tests */
    VEC(struct entry) entries; /* by test */
    VEC(struct group) groups;
    VEC(struct item) items;
    id_vec waiting; /* groups that have items; the longest first, when `sorted` */
    bool sorted;
    size_t unsettled;
    unsigned hosts;
};

struct flight {
    uint32_t entry;
    bool announced;
    bool killed; /* its host is being stopped for it */
    int64_t since_ms;
};

struct granted_retry {
    uint32_t entry;
    bool last;
    int64_t delay_ms;
};

/* The restarts of one lane's resources, or of those that the lanes share. */
struct restarts {
    resource_set wanted, under_way;
    char *reason;
};

enum halt {
    HALT_NONE,
    HALT_PLAIN,
    HALT_SPOILED, /* by restart-host: what it reports from then on is void */
    HALT_TEST_STALL,
    HALT_FIXTURE_STALL,
};

/* What one host is asked to run, and how far it has got. */
struct assignment {
    struct pass *pass; /* null while the lane is free */
    struct terms terms;
    int64_t pid, began_ms, heard_ms;
    bool running, answered, ended, silence_announced;
    enum halt halt;
    size_t reported;
    uint32_t last_group;  /* to have reported */
    double unreported_ms; /* expected of the tests without a result */
    double measured_ms;   /* taken by the others */
};

struct engine_lane {
    int number;
    struct assignment batch;
    id_vec entries;
    VEC(struct flight) flights;
    VEC(struct granted_retry) retries;
    struct restarts restarts;
};

/* Tests that are settled alike in one step. */
struct settlement {
    uint32_t pass;
    enum verdict verdict;
    const char *reason;
    id_vec tests;
};

/* What has been learnt of how long things take. */
struct estimates {
    double unknown_ms; /* stands in for a test without history */
    bool any_known;
    double host_ms;
    unsigned hosts_measured;
    double expected_ms, measured_ms;       /* of the tests that have reported */
    double known_ms, log_sum, log_squares; /* of those with history, each weighted by its expected time */
};

struct engine {
    const struct suite *suite;
    const struct settings *settings;
    double drift;
    int64_t now_ms;
    struct step step;
    struct arena scratch; /* lasts as long as the step's output */

    TAILQ_HEAD(, pass) passes;
    struct pass *unannounced; /* the first that has had no pass_started */
    uint32_t passes_added;
    uint32_t *group_places; /* by the suite's group: NO_ID, except while a pass is being laid out */
    VEC(struct settlement) settlements;

    struct engine_lane *lanes;
    unsigned lane_count, busy, room;
    bool changed; /* since the queue was last scanned */
    bool told_of_memory;
    int64_t next_item_ms, next_stall_ms;
    struct estimates estimates;

    unsigned retries_spent, stall_kills, failures;
    bool *counted; /* by test: among `failures` */
    LIST_HEAD(, hunt) hunts;
    uint32_t hunts_opened;
    struct hunt *false_starts;
    struct restarts restarts;
    bool stopped;
};

#define EACH_LANE(lane, engine)                                                                              \
    for (struct engine_lane * (lane) = (engine)->lanes; (lane) < (engine)->lanes + (engine)->lane_count;     \
         (lane)++)

static inline const struct test *test_of(const struct engine *engine, const struct entry *entry)
{
    return &engine->suite->tests.items[entry->test];
}

static inline struct entry *entry_at(const struct engine_lane *lane, uint32_t index)
{
    return &lane->batch.pass->entries.items[index];
}

/* engine.c */

/* The event is good until the next is added. */
struct run_event *engine_emit(struct engine *engine, enum event_type type);
/* With the lane and its pid, and the test unless `entry` is null. */
struct run_event *engine_emit_at(struct engine *engine, enum event_type type, const struct engine_lane *lane,
                                 const struct entry *entry);
/* Copies, which last as long as the step's output. */
struct id_list engine_list_tests(struct engine *engine, const struct pass *pass, const id_vec *entries);
struct string_list engine_list_names(struct engine *engine, struct id_list tests);
/* Orders the host stopped, unless it is ending anyway. */
void engine_halt(struct engine *engine, struct engine_lane *lane, enum halt halt);

/* pass.c */

/* Null if the pass does not hold the test. */
struct entry *pass_find(const struct pass *pass, uint32_t test);
/* The test will not run again. `reason` may be null, and must last as long as the step's output. */
void pass_conclude(struct engine *engine, struct pass *pass, struct entry *entry, const char *reason);
/* No retry can follow this test's failure. */
void pass_count_failure(struct engine *engine, const struct pass *pass, const struct entry *entry);
/* Announces the verdicts reached, and then frees the pass if nothing of it is left. */
void pass_review(struct engine *engine, struct pass *pass);
void pass_free(struct engine *engine, struct pass *pass);

/* queue.c */

/* Makes an item of each group's part of `entries`, which are in order. */
void queue_add(struct engine *engine, struct pass *pass, struct terms terms, const id_vec *entries);
void queue_add_alone(struct engine *engine, struct pass *pass, struct terms terms, uint32_t entry,
                     int64_t earliest_ms);
void queue_dispatch(struct engine *engine);

/* sizing.c */

/* A group that could start now. */
struct candidate {
    uint32_t group;
    uint32_t item; /* that could join the batch, or NO_ID */
};
typedef VEC(struct candidate) candidate_vec;

void sizing_begin(struct engine *engine, double host_ms);
double sizing_test_ms(const struct engine *engine, const struct entry *entry);
/* All that the group has queued, with the hosts that its lone items need. */
double sizing_group_ms(const struct engine *engine, const struct group *group);
void sizing_learn_test(struct engine *engine, const struct entry *entry, double duration_ms);
void sizing_learn_host(struct engine *engine, const struct engine_lane *lane, double start_ms);
/* Of the candidates, the longest first, keeps those that a free lane should take now; always the first. */
void sizing_choose(const struct engine *engine, const struct pass *pass, candidate_vec *candidates);

/* results.c */

void results_test_started(struct engine *engine, struct engine_lane *lane, uint32_t test);
void results_test_finished(struct engine *engine, struct engine_lane *lane, const struct fact *fact);
/* Gives the test an outcome that no host reported. */
void results_impose(struct engine *engine, const struct engine_lane *lane, struct entry *entry,
                    enum outcome outcome, const char *error);
/* The host will not finish its batch: what may be incomplete becomes OUTCOME_INTERRUPTED. */
void results_cut_short(struct engine *engine, struct engine_lane *lane, const char *reason);
/* Whether the batch has given the test a result that stands. */
bool results_stand(const struct entry *entry);

/* ending.c */

/* What the test's last attempt leaves unsaid about its verdict, or null. */
const char *ending_reason(const struct entry *entry);
void ending_of_host(struct engine *engine, struct engine_lane *lane, const struct fact *fact);

/* retries.c */

/* Applies the rules to a failure, which `entry->outcome` already includes. The texts may be null. */
void retries_judge(struct engine *engine, struct engine_lane *lane, struct entry *entry, const char *error,
                   const char *stack_trace);
void retries_queue(struct engine *engine, struct engine_lane *lane);

/* crashes.c */

/* Queues what is to be run again. The batch's other tests are left for the caller to conclude. */
void crashes_host_died(struct engine *engine, struct engine_lane *lane, const struct fact *fact);
void crashes_false_start(struct engine *engine, const struct engine_lane *lane, const struct fact *fact);
void crashes_host_began(struct engine *engine);
/* A death is looked into for as long as tests are queued or running for it. Both accept null. */
void crashes_hold(struct death *death, size_t tests);
void crashes_release(struct engine *engine, struct death *death, size_t tests);
/* Leaves every open crash unresolved. */
void crashes_abandon(struct engine *engine);

/* stalls.c */

void stalls_watch(struct engine *engine, struct engine_lane *lane);
void stalls_check(struct engine *engine);
/* After a kill: queues or fails the tests that the stall was in. */
void stalls_host_ended(struct engine *engine, struct engine_lane *lane);

/* restarts.c */

/* `lane` says whose are meant, of resources that each lane has its own of. */
void restarts_ask(struct engine *engine, resource_set resources, int lane, const char *reason);
void restarts_finished(struct engine *engine, int lane);
/* Orders those that no host stands in the way of. */
void restarts_advance(struct engine *engine);
bool restarts_block(const struct engine *engine, const struct engine_lane *lane);
bool restarts_under_way(const struct engine *engine);

/* stop.c */

/* Does nothing the second time. A pass that has no live host is freed. */
void stop_run(struct engine *engine, enum stop_cause cause, const char *reason);
/* Settles all that the pass has open. */
void stop_pass(struct engine *engine, struct pass *pass, enum stop_cause cause);
void stop_if_too_many_failed(struct engine *engine);
