#include <unistd.h>

#include "daemon/store/durations.h"
#include "proto/file.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

static struct suite suite;
static struct error err;

static void before(void)
{
    suite_name_test(&suite, suite_add(&suite, "uid-a"), "C", "a");
    suite_name_test(&suite, suite_add(&suite, "uid-b"), "C", "größe(\"x\")");
    suite_name_test(&suite, suite_add(&suite, "uid-c"), "C", "a");
}

static void after(void)
{
    suite_drop(&suite);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(before, after);
}

static void save(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    SCOPED(draft_drop) struct draft draft = { 0 };
    ck_assert(folder_make(folder, 0700, &err) == 0 && draft_open(&draft, path, &err) == 0);
    fputs(text, draft.out);
    ck_assert_int_eq(draft_commit(&draft, &err), 0);
}

static void save_run(const char *folder, const char *suite_name, const char *framework, const char *durations)
{
    AUTO_FREE char *header =
        xasprintf("{\"type\":\"run_started\",\"run\":\"r\",\"suite\":\"%s\",\"framework\":\"%s\"}\n",
                  suite_name, framework);
    save(folder, "events.ndjson", header);
    save(folder, "durations.json", durations);
}

static int apply(const char *path)
{
    return durations_apply(path, "Shop", "net10.0", &suite, &err);
}

#define assert_ms(id, ms) ck_assert_float_eq(suite.tests.items[id].expected_ms, ms)

static const char *const spellings[] = {
    "{\"C.a\":1500,\"uid-b\":2.5,\"Gone.test\":7}",
    "\xef\xbb\xbf{\r\n\t\"C.a\" :  1500.0,\r\n\t\"C.größe(\\\"x\\\")\" :  2.5\r\n}\r\n\r\n",
    "// measured on CI\n{\"C.a\": 1.5E+3, /* slow */ \"uid-b\": 2.5, \"x\": null}",
    "{\"C.a\": 1500, \"C.gr\\u00F6\\u00DFe(\\u0022x\\u0022)\": 2.5}",
    "{\"C.a\":\"1500\",\"uid-b\":\"2.5\"}",
    "{\"uid-a\":1,\"C.a\":1500,\"uid-b\":2.5}",
};

TEST_EACH(a_map_is_read_however_it_was_saved, LENGTH(spellings))
{
    save(".", "times.json", spellings[_i]);
    ck_assert_int_eq(apply("times.json"), 3);
    assert_ms(0, 1500);
    assert_ms(1, 2.5F);
    assert_ms(2, 1500);
}

static const char *const mistakes[][2] = {
    { "{\"C.a\":1,\n\"uid-b\":\"1,5\"}", "line 2: the value of \"uid-b\" must be a number of milliseconds" },
    { "{\"C.a\":1,\"x\":-1}", "\"x\" must be a number" },
    { "{\"C.a\":1,\"tests\":[]}", "\"tests\" must be a number" },
    { "{\"C.a\":1,\n\"C.gr\xf6\":1}", "line 2 is not UTF-8" },
    { "[1]", "expected an object" },
    { "{\"C.a\":1,\n\n}", "line 3: not valid JSON" },
    { "{\"C.a\":1", "not valid JSON" },
    { "", "not valid JSON" },
    { "\xff\xfe{", "UTF-16" },
};

TEST_EACH(a_bad_map_names_the_cause_and_sets_nothing, LENGTH(mistakes))
{
    save(".", "times.json", mistakes[_i][0]);
    ck_assert_int_eq(apply("times.json"), -1);
    assert_has(err.text, "times.json");
    assert_has(err.text, mistakes[_i][1]);
    assert_ms(0, -1);
}

TEST(a_folder_gives_every_shard_of_this_suite_at_any_depth)
{
    save_run("old/artifact-1/deep/renamed", "Shop", "net10.0", "{\"C.a\":10}");
    save_run("old/Shop.net10.0.2-of-2", "Shop", "net10.0", "{\"uid-b\":20}");
    save_run("old/merged", "Shop", "net10.0", "{\"C.a\":10,\"uid-b\":20}");
    save_run("old/Shop.net9.0", "Shop", "net9.0", "{\"C.a\":999}");
    save_run("old/Other", "Other", "net10.0", "not even JSON");
    ck_assert_int_eq(apply("old"), 3);
    assert_ms(0, 10);
    assert_ms(1, 20);
}

TEST(another_framework_serves_when_this_one_has_nothing_but_another_suite_never)
{
    save_run("old/Other", "Other", "net10.0", "{\"C.a\":999}");
    ck_assert_int_eq(apply("old"), 0);
    save_run("old/Shop.net9.0", "Shop", "net9.0", "{\"C.a\":9}");
    ck_assert_int_eq(apply("old"), 2);
    assert_ms(0, 9);
}

TEST(without_their_events_folders_are_told_by_name)
{
    save("old/Shop.net10.0.1-of-3", "durations.json", "{\"C.a\":10}");
    save("old/Shop.More.net10.0", "durations.json", "{\"C.a\":999}");
    ck_assert_int_eq(symlink("..", "old/Shop.More.net10.0/loop"), 0);
    ck_assert_int_eq(apply("old/"), 2);
    assert_ms(0, 10);
    ck_assert_int_eq(apply("missing"), -1);
    assert_has(err.text, "missing: No such file");
}
