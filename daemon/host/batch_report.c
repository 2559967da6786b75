/* Books what a host reports on the tests of its batch. A row made from a GUID, the clock or the lane's
 * environment comes back under a uid that discovery never saw; it is booked on the most similar row of the
 * same method that has no result yet. The match may be wrong, but a failure always lands somewhere. */
#include <string.h>

#include "daemon/host/batch.h"
#include "daemon/host/discovery.h"
#include "daemon/suite/verdict.h"
#include "proto/text.h"

static const char *const states[N_OUTCOMES] = {
    [OUTCOME_PASSED] = "passed", [OUTCOME_SKIPPED] = "skipped",     [OUTCOME_FAILED] = "failed",
    [OUTCOME_ERROR] = "error",   [OUTCOME_TIMED_OUT] = "timed-out", [OUTCOME_CANCELED] = "canceled",
};

static const char *display_of(const struct test *test)
{
    return test->name + test->display_at;
}

static size_t common_length(const char *a, const char *b)
{
    size_t length = 0;
    while (a[length] && a[length] == b[length])
        length++;
    return length;
}

/* The row most like `display` among those whose marks, under `mask`, are just MARK_ASKED; or NO_ID.
 * Rows are sorted by name, so it is the nearest on one side of where the name would go. */
static uint32_t nearest_row(const struct batch *batch, const struct method *method, const char *display,
                            unsigned mask)
{
    const struct test *tests = batch->program->suite->tests.items;
    const uint32_t *rows = batch->program->methods.order + method->first;
    uint32_t before = 0, after = method->count;
    while (before < after) {
        uint32_t middle = before + (after - before) / 2;
        if (strcmp(display_of(&tests[rows[middle]]), display) < 0)
            before = middle + 1;
        else
            after = middle;
    }
    while (before > 0 && (batch->marks[rows[before - 1]] & mask) != MARK_ASKED)
        before--;
    while (after < method->count && (batch->marks[rows[after]] & mask) != MARK_ASKED)
        after++;
    if (after == method->count)
        return before > 0 ? rows[before - 1] : NO_ID;
    if (before > 0 && common_length(display_of(&tests[rows[before - 1]]), display) >
                          common_length(display_of(&tests[rows[after]]), display))
        return rows[before - 1];
    return rows[after];
}

static uint32_t remember(struct batch *batch, const char *uid, uint32_t id)
{
    batch->program->suite->tests.items[id].may_have_rows = true;
    return map_add(&batch->other_uids, arena_strdup(&batch->arena, uid), id);
}

static uint32_t take_row(struct batch *batch, struct method *method, const struct node *node)
{
    uint32_t id = nearest_row(batch, method, node->display, MARK_ASKED | MARK_HEARD);
    if (id != NO_ID)
        batch->marks[id] |= MARK_TAKEN;
    else
        id = nearest_row(batch, method, node->display, MARK_ASKED);
    if (id == NO_ID)
        return NO_ID;
    method->moves = true;
    return remember(batch, node->uid, id);
}

static uint32_t find_booking(const struct batch *batch, const char *uid)
{
    uint32_t id = map_get(&batch->other_uids, uid);
    return id != NO_ID ? id : suite_find(batch->program->suite, uid, strlen(uid));
}

static uint32_t book_unknown(struct batch *batch, const struct node *node)
{
    struct program *program = batch->program;
    uint32_t parent = node->parent ? find_booking(batch, node->parent) : NO_ID;
    if (parent != NO_ID)
        return remember(batch, node->uid, parent);
    struct identity identity = node_identity(program->framework, node, &program->scratch);
    struct method *method = identity.has_parameters ? methods_find(program_methods(program), program->suite,
                                                                   identity.class_name, identity.method)
                                                    : NULL;
    return method ? take_row(batch, method, node) : NO_ID;
}

/* The test that the node is booked on, which need not be in the batch; or NO_ID. */
static uint32_t book(struct batch *batch, const struct node *node)
{
    struct program *program = batch->program;
    uint32_t id = map_get(&batch->other_uids, node->uid);
    if (id != NO_ID)
        return id;
    id = suite_find(program->suite, node->uid, strlen(node->uid));
    if (id == NO_ID)
        return book_unknown(batch, node);
    if (!(batch->marks[id] & (MARK_TAKEN | MARK_WIDENED)))
        return id;
    /* Once rows have traded places, the failure that is being retried may be any of theirs. */
    const struct test *test = &program->suite->tests.items[id];
    struct method *method = methods_find(&program->methods, program->suite, test->class_name, test->method);
    method->mixed_up |= batch->marks[id] & MARK_TAKEN;
    return method->mixed_up && program_runs_unasked(program, test) ? take_row(batch, method, node) : id;
}

static const char *or_null(const char *text)
{
    return text && *text ? text : NULL;
}

static struct host_result result_of(const struct node *node, struct arena *arena)
{
    const char *output = or_null(node->standard_output), *error_output = or_null(node->standard_error);
    int outcome = text_index(states, LENGTH(states), node->state);
    struct host_result result = {
        .test = NO_ID,
        .outcome = outcome < 0 ? OUTCOME_ERROR : (enum outcome)outcome,
        .duration_ms = node->duration_ms,
        .superseded = node->superseded,
        .row = node->display,
        .error = or_null(node->error),
        .stack_trace = or_null(node->stack_trace),
        .output = output ?: error_output,
    };
    if (output && error_output)
        result.output =
            arena_printf(arena, "%s%s%s", output, text_ends(output, "\n") ? "" : "\n", error_output);
    if (outcome < 0)
        result.error = arena_printf(arena, "the host reported the unknown state '%s'%s%s", node->state,
                                    result.error ? ": " : "", result.error ?: "");
    return result;
}

static void report_unasked(struct batch *batch, uint32_t id, const struct node *node,
                           const struct host_callbacks *callbacks, void *user)
{
    struct host_result result = result_of(node, &batch->program->scratch);
    /* A row that only came along has its verdict from another host. */
    if (!outcome_is_failure(result.outcome) || result.superseded ||
        (id != NO_ID && batch->marks[id] & MARK_WIDENED))
        return;
    if (id != NO_ID)
        result.row = batch->program->suite->tests.items[id].name;
    callbacks->stray_error(user, &result);
}

/* Left in flight, a row that was never run would be taken for a stall. */
static void close_abandoned_rows(struct batch *batch, uint32_t id, const struct host_callbacks *callbacks,
                                 void *user)
{
    const struct test *tests = batch->program->suite->tests.items;
    size_t kept = 0;
    VEC_EACH (open, &batch->next_rows) {
        if (tests[*open].class_name != tests[id].class_name)
            batch->next_rows.items[kept++] = *open;
        else if (*open != id)
            callbacks->test_finished(user, &(struct host_result){ .test = *open, .duration_ms = -1 });
    }
    batch->next_rows.count = kept;
}

void batch_report(struct batch *batch, const struct node *node, const struct host_callbacks *callbacks,
                  void *user)
{
    if (strcmp(node->state, "discovered") == 0)
        return;
    arena_reset(&batch->program->scratch);
    bool starts = strcmp(node->state, "in-progress") == 0;
    uint32_t id = book(batch, node);
    if (id == NO_ID || !(batch->marks[id] & MARK_ASKED)) {
        if (!starts)
            report_unasked(batch, id, node, callbacks, user);
        return;
    }
    close_abandoned_rows(batch, id, callbacks, user);
    if (starts && batch->marks[id] & MARK_HEARD && batch->program->framework->abandons_rows)
        VEC_PUSH(&batch->next_rows, id);
    batch->marks[id] |= MARK_HEARD;
    if (starts) {
        callbacks->test_started(user, id);
        return;
    }
    struct test *test = &batch->program->suite->tests.items[id];
    struct host_result result = result_of(node, &batch->program->scratch);
    result.test = id;
    /* If the dependency then passed on a retry, the run would be green with this test never run. */
    if (result.outcome == OUTCOME_SKIPPED && result.error && batch->program->settings->retries > 0 &&
        text_equal(result.error, batch->program->framework->blocked_skip))
        result.outcome = OUTCOME_CANCELED;
    if (strcmp(node->display, display_of(test)) == 0)
        result.row = NULL;
    else
        test->may_have_rows = true;
    callbacks->test_finished(user, &result);
}
