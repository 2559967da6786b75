/* daemon/plan/trace.h: what a pass showed of each test, and the order in which its classes really ran. */
#pragma once
#include "daemon/plan/partition.h"

/* A skip is no failure, so it counts as a pass. A crash or a stall shows neither. */
enum sight { SIGHT_NONE, SIGHT_PASS, SIGHT_FAIL };

/* Of a class, as against a test. */
enum position { RAN_AFTER_OR_NOT, RAN_BESIDE, RAN_BEFORE };

struct trace {
    const struct partition *classes;
    struct trace_test *tests;
    struct trace_span *spans; /* by class */
    uint64_t clock, cleared_at;
    uint32_t latest_class;
    bool overlapped; /* the framework ran classes side by side */
};

struct trace trace_make(const struct suite *suite, const struct partition *classes);
/* Forgets the order, and what was seen of these tests. */
void trace_begin(struct trace *trace, struct id_list tests);
/* Takes test_started, test_finished and tests_settled. A `resumed` host took over from one that was lost, and
 * lacks what ran there, so a failure in it proves nothing. */
void trace_record(struct trace *trace, const struct run_event *event, bool resumed);

enum sight trace_sight(const struct trace *trace, uint32_t test);
enum position trace_position(const struct trace *trace, uint32_t class, uint32_t test);
bool trace_has_class(const struct trace *trace, uint32_t class);
void trace_drop(struct trace *trace);
