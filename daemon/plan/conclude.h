/* daemon/plan/conclude.h: the findings of a sweep, in words. */
#pragma once
#include "daemon/plan/evidence.h"

enum conclusion {
    CONCLUDE_FAILS_ANYWHERE,
    CONCLUDE_CONTENTION,
    CONCLUDE_ONCE_IN_ANOTHER_ORDER,
    CONCLUDE_FLAKY,
    /* The rest are of a test whose result with the suite is not its result alone. */
    CONCLUDE_CAUSE,
    CONCLUDE_CAUSE_IN_A_RACE,
    CONCLUDE_NO_SINGLE_CAUSE,
    CONCLUDE_OUT_OF_ORDER,
    CONCLUDE_CUT_SHORT,
};

/* The result that other classes may be giving the test: the opposite of its result alone. */
enum sight effect_on(const struct evidence *evidence, uint32_t test);
/* Reports a finding for each of `company.subjects`. The rest of `company` is what gives them the effect: for
 * the two conclusions with a cause, one class. */
void conclude(struct evidence *evidence, enum conclusion conclusion, struct selection company);
