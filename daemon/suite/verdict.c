#include "daemon/suite/verdict.h"

bool outcome_is_failure(enum outcome outcome)
{
    return outcome >= OUTCOME_STALLED;
}

enum outcome outcome_worst(enum outcome a, enum outcome b)
{
    return a > b ? a : b;
}

enum verdict verdict_worst(enum verdict a, enum verdict b)
{
    return a > b ? a : b;
}

enum verdict verdict_after(enum verdict before, enum outcome attempt)
{
    if (outcome_is_failure(attempt))
        return VERDICT_FAILED;
    switch (attempt) {
    case OUTCOME_PASSED:
        return before >= VERDICT_FLAKY ? VERDICT_FLAKY : VERDICT_PASSED;
    case OUTCOME_SKIPPED:
        return verdict_worst(before, VERDICT_SKIPPED);
    case OUTCOME_MISSING:
    case OUTCOME_CRASHED:
        return verdict_worst(before, VERDICT_INDETERMINATE);
    default:
        return before;
    }
}
