/* The same pass again and again. A repetition is added only when a lane has nothing else to do, so that few
 * are open at once, and little is left to finish after the one that fails. */
#include "daemon/plan/strategy.h"

struct repeat {
    struct strategy strategy;
    struct planner *planner;
    uint32_t added, finished, newest;
    bool newest_began;
    unsigned busy_lanes;
    bool any_passed, any_failed;
};

static bool all_quarantined(const struct suite *suite, struct id_list tests)
{
    for (size_t i = 0; i < tests.count; i++)
        if (!suite->tests.items[tests.items[i]].quarantined)
            return false;
    return true;
}

static void repeat_observe(struct strategy *strategy, const struct run_event *event)
{
    struct repeat *repeat = (struct repeat *)strategy;
    if (event->type == EVENT_LANE_STARTED) {
        repeat->busy_lanes++;
        repeat->newest_began |= event->pass == repeat->newest;
    } else if (event->type == EVENT_LANE_FINISHED) {
        repeat->busy_lanes--;
    } else if (event->type == EVENT_PASS_FINISHED) {
        repeat->finished++;
    } else if (event->type == EVENT_STRAY_ERROR ||
               (event->type == EVENT_CRASH_RESOLVED && !event->tolerated)) {
        repeat->any_failed = true;
    } else if (event->type == EVENT_TESTS_SETTLED &&
               !all_quarantined(repeat->planner->setup.engine.suite, event->tests)) {
        repeat->any_passed |= event->verdict >= VERDICT_PASSED;
        repeat->any_failed |= event->verdict >= VERDICT_INDETERMINATE;
    }
}

static bool wants_more(const struct repeat *repeat)
{
    uint32_t wanted = repeat->planner->setup.engine.settings->repeat;
    if (wanted != REPEAT_UNTIL_FAILURE)
        return repeat->added < wanted;
    /* Tests that are all skipped or quarantined would be repeated for ever. */
    bool can_fail = repeat->any_passed || repeat->finished == 0;
    return can_fail && !repeat->any_failed;
}

static void repeat_advance(struct strategy *strategy)
{
    struct repeat *repeat = (struct repeat *)strategy;
    unsigned lanes = repeat->planner->setup.engine.lanes, open = repeat->added - repeat->finished;
    bool lane_is_spare = repeat->newest_began && repeat->busy_lanes < lanes && open < lanes;
    if (!wants_more(repeat) || (open > 0 && !lane_is_spare))
        return;
    struct pass_spec pass = { .kind = PASS_REPEAT, .tests = id_list_of(&repeat->planner->selected) };
    repeat->newest = planner_add_pass(repeat->planner, &pass);
    repeat->newest_began = false;
    repeat->added++;
}

static void repeat_drop(struct strategy *strategy)
{
    free(strategy);
}

struct strategy *repeat_new(struct planner *planner)
{
    struct repeat *repeat = xcalloc(1, sizeof *repeat);
    repeat->strategy =
        (struct strategy){ .observe = repeat_observe, .advance = repeat_advance, .drop = repeat_drop };
    repeat->planner = planner;
    return &repeat->strategy;
}
