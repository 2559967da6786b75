#include "daemon/plan/trace.h"

#include "daemon/suite/verdict.h"

/* Times are places in the stream of events, which a host sends in order but late. */
struct trace_span {
    uint64_t first, last;
};

struct trace_test {
    struct trace_span span;
    enum sight sight;
    bool failure_counts;
};

struct trace trace_make(const struct suite *suite, const struct partition *classes)
{
    return (struct trace){ .classes = classes,
                           .tests = xcalloc(suite->tests.count, sizeof(struct trace_test)),
                           .spans = xcalloc(classes->count, sizeof(struct trace_span)) };
}

void trace_begin(struct trace *trace, struct id_list tests)
{
    trace->cleared_at = trace->clock;
    trace->overlapped = false;
    for (size_t i = 0; i < tests.count; i++)
        trace->tests[tests.items[i]] = (struct trace_test){ 0 };
}

static void extend(const struct trace *trace, struct trace_span *span)
{
    if (span->first <= trace->cleared_at)
        span->first = trace->clock;
    span->last = trace->clock;
}

bool trace_has_class(const struct trace *trace, uint32_t class)
{
    return trace->spans[class].first > trace->cleared_at;
}

static void settle(struct trace *trace, const struct run_event *event)
{
    bool passed = event->verdict == VERDICT_PASSED || event->verdict == VERDICT_SKIPPED ||
                  event->verdict == VERDICT_FLAKY;
    for (size_t i = 0; i < event->tests.count; i++) {
        struct trace_test *test = &trace->tests[event->tests.items[i]];
        bool failed = event->verdict == VERDICT_FAILED && test->failure_counts;
        test->sight = passed ? SIGHT_PASS : failed ? SIGHT_FAIL : SIGHT_NONE;
    }
}

void trace_record(struct trace *trace, const struct run_event *event, bool resumed)
{
    if (event->type == EVENT_TESTS_SETTLED) {
        settle(trace, event);
        return;
    }
    struct trace_test *test = &trace->tests[event->test];
    uint32_t class = trace->classes->part_of[event->test];
    trace->overlapped |= class != trace->latest_class && trace_has_class(trace, class);
    trace->latest_class = class;
    trace->clock++;
    extend(trace, &test->span);
    extend(trace, &trace->spans[class]);
    if (event->type == EVENT_TEST_FINISHED && !resumed && event->outcome != OUTCOME_STALLED)
        test->failure_counts |= outcome_is_failure(event->outcome);
}

enum sight trace_sight(const struct trace *trace, uint32_t test)
{
    return trace->tests[test].sight;
}

enum position trace_position(const struct trace *trace, uint32_t class, uint32_t test)
{
    struct trace_span own = trace->tests[test].span, other = trace->spans[class];
    if (!trace_has_class(trace, class) || other.first > own.last)
        return RAN_AFTER_OR_NOT;
    if (class == trace->classes->part_of[test])
        return other.first < own.first ? RAN_BEFORE : RAN_AFTER_OR_NOT;
    return other.last < own.first ? RAN_BEFORE : RAN_BESIDE;
}

void trace_drop(struct trace *trace)
{
    free(trace->tests);
    free(trace->spans);
}
