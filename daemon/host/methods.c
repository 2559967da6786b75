#include "daemon/host/methods.h"

#include <string.h>

static int compare_method(const struct test *test, const char *class_name, const char *name)
{
    int order = test->class_name == class_name ? 0 : strcasecmp(test->class_name, class_name);
    return order ?: strcasecmp(test->method ?: "", name ?: "");
}

static int compare_rows(const void *left, const void *right, void *tests)
{
    const struct test *a = (const struct test *)tests + *(const uint32_t *)left;
    const struct test *b = (const struct test *)tests + *(const uint32_t *)right;
    int order = compare_method(a, b->class_name, b->method);
    return order ?: strcmp(a->name + a->display_at, b->name + b->display_at);
}

void methods_build(struct methods *methods, const struct suite *suite)
{
    uint32_t count = (uint32_t)suite->tests.count;
    methods->order = xcalloc(count + 1, sizeof *methods->order);
    for (uint32_t id = 0; id < count; id++)
        methods->order[id] = id;
    qsort_r(methods->order, count, sizeof *methods->order, compare_rows, suite->tests.items);
    const struct test *previous = NULL;
    for (uint32_t place = 0; place < count; place++) {
        const struct test *test = &suite->tests.items[methods->order[place]];
        if (!previous || compare_method(previous, test->class_name, test->method) != 0)
            VEC_PUSH(&methods->all, (struct method){ .first = place });
        VEC_LAST(&methods->all)->count++;
        previous = test;
    }
}

struct method *methods_find(const struct methods *methods, const struct suite *suite, const char *class_name,
                            const char *name)
{
    for (size_t low = 0, high = methods->all.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct method *method = &methods->all.items[middle];
        int order = compare_method(&suite->tests.items[methods->order[method->first]], class_name, name);
        if (order == 0)
            return method;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

void methods_drop(struct methods *methods)
{
    free(methods->all.items);
    free(methods->order);
}
