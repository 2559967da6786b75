#include "daemon/engine/groups.h"
#include "tests/test.h"

static struct suite suite;
static struct settings settings;

static void clean_up(void)
{
    free(settings.together.items);
    suite_drop(&suite);
}

__attribute__((constructor)) static void set_up(void)
{
    test_fixture(NULL, clean_up);
}

static struct test *add(const char *class_name, const char *collection)
{
    struct test *test = suite_add(&suite, NULL);
    suite_name_test(&suite, test, class_name, arena_printf(&suite.arena, "t%zu", suite.tests.count - 1));
    test->method = test->name + test->display_at;
    test->collection = suite_intern(&suite, collection);
    return test;
}

/* Each test's group as a digit, or - for none. */
static const char *groups(void)
{
    groups_assign(&suite, &settings);
    char *digits = arena_alloc(&suite.arena, suite.tests.count + 1, 1);
    for (size_t id = 0; id < suite.tests.count; id++)
        digits[id] = "-0123456789"[(uint32_t)(suite.tests.items[id].group + 1)];
    return digits;
}

TEST(groups_are_numbered_by_their_least_class_name)
{
    add("Z", "Db");
    add("M", NULL);
    add("A", "Db");
    add("M", NULL);
    add("B", NULL)->excluded = EXCLUDED_BY_FLAG_FILTER;
    ck_assert_str_eq(groups(), "0101-");
    ck_assert_uint_eq(suite.group_count, 2);
    settings.group_by = GROUP_BY_CLASS;
    ck_assert_str_eq(groups(), "2101-");
}

TEST(a_splittable_test_leaves_its_class_unless_something_binds_it)
{
    for (int i = 0; i < 4; i++)
        add("A", "Db")->splittable = i > 0;
    ck_assert_str_eq(groups(), "0123");
    VEC_PUSH(&suite.dependencies, (struct dependency){ .test = 3, .needs = 0 });
    ck_assert_str_eq(groups(), "0120");
}

TEST(together_joins_whole_classes)
{
    add("A", NULL);
    add("A", NULL);
    add("B", NULL);
    add("C", NULL);
    add("C", NULL);
    const struct filter *filter;
    struct error err;
    ck_assert_int_eq(filter_parse(&suite.arena, "FullyQualifiedName~t1|FullyQualifiedName~t4", &filter, &err),
                     0);
    VEC_PUSH(&settings.together, filter);
    ck_assert_str_eq(groups(), "00100");
}

TEST(tests_that_need_the_same_excluded_test_stay_together)
{
    add("A", NULL);
    add("B", NULL);
    add("C", NULL)->excluded = EXCLUDED_BY_FLAG_FILTER;
    VEC_PUSH(&suite.dependencies, (struct dependency){ .test = 0, .needs = 2 });
    VEC_PUSH(&suite.dependencies, (struct dependency){ .test = 1, .needs = 2 });
    ck_assert_str_eq(groups(), "00-");
}

TEST(the_expected_time_counts_lanes_and_hosts)
{
    add("A", NULL)->expected_ms = -1;
    groups();
    ck_assert_double_eq(groups_expected_ms(&suite, 2, 10), -1);
    add("B", NULL)->expected_ms = 100;
    add("C", NULL)->expected_ms = 200;
    add("D", NULL)->expected_ms = 900;
    groups();
    ck_assert_double_eq(groups_expected_ms(&suite, 1, 10), 1410);
    ck_assert_double_eq(groups_expected_ms(&suite, 8, 10), 910);
    suite.tests.items[1].exclusive = true;
    ck_assert_double_eq(groups_expected_ms(&suite, 8, 10), 1020);
}
