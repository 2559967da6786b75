/* proto/event.h: what happens in a run, as the journal stores it and as watchers read it.
 * One struct serves every type; the table in event_types.c says which fields each type carries.
 * A negative number was not measured, and is null on the wire. A null string, a false flag and an enum's
 * "none" are left out. */
#pragma once
#include "proto/json_read.h"
#include "proto/json_write.h"
#include "proto/words.h"

enum { RUN_ID_LENGTH = 36, JOURNAL_FORMAT = 1, UNMEASURED = -1, NO_LANE = -1, NO_TEST = -1 };

enum event_type {
    EVENT_UNKNOWN,
    EVENT_RUN_STARTED,
    EVENT_RUN_WAITING,
    EVENT_PHASE_STARTED,
    EVENT_NOTICE,
    EVENT_RESOURCE_READY,
    EVENT_RESOURCE_DOWN,
    EVENT_RESOURCE_RESTARTED,
    EVENT_TEST_DISCOVERED,
    EVENT_TESTS_PLANNED,
    EVENT_PASS_STARTED,
    EVENT_PASS_FINISHED,
    EVENT_LANE_STARTED,
    EVENT_LANE_FINISHED,
    EVENT_HOST_STARTED,
    EVENT_HOST_EXITED,
    EVENT_TEST_STARTED,
    EVENT_TEST_FINISHED,
    EVENT_RESULTS_VOIDED,
    EVENT_TESTS_SETTLED,
    EVENT_STRAY_ERROR,
    EVENT_RETRY_SCHEDULED,
    EVENT_RETRY_REFUSED,
    EVENT_STALL,
    EVENT_STALL_KILLED,
    EVENT_CRASH,
    EVENT_CRASH_RESOLVED,
    EVENT_MEMORY,
    EVENT_HEARTBEAT,
    EVENT_FINDING,
    EVENT_RUN_STOPPING,
    EVENT_SUMMARY,
    EVENT_GAP,
    EVENT_RUN_FINISHED,
    N_EVENT_TYPES
};

struct id_list {
    const uint32_t *items;
    size_t count;
};

struct string_list {
    const char *const *items;
    size_t count;
};

struct run_event {
    enum event_type type;
    const char *run;
    int64_t seq; /* from 1 */
    int64_t at_ms;

    /* A test is its id, which counts from 0 in the order of test_discovered, and its name. */
    int64_t test, group, line;
    const char *name, *uid, *class_name, *file;
    struct id_list tests;
    struct string_list names;

    int64_t lane, pid, host, pass, crash, attempt;
    int64_t exit_code, signal, bytes, count, total, groups, leftovers;
    double duration_ms, expected_ms, in_flight_ms, delay_ms, start_ms;
    const char *message, *reason, *error, *stack_trace, *output, *row, *resource, *cause, *command;

    enum outcome outcome;
    enum verdict verdict;
    enum exclusion excluded;
    enum purpose purpose;
    enum pass_kind pass_kind;
    enum phase phase;
    enum stall_place place;
    enum crash_cause crash_cause;
    enum stop_cause stop;
    enum finding_kind finding;
    enum level level;
    bool quarantined, superseded, crashed, out_of_memory, tolerated;

    /* Of the run as a whole. */
    int64_t format, lanes, retries, retry_budget, verdicts[N_VERDICTS];
    const char *suite, *framework, *target, *shard, *split, *repository, *worktree, *branch, *commit, *folder;
    const char *next;
    bool sweep, strict, fail_on_flaky, empty_allowed;
};

const char *event_type_name(enum event_type type);

/* One line, with `type` as its first key. */
void event_write(struct json_writer *writer, const struct run_event *event);
/* Strings and lists go into `arena`. A type that this version does not know is EVENT_UNKNOWN, and
 * no error. */
int event_read(struct arena *arena, const char *line, size_t length, struct run_event *ret,
               struct error *err);
/* The type of a line that event_write wrote, without parsing it. */
enum event_type event_peek(const char *line, size_t length);
