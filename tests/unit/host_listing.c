#include "daemon/host/listing.h"
#include "tests/test.h"

/* `more` is further members, each after a comma. */
#define LINE(uid, class, more)                                                                               \
    "{\"$type\":\"test-case-discovered\",\"TestCaseUniqueID\":\"" uid                                        \
    "\",\"TestClassName\":\"" class "\",\"TestMethodName\":\"m\",\"TestCaseDisplayName\":\"" uid "\"" more   \
                                    "}\n"

static struct suite suite;
static struct program program = { .suite = &suite, .stem = "/nonexistent/suite", .folder = "/nonexistent" };
static struct listing listing = { .program = &program };

static bool read_listing(const char *text, bool succeeded)
{
    program.framework = framework_of("\"xunit.v3.core/3\"");
    for (; *text; text++)
        listing_feed(&listing, text, 1);
    listing_finish(&listing, succeeded);
    return listing_stands_alone(&listing);
}

TEST(what_the_suite_prints_is_passed_over)
{
    ck_assert(read_listing("hello\n{}\nno newline" LINE("a", "A", ",\"Explicit\":true")
                               LINE("b", "B", ",\"Traits\":{\"Category\":[\"x\",\"y\"]}"),
                           true));
    ck_assert_uint_eq(suite.tests.count, 2);
    ck_assert(suite.tests.items[0].is_explicit);
    ck_assert_str_eq(suite.tests.items[1].traits[1].value, "y");
}

static const struct {
    const char *text;
    bool succeeded;
} spoilt[] = {
    { LINE("a", "A", ""), false },
    { LINE("a", "A", "") LINE("b", "B", " printed into the middle"), true },
    { LINE("a", "A", "") "{\"$type\":\"test-case-discovered\"}", true },
    { "", true },
};

TEST_EACH(a_listing_that_may_lack_a_test_is_not_used, LENGTH(spoilt))
{
    ck_assert(!read_listing(spoilt[_i].text, spoilt[_i].succeeded));
    ck_assert_uint_eq(suite.tests.count, 0);
}

TEST(a_collection_that_cannot_be_decoded_is_still_kept_whole)
{
    ck_assert(read_listing(LINE("a", "A", ",\"TestCollectionUniqueID\":\"c\",\"Serialization\":\"-3:?\"")
                               LINE("b", "B", ",\"TestCollectionUniqueID\":\"c\""),
                           true));
    ck_assert_str_eq(suite.tests.items[0].collection, "c");
    ck_assert_ptr_eq(suite.tests.items[0].collection, suite.tests.items[1].collection);
}

TEST(it_describes_tests_that_mtp_discovers_under_other_uids)
{
    program.arguments.shape_tests = true;
    ck_assert(!read_listing(LINE("a1", "A", ",\"Explicit\":true") LINE("a2", "A", "")
                                LINE("b", "B", ",\"Explicit\":true"),
                            true));
    struct test tests[] = { { .uid = "a1", .class_name = "A", .method = "m" },
                            { .uid = "new", .class_name = "A", .method = "m" },
                            { .uid = "new", .class_name = "B", .method = "m" } };
    for (size_t i = 0; i < LENGTH(tests); i++)
        listing_describe(&listing, &tests[i]);
    ck_assert(tests[0].is_explicit && !tests[1].is_explicit && tests[2].is_explicit);
}
