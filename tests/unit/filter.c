#include "daemon/suite/select.h"
#include "proto/text.h"
#include "tests/test.h"

static struct suite suite;

static void drop_suite(void)
{
    suite_drop(&suite);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(drop_suite, drop_suite);
}

static struct test *add(const char *uid, const char *class_name, const char *method, const char *display)
{
    struct test *test = suite_add(&suite, uid);
    suite_name_test(&suite, test, class_name, display);
    test->method = method;
    return test;
}

static const struct filter *parsed(const char *text)
{
    const struct filter *filter = NULL;
    struct error err;
    ck_assert_msg(filter_parse(&suite.arena, text, &filter, &err) == 0, "%s", err.text);
    return filter;
}

static const struct {
    const char *filter;
    bool holds;
} judgements[] = {
    { "pays", true },
    { "refunds", false },
    { "FullyQualifiedName=Shop.Orders.Pays", true },
    { "fullyqualifiedname = shop.orders.pays ", true },
    { "FullyQualifiedName=Orders", false },
    { "DisplayName~\\(sum: 1\\)", true },
    { "Name=Pays", true },
    { "ClassName=Shop.Orders", true },
    { "Id=AB12", true },
    { "Category=Db", true },
    { "TestCategory=slow", true },
    { "Category!=Db", false },
    { "Category!=Flaky", true },
    { "pays\u00a0&\u00a0Category=Db\u00a0", true },
    { "Category!~lo", false },
    { "Missing=x", false },
    { "Missing~x", false },
    { "Missing!=x", true },
    { "Missing!~x", true },
    { "Priority=1", true },
    { "ÉQUIPE=ΣΟΦΊΑ ЖУК", true },
    { "équipe~жу", true },
    { "équipe~ΣΟΦΊΑЖУК", false },
    { "Category=ſlow", false },
    { "Category=Db|Category=No&Priority=9", true },
    { "(Category=Db|Category=No)&Priority=9", false },
    { " ( (Category=No) | Priority=1 ) & pays", true },
    { "Category=Db&Category=Slow", true },
    { "Category=z|Category=Slow|Category=a", true },
    { "Category=z|Category=y|Priority=Db", false },
    { "(Category=z|Category=y)|(Category=db|Category=a)", true },
    { "Category!=z&Category!=Slow&Category!=a", false },
    { "Category!=z&Category!=a", true },
    { "Category!=Db|Category!=z", true },
    { "(Category!=z&Category!=Db)|Category=y", false },
    { "(Category=z|Category=Db)&Category!=y", true },
};

TEST_EACH(a_filter_judges_as_dotnet_test_does, LENGTH(judgements))
{
    static const struct trait traits[] = {
        { "Category", "Db" }, { "Category", "Slow" }, { "Priority", "1" }, { "équipe", "σοφία жук" }
    };
    struct test *test = add("ab12", "Shop.Orders", "Pays", "Shop.Orders.Pays(sum: 1)");
    test->traits = suite_intern_traits(&suite, traits, LENGTH(traits));
    ck_assert_msg(test_matches(test, parsed(judgements[_i].filter)) == judgements[_i].holds, "%s",
                  judgements[_i].filter);
}
END_TEST

static const struct {
    const char *filter, *why;
    int column;
} mistakes[] = {
    { "", "missing", 0 },          { "A=", "missing", 2 },         { "=b", "property", 0 },
    { "a&", "missing", 2 },        { "a||b", "missing", 2 },       { "()", "missing", 1 },
    { "A==b", "one operator", 2 }, { "A=b~c", "one operator", 3 }, { "!a", "only part of", 0 },
    { "a&(b", "never closed", 2 }, { "a)", "never opened", 1 },    { "(a)b", "expected & or |", 3 },
    { "f(x)", "write \\(", 1 },    { "é=\\d", "escapes only", 2 }, { "a\\", "escapes only", 1 },
};

TEST_EACH(a_mistake_is_pointed_at, LENGTH(mistakes))
{
    const struct filter *filter;
    struct error err;
    ck_assert_int_eq(filter_parse(&suite.arena, mistakes[_i].filter, &filter, &err), -1);
    assert_has(err.text, mistakes[_i].why);
    AUTO_FREE char *place = xasprintf("\n    %s\n    %*s^", mistakes[_i].filter, mistakes[_i].column, "");
    ck_assert_msg(text_ends(err.text, place), "%s", err.text);
}
END_TEST

TEST(deep_nesting_is_refused_and_a_long_chain_is_not)
{
    SCOPED(buffer_drop) struct buffer deep = { 0 };
    SCOPED(buffer_drop) struct buffer chain = { 0 };
    for (int i = 0; i < 200000; i++) {
        buffer_printf(&deep, "(");
        buffer_printf(&chain, "%s=t%d|", i < 100000 ? "Name" : i % 2 ? "Id" : "ClassName", i);
    }
    buffer_printf(&chain, "Id=last");
    const struct filter *filter;
    struct error err;
    ck_assert_int_eq(filter_parse(&suite.arena, deep.bytes, &filter, &err), -1);
    assert_has(err.text, "nested too deeply");
    filter = parsed(chain.bytes);
    ck_assert(test_matches(add("x", "C", "t77777", "t77777"), filter));
    ck_assert(test_matches(add("last", "C", "m", "m"), filter));
    ck_assert(!test_matches(add("y", "C", "t100000", "t100000"), filter));
}
END_TEST

TEST(an_escaped_value_reads_back)
{
    const char *display = "odd \\(a&b|c=d!e~f)";
    SCOPED(buffer_drop) struct buffer text = { 0 };
    buffer_printf(&text, "DisplayName=");
    filter_escape(&text, display);
    ck_assert(test_matches(add("1", "C", "M", display), parsed(text.bytes)));
}
END_TEST

TEST(each_framework_has_its_own_names)
{
    const struct test *test = add("guid", "Shop.Sums", "Adds", "Adds (1,2)");
    ck_assert(
        test_matches(test, parsed("FullyQualifiedName=Shop.Sums.Adds & Name=Adds \\(1,2\\) & Name!=Sums")));
    test = add("Shop.Sums.Adds(1,2)", "Shop.Sums", "Adds", "Adds(1,2)");
    ck_assert(
        test_matches(test, parsed("FullyQualifiedName=Shop.Sums.Adds\\(1,2\\) & Name=Sums & Name=Shop")));
}
END_TEST

TEST(selection_gives_each_test_its_reason)
{
    add("0", "A", "kept", "kept")->failed_last = true;
    add("1", "A", "standing", "standing");
    add("2", "B", "other", "other");
    add("3", "A", "manual", "manual")->is_explicit = true;
    add("4", "A", "green", "green");
    struct test *tests = suite.tests.items;
    tests[0].traits = suite_intern_traits(&suite, &(struct trait){ "isolated", "True" }, 1);
    const struct filter *file = parsed("Name!=standing"), *flag = parsed("ClassName=A"),
                        *kept = parsed("kept");
    struct settings settings = { .file_filters = { &file, 1, 1 },
                                 .flag_filters = { &flag, 1, 1 },
                                 .quarantine = { &kept, 1, 1 },
                                 .only_failed = true };
    ck_assert_uint_eq(suite_select(&suite, &settings), 1);
    static const enum exclusion reasons[] = { EXCLUDED_NOT, EXCLUDED_BY_FILE_FILTER, EXCLUDED_BY_FLAG_FILTER,
                                              EXCLUDED_EXPLICIT, EXCLUDED_NOT_FAILED };
    for (size_t i = 0; i < LENGTH(reasons); i++)
        ck_assert_int_eq(tests[i].excluded, reasons[i]);
    ck_assert(tests[0].isolated && tests[0].quarantined && !tests[0].exclusive && !tests[0].splittable);
}
END_TEST
