#include "client/board.h"

#include <string.h>
#include <sys/param.h>

#include "proto/settings.h"
#include "proto/text.h"

/* Only against a damaged journal: no run comes near these. */
enum { MOST_TESTS = 1 << 22, MOST_PASSES = 1 << 24 };
enum { ESTIMATE_AFTER_MS = 2000 };

struct board_run *board_find(struct board *board, const struct run_event *event)
{
    const char *id = event->run ?: "";
    VEC_EACH (run, &board->runs)
        if (text_equal((*run)->id, id))
            return *run;
    struct board_run *run = xcalloc(1, sizeof *run);
    *run = (struct board_run){
        .id = xstrdup(id), .title = xstrdup("run"), .phase = N_PHASES, .started_ms = event->at_ms
    };
    VEC_PUSH(&board->runs, run);
    return run;
}

static struct board_lane *lane_at(struct board_run *run, int64_t number)
{
    if (number < 0 || number >= MOST_LANES)
        return NULL;
    while (run->lanes.count <= (size_t)number)
        VEC_PUSH(&run->lanes, (struct board_lane){ 0 });
    return &run->lanes.items[number];
}

static enum pass_kind kind_of_pass(const struct board_run *run, int64_t pass)
{
    return pass >= 0 && (size_t)pass < run->passes.count ? run->passes.items[pass] : PASS_MAIN;
}

static struct board_test *test_at(struct board_run *run, int64_t id)
{
    if (id < 0 || id >= MOST_TESTS)
        return NULL;
    while (run->tests.count <= (size_t)id)
        VEC_PUSH(&run->tests, (struct board_test){ 0 });
    return &run->tests.items[id];
}

static void clear_lane(struct board_lane *lane)
{
    VEC_EACH (flight, &lane->flights)
        free(flight->name);
    lane->flights.count = 0;
    lane->pid = lane->bytes = 0;
    lane->heard = lane->stalled = false;
}

static void land(struct board_lane *lane, int64_t test)
{
    VEC_EACH (flight, &lane->flights) {
        if (flight->test != test)
            continue;
        lane->stalled = lane->stalled && flight != lane->flights.items;
        free(flight->name);
        memmove(flight, flight + 1, (size_t)(VEC_LAST(&lane->flights) - flight) * sizeof *flight);
        lane->flights.count--;
        return;
    }
}

static void set_failing(struct board_run *run, struct board_test *test, bool failing)
{
    failing = failing && !test->quarantined;
    run->failing += failing - test->failing;
    test->failing = failing;
}

static void take_result(struct board_run *run, struct board_lane *lane, const struct run_event *event)
{
    struct board_test *test = test_at(run, event->test);
    land(lane, event->test);
    lane->heard = true;
    lane->since_ms = event->at_ms;
    if (!test || event->outcome == OUTCOME_INTERRUPTED)
        return;
    run->done += test->counted_in != lane->pass + 1;
    test->counted_in = lane->pass + 1;
    if (event->outcome >= OUTCOME_CRASHED && kind_of_pass(run, lane->pass) <= PASS_BASELINE)
        set_failing(run, test, true);
}

static void take_verdicts(struct board_run *run, const struct run_event *event)
{
    if (kind_of_pass(run, event->pass) != PASS_MAIN)
        return;
    for (size_t i = 0; i < event->tests.count; i++) {
        struct board_test *test = test_at(run, event->tests.items[i]);
        if (test)
            set_failing(run, test, event->verdict >= VERDICT_INDETERMINATE);
    }
    if (event->verdict == VERDICT_FLAKY)
        run->flaky += (int64_t)event->tests.count;
}

static void take_in_lane(struct board_run *run, struct board_lane *lane, const struct run_event *event)
{
    switch (event->type) {
    case EVENT_LANE_STARTED:
        lane->busy = true;
        lane->pass = MIN(event->pass, MOST_PASSES);
        lane->purpose = event->purpose;
        lane->since_ms = event->at_ms;
        break;
    case EVENT_HOST_STARTED:
        lane->pid = event->pid;
        lane->purpose = lane->busy ? lane->purpose : event->purpose;
        lane->since_ms = event->at_ms;
        break;
    case EVENT_LANE_FINISHED:
        lane->busy = false;
        clear_lane(lane);
        break;
    case EVENT_HOST_EXITED:
        clear_lane(lane);
        break;
    case EVENT_TEST_STARTED:
        land(lane, event->test);
        VEC_PUSH(&lane->flights, (struct flight){ event->test, event->at_ms, xstrdup(event->name ?: "") });
        break;
    case EVENT_TEST_FINISHED:
        take_result(run, lane, event);
        break;
    case EVENT_STALL:
        lane->stalled = true;
        break;
    default:
        lane->bytes = event->bytes;
    }
}

static void take_start(struct board_run *run, const struct run_event *event)
{
    const char *suite = event->suite ?: "run";
    free(run->title);
    run->title = event->framework ? xasprintf("%s (%s)", suite, event->framework) : xstrdup(suite);
    run->sweep = event->sweep;
}

static void take_pass(struct board_run *run, const struct run_event *event)
{
    if (event->pass < 0 || event->pass >= MOST_PASSES)
        return;
    while (run->passes.count <= (size_t)event->pass)
        VEC_PUSH(&run->passes, PASS_MAIN);
    run->passes.items[event->pass] = event->pass_kind;
    run->planned += MIN(MAX(event->count, 0), MOST_TESTS);
}

void board_take(struct board_run *run, const struct run_event *event)
{
    switch (event->type) {
    case EVENT_RUN_STARTED:
        take_start(run, event);
        break;
    case EVENT_RUN_WAITING:
        free(run->waiting);
        run->waiting = xstrdup(event->message ?: "waiting for another run");
        run->phase_untold = false;
        break;
    case EVENT_PHASE_STARTED:
        free(MOVE(run->waiting));
        run->phase = event->phase;
        run->phase_ms = event->at_ms;
        run->phase_untold = event->phase != PHASE_TESTS;
        break;
    case EVENT_TEST_DISCOVERED:
        if (event->quarantined && test_at(run, event->test))
            test_at(run, event->test)->quarantined = true;
        break;
    case EVENT_TESTS_PLANNED:
        run->selected = event->count;
        run->expected_ms = event->expected_ms;
        run->tests_ms = event->at_ms;
        run->phase_untold = false;
        break;
    case EVENT_PASS_STARTED:
        take_pass(run, event);
        break;
    case EVENT_TESTS_SETTLED:
        take_verdicts(run, event);
        break;
    case EVENT_RUN_STOPPING:
        run->stopping = true;
        break;
    case EVENT_LANE_STARTED:
    case EVENT_LANE_FINISHED:
    case EVENT_HOST_STARTED:
    case EVENT_HOST_EXITED:
    case EVENT_TEST_STARTED:
    case EVENT_TEST_FINISHED:
    case EVENT_STALL:
    case EVENT_MEMORY:
        if (lane_at(run, event->lane))
            take_in_lane(run, lane_at(run, event->lane), event);
        break;
    default:
        break;
    }
}

void board_remove(struct board *board, struct board_run *run)
{
    size_t kept = 0;
    VEC_EACH (other, &board->runs)
        if (*other != run)
            board->runs.items[kept++] = *other;
    board->runs.count = kept;
    VEC_EACH (lane, &run->lanes) {
        clear_lane(lane);
        free(lane->flights.items);
    }
    free(run->lanes.items);
    free(run->tests.items);
    free(run->passes.items);
    free(run->id);
    free(run->title);
    free(run->waiting);
    free(run);
}

void board_drop(struct board *board)
{
    while (board->runs.count > 0)
        board_remove(board, *VEC_LAST(&board->runs));
    free(MOVE(board->runs.items));
}

enum pass_kind board_lane_kind(const struct board_run *run, int64_t lane)
{
    return kind_of_pass(run, lane >= 0 && (size_t)lane < run->lanes.count ? run->lanes.items[lane].pass : -1);
}

bool board_is_quarantined(const struct board_run *run, int64_t test)
{
    return test >= 0 && (size_t)test < run->tests.count && run->tests.items[test].quarantined;
}

int64_t board_total(const struct board_run *run)
{
    return MAX(MAX(run->selected, run->planned), run->done);
}

double board_time_left(const struct board_run *run, int64_t now_ms)
{
    double elapsed = (double)(now_ms - run->tests_ms);
    int64_t total = board_total(run);
    if (run->done == total || run->stopping || run->sweep)
        return UNMEASURED;
    if (run->passes.count <= 1 && run->expected_ms > elapsed)
        return run->expected_ms - elapsed;
    if (run->done == 0 || elapsed < ESTIMATE_AFTER_MS)
        return UNMEASURED;
    return elapsed * (double)(total - run->done) / (double)run->done;
}
