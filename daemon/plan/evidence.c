#include "daemon/plan/evidence.h"

#include "proto/ids.h"

static uint8_t *find_cuts(const struct evidence *evidence)
{
    SCOPED(map_drop) struct map classes = { 0 };
    for (uint32_t class = 0; class < evidence->classes.count; ++class)
        map_add(&classes, evidence_class_name(evidence, class), class);
    uint8_t *cuts = xcalloc(evidence->classes.count, sizeof *cuts);
    VEC_EACH (test, &evidence->suite->tests) {
        uint32_t class = test->excluded ? map_get(&classes, test->class_name) : NO_ID;
        if (class != NO_ID)
            cuts[class] |= (uint8_t)(1U << test->excluded);
    }
    return cuts;
}

void evidence_open(struct evidence *evidence, struct planner *planner)
{
    const struct suite *suite = planner->setup.engine.suite;
    evidence->planner = planner;
    evidence->suite = suite;
    evidence->classes = partition_make(suite, BY_CLASS);
    evidence->units = partition_make(suite, planner->setup.request->each == EACH_TEST ? BY_TEST : BY_GROUP);
    evidence->standings = xcalloc(suite->tests.count, sizeof *evidence->standings);
    evidence->class_cuts = find_cuts(evidence);
    evidence->baseline = trace_make(suite, &evidence->classes);
    evidence->alone = trace_make(suite, &evidence->classes);
    evidence->together = trace_make(suite, &evidence->classes);
    evidence->probe = trace_make(suite, &evidence->classes);
}

static struct trace *trace_of(struct evidence *evidence, int64_t pass)
{
    return pass == evidence->watched_pass ? evidence->watched : &evidence->alone;
}

static void lose(struct evidence *evidence, int64_t test)
{
    if (test != NO_TEST && evidence->standings[test] != STANDING_FOUND)
        evidence->standings[test] = STANDING_LOST;
}

static bool is_resumed(enum purpose purpose)
{
    return purpose != PURPOSE_FIRST && purpose != PURPOSE_ISOLATED && purpose != PURPOSE_EXCLUSIVE;
}

void evidence_observe(struct evidence *evidence, const struct run_event *event)
{
    switch (event->type) {
    case EVENT_LANE_STARTED:
        evidence->lanes[event->lane] =
            (struct evidence_lane){ trace_of(evidence, event->pass), is_resumed(event->purpose) };
        break;
    case EVENT_TEST_STARTED:
    case EVENT_TEST_FINISHED:
        trace_record(evidence->lanes[event->lane].trace, event, evidence->lanes[event->lane].resumed);
        break;
    case EVENT_TESTS_SETTLED:
        trace_record(trace_of(evidence, event->pass), event, false);
        for (size_t i = 0; event->verdict == VERDICT_INDETERMINATE && i < event->tests.count; i++)
            lose(evidence, event->tests.items[i]);
        break;
    case EVENT_STALL_KILLED:
        lose(evidence, event->test);
        break;
    case EVENT_PASS_FINISHED:
        evidence->open_passes--;
        break;
    default:
        break;
    }
}

static void add_tests(const struct evidence *evidence, struct id_list tests, id_vec *into)
{
    for (size_t i = 0; i < tests.count; i++)
        if (evidence->standings[tests.items[i]] != STANDING_LOST)
            VEC_PUSH(into, tests.items[i]);
}

static void sort_distinct(id_vec *ids)
{
    if (ids->count == 0)
        return;
    qsort(ids->items, ids->count, sizeof *ids->items, ids_compare);
    size_t kept = 1;
    for (size_t i = 1; i < ids->count; i++)
        if (ids->items[i] != ids->items[kept - 1])
            ids->items[kept++] = ids->items[i];
    ids->count = kept;
}

id_vec evidence_tests(const struct evidence *evidence, struct selection selection)
{
    id_vec tests = { 0 }, units = { 0 };
    if (selection.everything) {
        add_tests(evidence, id_list_of(&evidence->planner->selected), &tests);
        return tests;
    }
    for (size_t i = 0; i < selection.subjects.count; i++)
        VEC_PUSH(&units, evidence->units.part_of[selection.subjects.items[i]]);
    sort_distinct(&units);
    VEC_EACH (unit, &units)
        add_tests(evidence, partition_tests(&evidence->units, *unit), &tests);
    free(units.items);
    for (size_t i = 0; i < selection.classes.count; i++)
        add_tests(evidence, partition_tests(&evidence->classes, selection.classes.items[i]), &tests);
    sort_distinct(&tests);
    return tests;
}

void evidence_gather(struct evidence *evidence, enum pass_kind kind, struct selection selection,
                     struct trace *trace)
{
    id_vec tests = evidence_tests(evidence, selection);
    struct pass_spec spec = { .kind = kind,
                              .tests = id_list_of(&tests),
                              .one_host = true,
                              .idle_lanes = kind == PASS_CONFIRM || kind == PASS_BISECT,
                              .fresh_lane = true,
                              .serial = selection.serial };
    trace_begin(trace, spec.tests);
    uint32_t pass = planner_add_pass(evidence->planner, &spec);
    free(tests.items);
    evidence->open_passes++;
    if (trace != &evidence->alone) {
        evidence->watched_pass = pass;
        evidence->watched = trace;
    }
}

const char *evidence_class_name(const struct evidence *evidence, uint32_t class)
{
    return evidence->suite->tests.items[partition_tests(&evidence->classes, class).items[0]].class_name;
}

void evidence_report(struct evidence *evidence, uint32_t test, const struct finding *finding)
{
    evidence->standings[test] = STANDING_FOUND;
    const char *cause = finding->cause == NO_ID ? NULL : evidence_class_name(evidence, finding->cause);
    VEC_PUSH(&evidence->planner->events, (struct run_event){ .type = EVENT_FINDING,
                                                             .test = test,
                                                             .name = evidence->suite->tests.items[test].name,
                                                             .finding = finding->kind,
                                                             .cause = cause,
                                                             .reason = finding->reason,
                                                             .command = finding->command });
}

void evidence_drop(struct evidence *evidence)
{
    trace_drop(&evidence->baseline);
    trace_drop(&evidence->alone);
    trace_drop(&evidence->together);
    trace_drop(&evidence->probe);
    partition_drop(&evidence->classes);
    partition_drop(&evidence->units);
    free(evidence->standings);
    free(evidence->class_cuts);
}
