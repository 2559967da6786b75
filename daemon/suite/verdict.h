/* daemon/suite/verdict.h: the one place where a test's attempts become its verdict. */
#pragma once
#include <stdbool.h>

#include "proto/words.h"

/* A failure that the host reported, or a stall that was given up on. */
bool outcome_is_failure(enum outcome outcome);
/* Of two results in one batch, the one that stands. */
enum outcome outcome_worst(enum outcome a, enum outcome b);

/* The verdict after one more attempt in a pass; start from VERDICT_NONE. An interrupted attempt changes
 * nothing. Only a pass lifts a failure or a lost result, and then to flaky. */
enum verdict verdict_after(enum verdict before, enum outcome attempt);
/* Of a test's verdicts in two passes, or two reports, the one that stands. */
enum verdict verdict_worst(enum verdict a, enum verdict b);
