#include "tests/unit/harness_story.h"

#include <string.h>

enum { FIRST_PID = 100, RESULT_MS = 10 };
#define START_MS 1800000000000

struct result *story;
static struct json_writer journal;
static int64_t now_ms;

void story_end(void)
{
    result_drop(&story);
    json_writer_drop(&journal);
}

void story_begin(struct run_event header)
{
    story_end();
    story = result_new(NULL);
    now_ms = START_MS;
    header.type = EVENT_RUN_STARTED;
    header.format = JOURNAL_FORMAT;
    header.suite = header.suite ?: "shop";
    header.lanes = header.lanes ?: 2;
    story_tell(header);
}

const char *story_journal(void)
{
    return json_written(&journal, NULL);
}

void story_tell(struct run_event event)
{
    event.run = "0b5c1c1e-5a0f-4d0e-9d57-3f6f1d6f8a11";
    event.at_ms = now_ms++;
    result_fold(story, &event);
    event_write(&journal, &event);
}

void story_wait(int64_t ms)
{
    now_ms += ms;
}

void story_tests(struct string_list names)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(map_drop) struct map groups = { 0 };
    for (size_t id = 0; id < names.count; id++) {
        char mark = names.items[id][0];
        const char *name = names.items[id] + (strchr("!-/", mark) != NULL);
        const char *class_name = arena_strndup(&arena, name, strcspn(name, "."));
        TELL(EVENT_TEST_DISCOVERED, .test = (int64_t)id, .name = name,
             .uid = arena_printf(&arena, "u%zu", id), .class_name = class_name,
             .group = map_add(&groups, class_name, (uint32_t)groups.count), .line = UNMEASURED,
             .quarantined = mark == '!',
             .excluded = mark == '-'   ? EXCLUDED_BY_FILE_FILTER
                         : mark == '/' ? EXCLUDED_BY_SHARD
                                       : EXCLUDED_NOT);
    }
    TELL(EVENT_TESTS_PLANNED, .groups = (int64_t)groups.count, .split = story->header.shard ? "abc" : NULL);
}

void story_pass(int64_t pass, enum pass_kind kind)
{
    TELL(EVENT_PASS_STARTED, .pass = pass, .pass_kind = kind, .count = (int64_t)story->tests.count);
}

void story_batch(int64_t lane, int64_t pass, enum purpose purpose)
{
    TELL(EVENT_LANE_STARTED, .lane = lane, .pass = pass, .purpose = purpose);
    TELL(EVENT_HOST_STARTED, .lane = lane, .pid = FIRST_PID + lane, .host = (int64_t)story->hosts.count + 1,
         .purpose = purpose);
}

void story_batch_ends(int64_t lane)
{
    TELL(EVENT_HOST_EXITED, .lane = lane, .pid = FIRST_PID + lane, .start_ms = 1, .bytes = UNMEASURED);
    TELL(EVENT_LANE_FINISHED, .lane = lane);
}

void story_start(int64_t lane, int64_t test)
{
    TELL(EVENT_TEST_STARTED, .lane = lane, .pid = FIRST_PID + lane, .test = test);
}

void story_result(int64_t lane, int64_t test, enum outcome outcome, const char *error)
{
    TELL(EVENT_TEST_FINISHED, .lane = lane, .pid = FIRST_PID + lane, .test = test, .outcome = outcome,
         .duration_ms = RESULT_MS, .error = error, .stack_trace = error ? "   at Shop.Cart.Add()" : NULL);
}

void story_takes(int64_t lane, int64_t test, int64_t ms)
{
    story_start(lane, test);
    story_wait(ms);
    TELL(EVENT_TEST_FINISHED, .lane = lane, .pid = FIRST_PID + lane, .test = test, .outcome = OUTCOME_PASSED,
         .duration_ms = (double)ms);
}

void story_settle(int64_t pass, enum verdict verdict, struct id_list tests)
{
    TELL(EVENT_TESTS_SETTLED, .pass = pass, .verdict = verdict, .tests = tests);
}

enum exit_code story_finish(void)
{
    for (size_t pass = 0; pass < story->passes.count; pass++)
        TELL(EVENT_PASS_FINISHED, .pass = (int64_t)pass);
    struct run_event finished = result_finished_event(story);
    story_tell(finished);
    return (enum exit_code)finished.exit_code;
}
