/* daemon/result/result.h: the fold of a run's events. Every report, live, final, recovered or merged, reads
 * this. Events may come from a torn or foreign journal, so no id or lane in them is trusted; every id in a
 * result is. Only the fold writes to it.
 *
 * A time is in milliseconds since started_at_ms. A negative number was not measured, a link that leads
 * nowhere is NO_ID, and a string may be null unless it says otherwise. */
#pragma once
#include "daemon/result/key_map.h"
#include "daemon/suite/suite.h"
#include "proto/event.h"

/* What a host said of a test that did not pass. An attempt has several when several of its rows failed. */
struct result_failure {
    const char *row, *error, *stack_trace, *output;
    struct result_failure *next;
    uint32_t rows_left_out; /* in the last of a list that was cut */
};

/* All that one test reported in one batch. */
struct result_attempt {
    struct result_failure *failure; /* also holds the reason for a skip */
    uint32_t test, batch;
    uint32_t previous, next; /* of the same test */
    uint32_t started_ms, ended_ms;
    uint32_t results;         /* that the host gave: one for each data row */
    float duration_ms;        /* as the host measured it */
    enum outcome outcome : 8; /* OUTCOME_NONE until its first result */
    bool running : 1;
    bool superseded : 1; /* the framework retried it */
    bool retry : 1;      /* the run retried it */
    bool evidence : 1;   /* of a sweep's pass that gives no verdict */
    bool settled : 1;
};

/* Beside suite->tests, with the same id. Ask result_verdict for its verdict. */
struct result_test {
    const char *reason; /* for a verdict that its attempts do not explain */
    uint32_t first_attempt, last_attempt, first_open;
    uint32_t counted_pass;
    uint32_t runs, failures;  /* passes in which it ran, and failed */
    enum verdict settled : 8; /* the worst that a pass has given it */
    enum verdict alone : 8;   /* the latest that a sweep's solo passes have */
    bool stalled : 1, stall_killed : 1, has_finding : 1;
};

struct result_pass {
    enum pass_kind kind;
    bool open;
};

struct result_host {
    int64_t lane, pid;
    enum purpose purpose; /* of its batch, once it has one */
    int64_t started_ms, ended_ms;
    double start_ms;           /* the time it took to connect */
    int64_t peak_bytes, bytes; /* at most, and at the latest sample */
    int64_t kept_sample_ms;
};

struct result_batch {
    int64_t lane, pid;
    uint32_t pass, host;
    enum purpose purpose;
    int64_t started_ms, ended_ms;
    uint32_t first_attempt; /* none before this is of the batch */
    uint32_t running;       /* tests in flight */
    bool crashed;
};

/* A lane as it is now. Ask result_in_flight for its tests. */
struct result_lane {
    uint32_t host;  /* alive in it, or NO_ID */
    uint32_t batch; /* its latest */
    bool busy;      /* with that batch */

    uint32_t running_xor; /* of the attempts in flight, which is the attempt itself when there is one */
    uint32_t lone_attempt, growth;
    bool crowded; /* more than one test has run since the host's latest sample */
};

/* A test in flight; or, where `test` is NO_ID, a host that is busy with none. */
struct result_flight {
    uint32_t test;
    int64_t lane, pid;
    int64_t since_ms;
};
typedef VEC(struct result_flight) flight_vec;

struct result_stall {
    uint32_t test;
    int64_t lane, pid, at_ms;
    enum stall_place place;
    double in_flight_ms;
    bool killed;
};

/* One death. Those that share a `number` are resolved together. */
struct result_crash {
    int64_t number, lane, pid, at_ms, exit_code, signal;
    bool out_of_memory;
    bool again;          /* not the first with its number */
    uint32_t next_death; /* leads from the first through the others with its number */
    const char *output;
    struct string_list names; /* left without a result */

    enum crash_cause cause;
    bool tolerated;
    struct string_list blamed; /* pinned, or suspected */
};

/* A resource that went down, or was restarted. */
struct result_incident {
    const char *resource, *reason, *output;
    int64_t lane, at_ms;
};
typedef VEC(struct result_incident) incident_vec;

struct result_stray {
    const char *name;
    int64_t lane, pid;
    struct result_failure *failure; /* never null */
};

struct result_refusal {
    uint32_t test;
    const char *reason;
};

struct result_finding {
    uint32_t test;
    enum finding_kind kind;
    const char *cause, *reason, *command;
};

/* A warning or an error. */
struct result_notice {
    enum level level;
    const char *message, *output;
};

struct result_sample {
    uint32_t host, at_ms;
    int64_t bytes;
};

/* What a host gained while one attempt had it to itself. */
struct result_growth {
    uint32_t attempt;
    int64_t bytes;
};

struct result {
    /* The fields of run_started: run, suite, framework, shard, lanes, retries, commit, folder and
     * the rest. */
    struct run_event header;
    int64_t started_at_ms; /* since 1970 */
    int64_t wall_ms;       /* up to the latest event */

    /* Until the next phase starts. */
    bool waiting;
    const char *waiting_message;
    int64_t waited_ms;
    bool has_phase;
    enum phase phase;
    int64_t phase_started_ms;
    int64_t phase_from_ms[N_PHASES];
    int64_t phase_ms[N_PHASES]; /* of those that have ended */

    bool planned, empty_allowed;
    int64_t groups;
    const char *split;
    int64_t done, total; /* of the tests in every pass started so far */

    enum stop_cause stop;
    const char *stop_reason;
    int64_t stopped_ms;
    flight_vec stopped_in_flight;
    bool finished; /* run_finished has come, or the journal was cut short */
    enum exit_code recorded_exit_code;
    const char *next;

    const struct suite *suite; /* never null; only its first tests.count tests are known */
    VEC(struct result_test) tests;
    VEC(struct result_attempt) attempts;
    VEC(struct result_pass) passes;
    VEC(struct result_lane) lanes;
    VEC(struct result_host) hosts;
    VEC(struct result_batch) batches;

    VEC(struct result_stall) stalls;
    VEC(struct result_crash) crashes;
    struct key_map first_deaths; /* by number */
    incident_vec outages, restarts;
    VEC(struct result_stray) strays;
    VEC(struct result_refusal) refusals;
    VEC(struct result_finding) findings;
    VEC(struct result_notice) notices;

    int64_t peak_bytes;                    /* of one host */
    int64_t total_bytes, peak_total_bytes; /* of all the hosts alive at once */
    VEC(struct result_sample) samples;     /* thinned out in a long run */
    int64_t sample_spacing_ms;
    VEC(struct result_growth) growths;

    struct suite own_suite;
    struct arena arena;
    size_t kept_bytes;
};

/* A live run lends its suite, which is not copied: test_discovered for an id that is already in the table
 * only makes that test known. With null, the result builds a table of its own. */
struct result *result_new(struct suite *suite);
void result_fold(struct result *result, const struct run_event *event);
/* For a journal that has no run_finished. Open tests get the verdict that their attempts allow, and the exit
 * code is 2. */
void result_cut_short(struct result *result, const char *reason);
void result_drop(struct result **result);

/* VERDICT_NONE for an excluded test, and only for one. A test still open has what its attempts allow. */
enum verdict result_verdict(const struct result *result, uint32_t test);
/* A null pointer for NO_ID, so that `next` can be followed. */
const struct result_attempt *result_attempt(const struct result *result, uint32_t attempt);
/* NOLINTBEGIN(bugprone-macro-parentheses): `attempt` is a name being declared. */
#define RESULT_EACH_ATTEMPT(attempt, result, test)                                                           \
    for (const struct result_attempt *attempt =                                                              \
             result_attempt(result, (result)->tests.items[test].first_attempt);                              \
         attempt; attempt = result_attempt(result, attempt->next))
/* NOLINTEND(bugprone-macro-parentheses) */
/* What the host said, else what the outcome means. Null for a pass, and for a skip with no reason. */
const char *result_attempt_error(const struct result_attempt *attempt);
/* The first line that is not blank, as a start and a bounded length. Takes null, and never gives it. */
const char *result_first_line(const char *text, int *ret_length);
/* The first attempt that failed or was lost, or null. */
const struct result_attempt *result_first_trouble(const struct result *result, uint32_t test);
/* The first line of what went wrong first, as a length; "" if nothing did. Never null. */
const char *result_first_error(const struct result *result, uint32_t test, int *ret_length);
/* How long the first attempt that ran to its end took, or -1. */
double result_first_duration_ms(const struct result *result, uint32_t test);
/* Appends what is in flight now, the oldest first. The caller frees the items. */
void result_in_flight(const struct result *result, flight_vec *into);

struct result_totals {
    int64_t verdicts[N_VERDICTS];
    int64_t quarantined[N_VERDICTS]; /* those of `verdicts` that do not count */
    int64_t excluded[N_EXCLUSIONS];  /* [EXCLUDED_NOT] is how many were selected */
    int64_t retries_performed;
    int64_t unswept;     /* tests of a sweep whose truth is unknown */
    int64_t unexplained; /* tests of a sweep that failed, and have no finding */
    bool running;        /* it has not finished */
    bool partial;        /* running, or stopped early */
    enum exit_code exit_code;
};

/* The counts and the exit code as things stand, in time linear in the attempts. */
struct result_totals result_totals(const struct result *result);
/* Whether an error, a crash or a stall kill makes the run red, whatever the tests' verdicts. */
bool result_has_blameless_fault(const struct result *result);

/* run_finished as things stand: the exit code, the counts and the wall time up to the latest event. Selecting
 * no test gives 2, unless tests_planned allowed it. */
struct run_event result_finished_event(const struct result *result);
/* `now_ms` is since 1970. */
struct run_event result_heartbeat_event(const struct result *result, int64_t now_ms);
/* test_discovered, from which a result can build this test again. */
struct run_event result_discovered_event(const struct test *test, uint32_t id);
