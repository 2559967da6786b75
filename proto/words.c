#include "proto/words.h"

const char *const outcome_names[N_OUTCOMES] = {
    [OUTCOME_SKIPPED] = "skipped",   [OUTCOME_PASSED] = "passed",       [OUTCOME_INTERRUPTED] = "interrupted",
    [OUTCOME_MISSING] = "missing",   [OUTCOME_CRASHED] = "crashed",     [OUTCOME_STALLED] = "stalled",
    [OUTCOME_CANCELED] = "canceled", [OUTCOME_TIMED_OUT] = "timed-out", [OUTCOME_FAILED] = "failed",
    [OUTCOME_ERROR] = "error",
};

const char *const verdict_names[N_VERDICTS] = {
    [VERDICT_NOT_RUN] = "not-run",
    [VERDICT_SKIPPED] = "skipped",
    [VERDICT_PASSED] = "passed",
    [VERDICT_FLAKY] = "flaky",
    [VERDICT_INDETERMINATE] = "indeterminate",
    [VERDICT_FAILED] = "failed",
};

const char *const exclusion_names[N_EXCLUSIONS] = {
    [EXCLUDED_BY_FILE_FILTER] = "file-filter",
    [EXCLUDED_BY_FLAG_FILTER] = "filter",
    [EXCLUDED_EXPLICIT] = "explicit",
    [EXCLUDED_NOT_FAILED] = "not-failed",
    [EXCLUDED_BY_SHARD] = "shard",
};

const char *const purpose_names[N_PURPOSES] = {
    [PURPOSE_FIRST] = "first",       [PURPOSE_ISOLATED] = "isolated",    [PURPOSE_EXCLUSIVE] = "exclusive",
    [PURPOSE_RETRY] = "retry",       [PURPOSE_RESUME] = "resume",        [PURPOSE_CRASH] = "after-crash",
    [PURPOSE_STALL] = "after-stall", [PURPOSE_SILENT] = "after-silence", [PURPOSE_DISCOVERY] = "discovery",
    [PURPOSE_STANDBY] = "standby",
};

const char *const pass_kind_names[N_PASS_KINDS] = {
    [PASS_MAIN] = "main", [PASS_REPEAT] = "repeat",   [PASS_BASELINE] = "baseline",
    [PASS_SOLO] = "solo", [PASS_CONFIRM] = "confirm", [PASS_BISECT] = "bisect",
};

const char *const phase_names[N_PHASES] = {
    [PHASE_BUILD] = "build",         [PHASE_RESOURCES] = "resources", [PHASE_SETUP] = "setup",
    [PHASE_DISCOVERY] = "discovery", [PHASE_TESTS] = "tests",         [PHASE_TEARDOWN] = "teardown",
};

const char *const stall_place_names[N_STALL_PLACES] = {
    [STALL_IN_TEST] = "test",
    [STALL_IN_FIXTURE] = "fixture",
    [STALL_IN_DISCOVERY] = "discovery",
    [STALL_IN_EXIT] = "exit",
};

const char *const crash_cause_names[N_CRASH_CAUSES] = {
    [CRASH_PINNED] = "pinned",
    [CRASH_VANISHED] = "vanished",
    [CRASH_UNEXPLAINED] = "unexplained",
};

const char *const stop_cause_names[N_STOP_CAUSES] = {
    [STOP_MAX_FAILURES] = "max-failures",
    [STOP_CANCELLED] = "cancelled",
    [STOP_ABORTED] = "aborted",
    [STOP_INTERRUPTED] = "interrupted",
};

const char *const finding_kind_names[N_FINDING_KINDS] = {
    [FINDING_ORDER_DEPENDENT] = "order-dependent",
    [FINDING_INTERFERENCE_VICTIM] = "interference-victim",
    [FINDING_FAILED_IN_BOTH] = "failed-in-both",
    [FINDING_ENVIRONMENT_SENSITIVE] = "environment-sensitive",
};

const char *const level_names[N_LEVELS] = {
    [LEVEL_INFO] = "info",
    [LEVEL_GOOD] = "good",
    [LEVEL_WARNING] = "warning",
    [LEVEL_ERROR] = "error",
};
