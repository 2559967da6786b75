#include "daemon/result/digest.h"

#include <string.h>

#include "daemon/result/key_map.h"
#include "daemon/suite/verdict.h"

uint64_t digest_key(const char *name)
{
    return hash_text(0, name);
}

static struct digest_test read_test(const struct digest *digest, uint32_t id)
{
    const struct test *test = &digest->suite->tests.items[id];
    struct digest_test entry = { .key = digest_key(test->name),
                                 .family = (uint32_t)test_family(test),
                                 .id = id,
                                 .ms = UNMEASURED,
                                 .verdict = test->excluded ? VERDICT_NONE : VERDICT_NOT_RUN };
    if (!digest->result || test->excluded)
        return entry;
    entry.verdict = result_verdict(digest->result, id);
    entry.stalled = digest->result->tests.items[id].stalled;
    entry.ms = (float)result_first_duration_ms(digest->result, id);
    if (entry.ms < 0 && entry.verdict == VERDICT_SKIPPED)
        entry.ms = 0;
    entry.timed = entry.ms >= 0;
    return entry;
}

static void join_namesake(struct digest_test *first, const struct digest_test *other)
{
    /* The verdicts' own order would let a pass hide a namesake that never ran. */
    bool unfinished = first->verdict == VERDICT_NOT_RUN || other->verdict == VERDICT_NOT_RUN;
    if (other->verdict > first->verdict)
        first->id = other->id;
    first->verdict = verdict_worst(first->verdict, other->verdict);
    if (unfinished && first->verdict <= VERDICT_PASSED)
        first->verdict = VERDICT_NOT_RUN;
    first->stalled |= other->stalled;
    if (other->timed > 0) {
        first->ms = (first->ms * (float)first->timed + other->ms) / (float)(first->timed + 1);
        first->timed++;
    }
}

static void read_tests(struct digest *digest, size_t count)
{
    SCOPED(key_map_drop) struct key_map places = { 0 };
    key_map_reserve(&places, count);
    digest->tests.items = vec_reserve(NULL, count + 1, &digest->tests.capacity, sizeof(struct digest_test));
    for (uint32_t id = 0; id < count; id++) {
        enum exclusion excluded = digest->suite->tests.items[id].excluded;
        digest->narrowed |= excluded == EXCLUDED_BY_FLAG_FILTER || excluded == EXCLUDED_NOT_FAILED;
        digest->selected += excluded == EXCLUDED_NOT;
        struct digest_test test = read_test(digest, id);
        uint32_t place = key_map_add(&places, test.key, (uint32_t)digest->tests.count);
        if (place == digest->tests.count)
            VEC_PUSH(&digest->tests, test);
        else
            join_namesake(&digest->tests.items[place], &test);
    }
}

static struct tally tally_of(const struct result *result)
{
    struct result_totals totals = result_totals(result);
    struct tally tally = {
        .tests = (uint64_t)(totals.excluded[EXCLUDED_NOT] - totals.verdicts[VERDICT_NOT_RUN]),
        .troubles = { [TROUBLE_FLAKY] = (uint64_t)totals.verdicts[VERDICT_FLAKY],
                      [TROUBLE_FAILED] = (uint64_t)totals.verdicts[VERDICT_FAILED],
                      [TROUBLE_INDETERMINATE] = (uint64_t)totals.verdicts[VERDICT_INDETERMINATE] },
        .retries = (uint64_t)totals.retries_performed,
    };
    VEC_EACH (test, &result->tests)
        tally.troubles[TROUBLE_STALLED] += test->stalled;
    VEC_EACH (crash, &result->crashes)
        tally.crashes += !crash->again;
    bool troubled = tally.crashes > 0 || result->strays.count > 0 || result->stop == STOP_ABORTED;
    for (size_t trouble = 0; trouble < N_TROUBLES; trouble++)
        troubled |= tally.troubles[trouble] > 0;
    tally.troubled_runs = troubled;
    /* An empty shard, or `failed` with nothing to run, would only water the rates down. */
    tally.runs = troubled || tally.tests > 0;
    return tally;
}

struct digest digest_of_result(const struct result *result)
{
    struct digest digest = { .result = result,
                             .suite = result->suite,
                             .retries = result->header.retries > 0,
                             .fail_on_flaky = result->header.fail_on_flaky,
                             .blameless_fault = result_has_blameless_fault(result),
                             .tally = tally_of(result) };
    read_tests(&digest, result->tests.count);
    return digest;
}

struct digest digest_of_selection(const struct suite *suite)
{
    struct digest digest = { .suite = suite };
    read_tests(&digest, suite->tests.count);
    return digest;
}

unsigned digest_troubles(const struct digest_test *test)
{
    return (test->verdict == VERDICT_FLAKY ? 1U << TROUBLE_FLAKY : 0) |
           (test->verdict == VERDICT_FAILED ? 1U << TROUBLE_FAILED : 0) |
           (test->verdict == VERDICT_INDETERMINATE ? 1U << TROUBLE_INDETERMINATE : 0) |
           (test->stalled ? 1U << TROUBLE_STALLED : 0);
}

void digest_drop(struct digest *digest)
{
    free(digest->tests.items);
}

void tally_add(struct tally *sum, const struct tally *more)
{
    sum->runs += more->runs;
    sum->troubled_runs += more->troubled_runs;
    sum->tests += more->tests;
    for (size_t trouble = 0; trouble < N_TROUBLES; trouble++)
        sum->troubles[trouble] += more->troubles[trouble];
    sum->retries += more->retries;
    sum->crashes += more->crashes;
}
