#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/store/history_file.h"
#include "proto/file.h"
#include "proto/text.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

static struct history_key key = { "/repository", "/", "Shop", "net10.0", NULL, "/" };
static struct arena arena;
static struct error err;

static void after(void)
{
    arena_drop(&arena);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(NULL, after);
}

/* Each word is NAME[:MS][MARK]: ! fails, ? is never reached, - is filtered out, ~ is skipped. A test's class
 * is its first letter, and its mark is kept in `line`. */
static struct suite discover(const char *words)
{
    struct suite suite = { .group_count = 26 };
    char *rest = arena_strdup(&arena, words);
    for (const char *word; (word = strsep(&rest, " ")) && *word;) {
        size_t length = strcspn(word, ":!?-~");
        struct test *test = suite_add(&suite, NULL);
        test->name = test->method = arena_strndup(&suite.arena, word, length);
        test->class_name = arena_strndup(&suite.arena, word, 1);
        test->line = (unsigned char)word[strcspn(word, "!?-~")];
        test->display_at = word[length] == ':' ? (uint32_t)strtoul(word + length + 1, NULL, 10) : 1;
        test->excluded = test->line == '-' ? EXCLUDED_BY_FLAG_FILTER : EXCLUDED_NOT;
        test->group = test->excluded ? NO_ID : (uint32_t)(*word - 'a');
    }
    return suite;
}

static void fold(struct result *result, struct run_event event)
{
    event.at_ms += 1000;
    result_fold(result, &event);
}

static void run(const char *words)
{
    enum { HOST_MS = 120 };
    SCOPED(suite_drop) struct suite suite = discover(words);
    SCOPED(result_drop) struct result *result = result_new(&suite);
    fold(result, (struct run_event){ EVENT_RUN_STARTED, "id", .suite = key.suite, .framework = key.framework,
                                     .repository = key.repository, .worktree = key.worktree });
    fold(result, (struct run_event){ EVENT_TEST_DISCOVERED, .test = (int64_t)suite.tests.count - 1 });
    fold(result, (struct run_event){ EVENT_LANE_STARTED, .lane = 0 });
    fold(result, (struct run_event){ EVENT_HOST_STARTED, .pid = 9, .host = 1 });
    int64_t now_ms = HOST_MS;
    VEC_EACH (test, &suite.tests) {
        if (test->line == '-' || test->line == '?')
            continue;
        enum outcome outcome = test->line == '!'   ? OUTCOME_FAILED
                               : test->line == '~' ? OUTCOME_SKIPPED
                                                   : OUTCOME_PASSED;
        now_ms += test->display_at;
        fold(result, (struct run_event){ EVENT_TEST_FINISHED, .at_ms = now_ms,
                                         .test = test - suite.tests.items, .outcome = outcome,
                                         .duration_ms = test->display_at, .error = "boom\nmore" });
    }
    fold(result,
         (struct run_event){ EVENT_HOST_EXITED, .at_ms = now_ms, .pid = 9, .host = 1, .bytes = now_ms });
    fold(result, (struct run_event){ EVENT_LANE_FINISHED, .at_ms = now_ms });
    ck_assert_msg(history_add(".", &key, result, false, &err) == 0, "%s", err.text);
}

static const char *marked(const char *words, bool for_the_queue)
{
    SCOPED(suite_drop) struct suite suite = discover(words);
    SCOPED(history_drop) struct history *history = history_load(".", &key);
    history_mark_failures(history, &suite);
    if (for_the_queue)
        history_estimate(history, &suite);
    const char *names = "";
    VEC_EACH (test, &suite.tests)
        if (test->failed_last)
            names = arena_printf(&arena, "%s%s%s", names, *names ? " " : "", test->name);
    return names;
}

#define assert_owed(words, names) ck_assert_str_eq(marked(words, false), names)

static float expected_ms(const char *name)
{
    SCOPED(suite_drop) struct suite suite = discover(name);
    SCOPED(history_drop) struct history *history = history_load(".", &key);
    history_estimate(history, &suite);
    return suite.tests.items[0].expected_ms;
}

static struct history_figures figures(void)
{
    SCOPED(history_drop) struct history *history = history_load(".", &key);
    return history_figures(history);
}

static const char *file_path(void)
{
    AUTO_FREE char *path = history_path(".", &key);
    return arena_strdup(&arena, path);
}

static off_t file_size(void)
{
    struct stat status;
    ck_assert_int_eq(stat(file_path(), &status), 0);
    return status.st_size;
}

TEST(a_narrow_run_erases_nothing)
{
    run("a:100 b:200! c:300 d:400");
    run("a:100 b- c? d-");
    run("a:100");
    ck_assert_float_eq(expected_ms("b"), 200);
    ck_assert_float_eq(expected_ms("c"), 300);
    ck_assert_float_eq(expected_ms("d"), 400);
    ck_assert_float_eq(expected_ms("e"), -1);
    assert_owed("a b c d e", "b c");
}

TEST(an_estimate_follows_a_test_that_changed)
{
    run("a:1000");
    run("a:100");
    run("a:100");
    ck_assert_float_eq_tol(expected_ms("a"), 100, 100);
}

TEST(only_a_pass_or_a_skip_settles_a_failure)
{
    run("a! b! c! d! e");
    run("a b~ c? d- e?");
    assert_owed("a b c d e", "c d e");
    ck_assert_str_eq(marked("a b c d e", true), "c d");
}

TEST(a_namesake_that_passes_hides_nothing)
{
    run("a! a b b? c c");
    assert_owed("a a b b c c", "a a b b");
}

TEST(worktrees_share_times_but_not_failures)
{
    run("a:50! b");
    key.worktree = scratch_folder();
    assert_owed("a b", "");
    ck_assert_float_eq(expected_ms("a"), 50);
    run("a b!");
    key.worktree = "/";
    assert_owed("a b", "a");
    key.framework = "net9.0";
    ck_assert_float_eq(expected_ms("a"), -1);
}

TEST(a_failed_row_that_changes_its_name_is_still_owed)
{
    run("row(same) row(guid1)! other(guid1)");
    assert_owed("row(same) row(guid2) other(guid2)", "row(guid2)");
    run("row(same)- row(guid2)- other(guid2)");
    run("other(guid3)");
    key.worktree = scratch_folder();
    run("row(same) row(today) other(guid4)");
    key.worktree = "/";
    assert_owed("row(same) row(today) other(guid5)", "row(today)");
    run("row(same) row(guid6) other(guid6)");
    assert_owed("row(same) row(guid7) other(guid7)", "");
}

TEST(a_run_that_is_lost_leaves_its_tests_owed)
{
    run("a b row(1)");
    SCOPED(suite_drop) struct suite suite = discover("a b- row(2)");
    ck_assert_int_eq(history_begin(".", &key, &suite, &err), 0);
    assert_owed("a b row(3)", "a row(3)");
    run("a b- row(2)");
    assert_owed("a b row(3)", "");
}

TEST(tests_that_are_no_longer_discovered_do_not_pile_up)
{
    off_t settled_size = 0;
    for (int turn = 0; turn < 60; turn++) {
        run(arena_printf(&arena, "a row(%d) renamed%d", turn, turn));
        settled_size = turn == 30 ? file_size() : settled_size;
    }
    ck_assert_int_eq(file_size(), settled_size);
    ck_assert_float_eq(expected_ms("row(58)"), -1);
}

TEST(the_figures_are_of_the_whole_suite)
{
    ck_assert_double_eq(figures().test_ms, -1);
    run("a1:1000 a2:1000 b:2000 c:500");
    ck_assert_double_eq(figures().drift, -1);
    run("a1:1000 a2- b- c-");
    struct history_figures known = figures();
    ck_assert_double_eq(known.test_ms, 4500);
    ck_assert_double_eq(known.largest_group_ms, 2000);
    ck_assert_double_eq(known.host_ms, 120);
    ck_assert_int_eq(known.peak_bytes, 4620);
    run("a1:2000 a2:2000 b:1000 c?");
    ck_assert_double_eq_tol(figures().drift, 0.65, 0.05);
}

TEST(runs_that_end_at_once_all_count)
{
    enum { WRITERS = 4, RUNS = 10 };
    for (int writer = 0; writer < WRITERS; writer++) {
        if (fork() != 0)
            continue;
        for (int turn = 0; turn < RUNS; turn++)
            run("a! b");
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        ck_assert_int_eq(status, 0);
    SCOPED(history_drop) struct history *history = history_load(".", &key);
    ck_assert_uint_eq(history->book.tallies[false].runs, (uint64_t)WRITERS * RUNS);
    ck_assert_uint_eq(book_trouble(&history->book, "a")->counts[false][TROUBLE_FAILED],
                      (uint64_t)WRITERS * RUNS);
    ck_assert_str_eq(book_trouble(&history->book, "a")->error[false], "boom");
}

TEST(damaged_history_owes_every_test_until_it_passes)
{
    run("a:5 b!");
    for (off_t size = file_size(); size-- > 0;) {
        ck_assert_int_eq(truncate(file_path(), size), 0);
        assert_owed("a b", "a b");
    }
    ck_assert_float_eq(expected_ms("a"), -1);
    run("a b-");
    assert_owed("a b", "b");
}

TEST(history_of_a_later_version_is_left_alone)
{
    run("a");
    FILE *file = fopen(file_path(), "r+e");
    fseek(file, sizeof "bobcat history\n", SEEK_SET);
    fwrite(&(uint64_t){ HISTORY_FORMAT + 1 }, sizeof(uint64_t), 1, file);
    fclose(file);
    SCOPED(suite_drop) struct suite suite = discover("a");
    ck_assert_int_eq(history_begin(".", &key, &suite, &err), -1);
    assert_has(err.text, "later version");
}
