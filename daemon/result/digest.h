/* daemon/result/digest.h: what is worth remembering of one result. History and the ledger both sum these.
 * A digest borrows its result's strings. */
#pragma once
#include "daemon/result/result.h"

/* Ways to be less than clean. A stall comes on top of a verdict. */
enum trouble { TROUBLE_FLAKY, TROUBLE_FAILED, TROUBLE_INDETERMINATE, TROUBLE_STALLED, N_TROUBLES };

/* Of one run, or of many. */
struct tally {
    uint64_t runs, troubled_runs;
    uint64_t tests; /* that ran */
    uint64_t troubles[N_TROUBLES];
    uint64_t retries, crashes;
};

/* Tests that share a name are one, with the worst verdict and the mean time. */
struct digest_test {
    uint64_t key; /* digest_key of its name */
    uint32_t family;
    uint32_t id;              /* in the result */
    float ms;                 /* of its first attempt; negative when unknown */
    enum verdict verdict : 8; /* VERDICT_NONE when it was excluded */
    bool stalled : 1;
    uint32_t timed : 23; /* how many of its name went into `ms` */
};

struct digest {
    const struct result *result; /* null for a run that has yet to start */
    const struct suite *suite;
    bool retries; /* whether they were on */
    bool fail_on_flaky;
    bool narrowed; /* to less than the settings file selects, other than by a shard */
    bool blameless_fault;
    size_t selected;
    struct tally tally;
    VEC(struct digest_test) tests; /* all that were discovered */
};

uint64_t digest_key(const char *name);
struct digest digest_of_result(const struct result *result);
/* As if the run were lost before its first test. */
struct digest digest_of_selection(const struct suite *suite);
/* A bit for each trouble. */
unsigned digest_troubles(const struct digest_test *test);
void digest_drop(struct digest *digest);

void tally_add(struct tally *sum, const struct tally *more);
