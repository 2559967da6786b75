#include "tests/simhost/run.h"

#include <pthread.h>

#include "proto/text.h"
#include "tests/simhost/steps.h"

atomic_bool run_cancelled;
static atomic_size_t next_class;

static size_t count_selected(const struct test *tests, size_t count)
{
    size_t selected = 0;
    for (size_t i = 0; i < count; i++)
        selected += tests[i].selected;
    return selected;
}

static struct result perform_hook(const struct step *steps, bool alone)
{
    struct act act = { .alone = alone };
    steps_perform(&act, steps);
    if (text_equal(act.result.state, "passed"))
        act.result.state = NULL;
    return act.result;
}

struct result run_hook(enum phase phase)
{
    return perform_hook(script.on[phase], count_selected(script.tests.items, script.tests.count) == 1);
}

void run_discovery(void)
{
    VEC_EACH (test, &script.tests) {
        if (!test->selected || script_find(test, "hidden"))
            continue;
        for (int copies = script_find(test, "twice") ? 2 : 1; copies > 0; copies--)
            wire_update((struct result){ .test = test, .state = STATE_DISCOVERED });
    }
}

static void run_test(struct test *test, bool alone)
{
    struct act act = { .result = { .test = test, .duration_ms = -1 }, .alone = alone };
    wire_update((struct result){ .test = test, .state = STATE_IN_PROGRESS });
    test->started = true;
    record("start", test->name);
    int64_t started_us = now_us();
    steps_perform(&act, test->owner->steps);
    steps_perform(&act, test->steps);
    if (act.result.duration_ms < 0)
        act.result.duration_ms = (double)(now_us() - started_us) / 1000;
    record("end", test->name);
    if (!act.result.state)
        act.result.state = "passed";
    if (act.result.row > 0)
        act.result.row++;
    if (!text_equal(act.result.state, STATE_IN_PROGRESS))
        wire_update(act.result);
}

static bool is_wanted(const struct test *test)
{
    return test->selected && !run_cancelled && !script_find(test, "silent");
}

static void blame_fixture(const struct class_of_tests *class, struct result failure)
{
    failure.state = "error";
    for (size_t i = 0; i < class->count; i++) {
        failure.test = &script.tests.items[class->first + i];
        if (is_wanted(failure.test))
            wire_update(failure);
    }
}

static void run_class(const struct class_of_tests *class, bool alone)
{
    struct result fixture = perform_hook(class->on_setup, alone);
    if (!fixture.state) {
        for (size_t i = 0; i < class->count; i++)
            if (is_wanted(&script.tests.items[class->first + i]))
                run_test(&script.tests.items[class->first + i], alone);
        fixture = perform_hook(class->on_cleanup, alone);
        fixture.from_cleanup = true;
    }
    if (fixture.state)
        blame_fixture(class, fixture);
}

static void *run_classes(void *alone)
{
    for (size_t i; !run_cancelled && (i = next_class++) < script.classes.count;) {
        const struct class_of_tests *class = script.classes.items[i];
        if (class->count > 0 && count_selected(script.tests.items + class->first, class->count) > 0)
            run_class(class, *(const bool *)alone);
    }
    return NULL;
}

void run_tests(void)
{
    size_t selected = count_selected(script.tests.items, script.tests.count);
    AUTO_FREE char *count = xasprintf("%zu", selected);
    record("run", count);
    bool alone = selected == 1;
    next_class = 0;
    AUTO_FREE pthread_t *threads = xcalloc(script.parallel, sizeof *threads);
    for (unsigned i = 0; i < script.parallel; i++)
        pthread_create(&threads[i], NULL, run_classes, &alone);
    for (unsigned i = 0; i < script.parallel; i++)
        pthread_join(threads[i], NULL);
}
