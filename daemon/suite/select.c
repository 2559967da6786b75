#include "daemon/suite/select.h"

#include <string.h>

#include "proto/text.h"

struct subject {
    const struct test *test;
    struct buffer *made; /* holds the values that the table does not */
};

/* NUnit's full name has the arguments in it, and is also its uid. */
static bool named_as_in_nunit(const struct test *test)
{
    return test->display_at > 0 && text_equal(test->uid, test->name);
}

static const char *full_name(const struct subject *subject)
{
    const struct test *test = subject->test;
    if (!test->method || !*test->class_name || named_as_in_nunit(test))
        return test->name;
    buffer_add(subject->made, test->class_name, strlen(test->class_name));
    buffer_add(subject->made, ".", 1);
    buffer_add(subject->made, test->method, strlen(test->method));
    return subject->made->bytes;
}

/* To MSTest and NUnit, Name is the display name, which has no class in it; NUnit also tries the names of the
 * method, the class and the namespaces. xUnit has no Name, and gets its method's. */
static void add_names(const struct subject *subject, string_vec *values)
{
    const struct test *test = subject->test;
    if (test->display_at > 0 || !test->method)
        VEC_PUSH(values, test->name + test->display_at);
    if (test->method && (test->display_at == 0 || named_as_in_nunit(test)))
        VEC_PUSH(values, test->method);
    if (!named_as_in_nunit(test))
        return;
    buffer_add(subject->made, test->class_name, strlen(test->class_name));
    for (char *rest = subject->made->bytes; rest;)
        VEC_PUSH(values, strsep(&rest, "."));
}

static bool is_category(const char *key)
{
    return filter_same(key, "Category") || filter_same(key, "TestCategory");
}

static void values_of(const void *user, const char *property, string_vec *values)
{
    const struct subject *subject = user;
    const struct test *test = subject->test;
    buffer_clear(subject->made);
    if (filter_same(property, "FullyQualifiedName"))
        VEC_PUSH(values, full_name(subject));
    else if (filter_same(property, "DisplayName"))
        VEC_PUSH(values, test->name + test->display_at);
    else if (filter_same(property, "ClassName"))
        VEC_PUSH(values, test->class_name);
    else if (filter_same(property, "Id"))
        VEC_PUSH(values, test->uid);
    else if (filter_same(property, "Name"))
        add_names(subject, values);
    bool category = test->traits && is_category(property);
    for (const struct trait *trait = test->traits; trait && trait->key; trait++)
        if (category ? is_category(trait->key) : filter_same(trait->key, property))
            VEC_PUSH(values, trait->value);
}

bool test_matches(const struct test *test, const struct filter *filter)
{
    SCOPED(buffer_drop) struct buffer made = { 0 };
    return filter_holds(filter, values_of, &(struct subject){ test, &made });
}

static bool some_filter_says(const struct test *test, const filter_vec *filters, bool answer)
{
    VEC_EACH (filter, filters)
        if (test_matches(test, *filter) == answer)
            return true;
    return false;
}

/* The flag comes first, so that a run of one class does not list the whole suite's standing exclusions. */
static enum exclusion exclusion_of(const struct test *test, const struct settings *settings)
{
    if (some_filter_says(test, &settings->flag_filters, false))
        return EXCLUDED_BY_FLAG_FILTER;
    if (some_filter_says(test, &settings->file_filters, false))
        return EXCLUDED_BY_FILE_FILTER;
    if (test->is_explicit && !settings->run_explicit)
        return EXCLUDED_EXPLICIT;
    return settings->only_failed && !test->failed_last ? EXCLUDED_NOT_FAILED : EXCLUDED_NOT;
}

size_t suite_select(struct suite *suite, const struct settings *settings)
{
    size_t selected = 0;
    VEC_EACH (test, &suite->tests) {
        test->excluded = exclusion_of(test, settings);
        if (test->excluded != EXCLUDED_NOT)
            continue;
        const char *isolated = test_trait(test, "Isolated");
        test->quarantined = some_filter_says(test, &settings->quarantine, true);
        test->splittable = some_filter_says(test, &settings->splittable, true);
        test->isolated =
            (isolated && filter_same(isolated, "true")) || some_filter_says(test, &settings->isolate, true);
        test->exclusive = some_filter_says(test, &settings->exclusive, true);
        selected++;
    }
    return selected;
}
