/* proto/words.h: the closed sets of words in events and reports, and their spellings. */
#pragma once

/* Of one attempt. Each is worse than those before it, except that a failure the host reported, from
 * OUTCOME_CANCELED on, is worse than any loss of the result. */
enum outcome {
    OUTCOME_NONE,
    OUTCOME_SKIPPED,
    OUTCOME_PASSED,
    OUTCOME_INTERRUPTED, /* its host was stopped, or died, for some other cause */
    OUTCOME_MISSING,     /* the host ended well and never gave a result */
    OUTCOME_CRASHED,     /* it killed a host by itself */
    OUTCOME_STALLED,
    OUTCOME_CANCELED,
    OUTCOME_TIMED_OUT,
    OUTCOME_FAILED,
    OUTCOME_ERROR,
    N_OUTCOMES
};

/* Each is worse than those before it. */
enum verdict {
    VERDICT_NONE,
    VERDICT_NOT_RUN,
    VERDICT_SKIPPED,
    VERDICT_PASSED,
    VERDICT_FLAKY,
    VERDICT_INDETERMINATE,
    VERDICT_FAILED,
    N_VERDICTS
};

/* Why a discovered test is not run. */
enum exclusion {
    EXCLUDED_NOT,
    EXCLUDED_BY_FILE_FILTER,
    EXCLUDED_BY_FLAG_FILTER,
    EXCLUDED_EXPLICIT,
    EXCLUDED_NOT_FAILED,
    EXCLUDED_BY_SHARD,
    N_EXCLUSIONS
};

/* Why a host runs. */
enum purpose {
    PURPOSE_FIRST,
    PURPOSE_ISOLATED,
    PURPOSE_EXCLUSIVE,
    PURPOSE_RETRY,
    PURPOSE_RESUME, /* work that a stop cut short */
    PURPOSE_CRASH,  /* work that a crash cut short */
    PURPOSE_STALL,  /* the solo attempt after a kill */
    PURPOSE_SILENT, /* tests that a host ended without reporting */
    PURPOSE_DISCOVERY,
    PURPOSE_STANDBY, /* started during discovery, ahead of its batch */
    N_PURPOSES
};

/* The first three give tests their verdicts; the others are a sweep's evidence. */
enum pass_kind { PASS_MAIN, PASS_REPEAT, PASS_BASELINE, PASS_SOLO, PASS_CONFIRM, PASS_BISECT, N_PASS_KINDS };

enum phase {
    PHASE_BUILD,
    PHASE_RESOURCES,
    PHASE_SETUP,
    PHASE_DISCOVERY,
    PHASE_TESTS,
    PHASE_TEARDOWN,
    N_PHASES
};

/* Where a host is stuck. */
enum stall_place { STALL_IN_TEST, STALL_IN_FIXTURE, STALL_IN_DISCOVERY, STALL_IN_EXIT, N_STALL_PLACES };

enum crash_cause {
    CRASH_OPEN,
    CRASH_PINNED,      /* on tests that kill a host by themselves */
    CRASH_VANISHED,    /* it did not come back */
    CRASH_UNEXPLAINED, /* it came back, and fits no single test */
    N_CRASH_CAUSES
};

/* Why a run ends before its work does. */
enum stop_cause {
    STOP_NONE,
    STOP_MAX_FAILURES,
    STOP_CANCELLED,
    STOP_ABORTED,
    STOP_INTERRUPTED,
    N_STOP_CAUSES
};

enum finding_kind {
    FINDING_ORDER_DEPENDENT,
    FINDING_INTERFERENCE_VICTIM,
    FINDING_FAILED_IN_BOTH,
    FINDING_ENVIRONMENT_SENSITIVE,
    N_FINDING_KINDS
};

enum level { LEVEL_INFO, LEVEL_GOOD, LEVEL_WARNING, LEVEL_ERROR, N_LEVELS };

/* The zero of an enum that means "none" has a null name. */
extern const char *const outcome_names[N_OUTCOMES];
extern const char *const verdict_names[N_VERDICTS];
extern const char *const exclusion_names[N_EXCLUSIONS];
extern const char *const purpose_names[N_PURPOSES];
extern const char *const pass_kind_names[N_PASS_KINDS];
extern const char *const phase_names[N_PHASES];
extern const char *const stall_place_names[N_STALL_PLACES];
extern const char *const crash_cause_names[N_CRASH_CAUSES];
extern const char *const stop_cause_names[N_STOP_CAUSES];
extern const char *const finding_kind_names[N_FINDING_KINDS];
extern const char *const level_names[N_LEVELS];
