#include "proto/event_types.h"

/* clang-format off */
#define FIELD(key, kind, member) { key, kind, offsetof(struct run_event, member), NULL, 0 }
#define INT(key, member)     FIELD(key, FIELD_INT, member)
#define REAL(key, member)    FIELD(key, FIELD_REAL, member)
#define BOOL(key, member)    FIELD(key, FIELD_BOOL, member)
#define STRING(key, member)  FIELD(key, FIELD_STRING, member)
#define WORD(key, member, names) { key, FIELD_WORD, offsetof(struct run_event, member), names, LENGTH(names) }
#define SHAPE(name, ...) { name, (const struct event_field[]){ __VA_ARGS__, { 0 } } }

#define TEST   INT("test", test), STRING("name", name)
#define TESTS  FIELD("tests", FIELD_IDS, tests)
#define NAMES  FIELD("names", FIELD_STRINGS, names)
#define LANE   INT("lane", lane)
#define HOST   LANE, INT("pid", pid)
#define PASS   INT("pass", pass)
#define EXIT   INT("exitCode", exit_code), INT("signal", signal)
#define ERROR  STRING("error", error), STRING("stackTrace", stack_trace)
#define REASON STRING("reason", reason)
#define OUTPUT STRING("output", output)
#define STALL  TEST, HOST, WORD("in", place, stall_place_names), REAL("inFlightMs", in_flight_ms)
#define LINE   WORD("level", level, level_names), STRING("message", message)

const struct event_shape event_shapes[N_EVENT_TYPES] = {
    /* `target` is the executable. `pid` is the runner's, and `folder` holds the journal and the logs.
     * A merged run has `mergedFrom`, the ids of its shards' runs. */
    [EVENT_RUN_STARTED] = SHAPE("run_started", INT("format", format), STRING("suite", suite),
        STRING("framework", framework), STRING("target", target), STRING("shard", shard), INT("lanes", lanes),
        INT("retries", retries), INT("retryBudget", retry_budget), BOOL("failOnFlaky", fail_on_flaky),
        BOOL("sweep", sweep), BOOL("strict", strict), STRING("repository", repository),
        STRING("worktree", worktree), STRING("branch", branch), STRING("commit", commit),
        STRING("folder", folder), INT("pid", pid), FIELD("mergedFrom", FIELD_STRINGS, names)),
    /* `holder` is the id of the run in front. */
    [EVENT_RUN_WAITING] = SHAPE("run_waiting", STRING("lock", resource), STRING("holder", cause),
        STRING("message", message)),
    [EVENT_PHASE_STARTED] = SHAPE("phase_started", WORD("phase", phase, phase_names)),
    /* Changes no verdict. The summary repeats warnings and errors. */
    [EVENT_NOTICE] = SHAPE("notice", LINE, OUTPUT),

    /* `lane` is null for a resource that the lanes share. */
    [EVENT_RESOURCE_READY] = SHAPE("resource_ready", STRING("resource", resource), LANE,
        REAL("durationMs", duration_ms)),
    [EVENT_RESOURCE_DOWN] = SHAPE("resource_down", STRING("resource", resource), LANE, REASON,
        INT("exitCode", exit_code), OUTPUT),
    [EVENT_RESOURCE_RESTARTED] = SHAPE("resource_restarted", STRING("resource", resource), LANE, REASON,
        REAL("durationMs", duration_ms)),

    /* One for every test, excluded or not, in the order of their ids. */
    [EVENT_TEST_DISCOVERED] = SHAPE("test_discovered", TEST, STRING("uid", uid), STRING("class", class_name),
        INT("group", group), STRING("file", file), INT("line", line), BOOL("quarantined", quarantined),
        WORD("excluded", excluded, exclusion_names)),
    /* `split` fingerprints how the groups fell into shards. With `emptyAllowed`, selecting nothing is no error. */
    [EVENT_TESTS_PLANNED] = SHAPE("tests_planned", INT("selected", count), INT("discovered", total),
        INT("groups", groups), REAL("expectedMs", expected_ms), STRING("split", split),
        BOOL("emptyAllowed", empty_allowed)),
    /* Passes count from 0, and may overlap. */
    [EVENT_PASS_STARTED] = SHAPE("pass_started", PASS, WORD("kind", pass_kind, pass_kind_names),
        INT("count", count)),
    [EVENT_PASS_FINISHED] = SHAPE("pass_finished", PASS),

    /* A lane takes a batch. Until lane_finished, the lane's results belong to this pass and purpose. */
    [EVENT_LANE_STARTED] = SHAPE("lane_started", LANE, PASS, WORD("purpose", purpose, purpose_names),
        REAL("expectedMs", expected_ms), TESTS),
    [EVENT_LANE_FINISHED] = SHAPE("lane_finished", LANE, INT("results", count), BOOL("crashed", crashed)),
    /* Hosts count from 1. A discovery or standby host starts before the lane_started of its batch, if it gets one. */
    [EVENT_HOST_STARTED] = SHAPE("host_started", HOST, INT("host", host), WORD("purpose", purpose, purpose_names),
        STRING("log", file)),
    /* Comes before lane_finished. `startMs` is the time it took to connect. */
    [EVENT_HOST_EXITED] = SHAPE("host_exited", HOST, INT("host", host), EXIT, REAL("startMs", start_ms),
        INT("peakBytes", bytes), INT("leftovers", leftovers)),

    [EVENT_TEST_STARTED] = SHAPE("test_started", TEST, HOST),
    /* The results of one test in one batch are one attempt, and the worst stands; but a `superseded` one, which
     * the framework retried, is an attempt of its own. `row` is the name that the host gave, where it differs. */
    [EVENT_TEST_FINISHED] = SHAPE("test_finished", TEST, HOST, WORD("outcome", outcome, outcome_names),
        REAL("durationMs", duration_ms), BOOL("superseded", superseded), STRING("row", row), ERROR, OUTPUT),
    /* What these tests reported in the lane's batch does not count: their attempts become `interrupted`. */
    [EVENT_RESULTS_VOIDED] = SHAPE("results_voided", LANE, TESTS, REASON),
    /* `names` is there for flaky, failed and indeterminate tests. */
    [EVENT_TESTS_SETTLED] = SHAPE("tests_settled", PASS, WORD("verdict", verdict, verdict_names), TESTS, NAMES,
        REASON),
    /* An error that belongs to no test that was asked for. It fails the run. */
    [EVENT_STRAY_ERROR] = SHAPE("stray_error", STRING("name", name), HOST, ERROR),
    [EVENT_RETRY_SCHEDULED] = SHAPE("retry_scheduled", TEST, INT("attempt", attempt), REASON,
        REAL("delayMs", delay_ms)),
    [EVENT_RETRY_REFUSED] = SHAPE("retry_refused", TEST, REASON),

    /* `test` is null unless the stall is in one. */
    [EVENT_STALL] = SHAPE("stall", STALL),
    [EVENT_STALL_KILLED] = SHAPE("stall_killed", STALL),
    /* One for each death. Deaths while its tests are run again share the first one's `crash` number. */
    [EVENT_CRASH] = SHAPE("crash", INT("crash", crash), HOST, EXIT, BOOL("outOfMemory", out_of_memory), OUTPUT,
        NAMES),
    /* A crash that is not `tolerated`, or never resolved, makes the exit code 2. A vanished one that is
     * tolerated has spent a retry. `names` are the tests pinned, or the suspects. */
    [EVENT_CRASH_RESOLVED] = SHAPE("crash_resolved", INT("crash", crash),
        WORD("cause", crash_cause, crash_cause_names), BOOL("tolerated", tolerated), NAMES),

    /* The resident size of a host's process tree. */
    [EVENT_MEMORY] = SHAPE("memory", HOST, INT("bytes", bytes)),
    /* The test is the one longest in flight. */
    [EVENT_HEARTBEAT] = SHAPE("heartbeat", TEST, HOST, REAL("inFlightMs", in_flight_ms), INT("done", count),
        INT("total", total), REAL("elapsedMs", duration_ms), INT("peakBytes", bytes)),
    /* `command` reproduces it. */
    [EVENT_FINDING] = SHAPE("finding", TEST, WORD("kind", finding, finding_kind_names), STRING("cause", cause),
        REASON, STRING("command", command)),

    [EVENT_RUN_STOPPING] = SHAPE("run_stopping", WORD("cause", stop, stop_cause_names), REASON),
    /* One line of the closing summary. */
    [EVENT_SUMMARY] = SHAPE("summary", LINE),
    /* Events are missing here. */
    [EVENT_GAP] = SHAPE("gap", REASON),
    /* `next` is the run that follows in a detached command. */
    [EVENT_RUN_FINISHED] = SHAPE("run_finished", INT("exitCode", exit_code), STRING("suite", suite),
        INT("passed", verdicts[VERDICT_PASSED]), INT("flaky", verdicts[VERDICT_FLAKY]),
        INT("failed", verdicts[VERDICT_FAILED]), INT("skipped", verdicts[VERDICT_SKIPPED]),
        INT("indeterminate", verdicts[VERDICT_INDETERMINATE]), INT("notRun", verdicts[VERDICT_NOT_RUN]),
        REAL("wallMs", duration_ms), WORD("stopped", stop, stop_cause_names), REASON, STRING("next", next)),
};
/* clang-format on */
