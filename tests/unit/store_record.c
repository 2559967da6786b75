#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/store/journal.h"
#include "daemon/store/record.h"
#include "daemon/store/runs.h"
#include "daemon/store/status.h"
#include "proto/file.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"
#include "tests/unit/harness_story.h"

USE_SCRATCH

static struct error err;
static struct arena arena;

static struct record *create(const char *id, const char *worktree)
{
    struct record *record;
    ck_assert_msg(record_create("state", id, worktree, &record, &err) == 0, "%s", err.text);
    return record;
}

/* Returns its folder. */
static const char *store(const char *id, const char *worktree, const char *journal)
{
    SCOPED(record_drop) struct record *record = create(id, worktree);
    if (story)
        record_publish(record, story);
    ck_assert_int_eq(record_append(record, journal, strlen(journal), &err), 0);
    return arena_strdup(&arena, record_folder(record));
}

/* The id, or the error. */
static const char *find(const char *which, const char *worktree)
{
    AUTO_FREE char *id = NULL;
    return runs_find("state", which, worktree, &id, &err) == 0 ? arena_strdup(&arena, id) : err.text;
}

static void overwrite(const char *folder, const char *file, const char *text)
{
    FILE *out = fopen(arena_printf(&arena, "%s/%s", folder, file), "w");
    ck_assert(out && fputs(text, out) >= 0 && fclose(out) == 0);
}

static void tell_a_pass_and_a_test_in_flight(void)
{
    story_begin((struct run_event){ 0 });
    story_tests(NAMES("A.done", "A.busy"));
    story_pass(0, PASS_MAIN);
    story_batch(0, 0, PURPOSE_FIRST);
    story_takes(0, 0, 5);
    story_start(0, 1);
}

static void tell_a_green_run(void)
{
    tell_a_pass_and_a_test_in_flight();
    story_result(0, 1, OUTCOME_PASSED, NULL);
    story_batch_ends(0);
    story_settle(0, VERDICT_PASSED, IDS(0, 1));
    ck_assert_int_eq(story_finish(), EXIT_PASSED);
}

TEST(a_run_is_found_by_prefix_or_as_its_worktrees_last)
{
    assert_has(find("last", "/one"), "no run");
    store("abc1", "/one", "");
    store("abc2", "/one", "");
    store("def", "/two\xff", "");
    ck_assert_str_eq(find("ABC1", NULL), "abc1");
    ck_assert_str_eq(find("d", NULL), "def");
    ck_assert_str_eq(find("last", "/one"), "abc2");
    ck_assert_str_eq(find("last", "/two\xff"), "def");
    assert_has(find("abc", NULL), "more than one");
    assert_has(find("", NULL), "no run");
    assert_has(find("../runs", NULL), "no run");
}

TEST(a_run_is_live_for_as_long_as_its_process)
{
    tell_a_pass_and_a_test_in_flight();
    pid_t runner = fork();
    if (runner == 0) {
        struct record *record = create("run", "/");
        record_publish(record, story);
        record_append(record, story_journal(), strlen(story_journal()), &err);
        /* Its own pruning must not cost it its lock. */
        records_prune_to("state", 0, 0);
        raise(SIGSTOP);
        _exit(0);
    }
    waitpid(runner, NULL, WUNTRACED);
    records_prune_to("state", 0, 0);
    AUTO_FREE char *folder = NULL;
    struct run_status live, dead;
    SCOPED(result_drop) struct result *so_far = NULL;
    SCOPED(result_drop) struct result *recovered = NULL;
    bool read = runs_find_folder("state", "run", NULL, &folder, &err) == 0 &&
                status_load(&arena, folder, &live, &err) == 0 &&
                runs_load("state", "run", &so_far, &err) == 0;
    kill(runner, SIGKILL);
    waitpid(runner, NULL, 0);
    ck_assert_msg(read && status_load(&arena, folder, &dead, &err) == 0 &&
                      runs_load("state", "run", &recovered, &err) == 0,
                  "%s", err.text);
    ck_assert(live.state == RUN_RUNNING && live.lane_count > 0 && live.lanes[0].pid == 100 &&
              !so_far->finished);
    ck_assert_str_eq(live.lanes[0].test, "A.busy");
    ck_assert(dead.state == RUN_INTERRUPTED && dead.exit_code == EXIT_UNKNOWN && dead.lane_count == 0);
    ck_assert(recovered->stop == STOP_INTERRUPTED && result_verdict(recovered, 0) == VERDICT_PASSED);
}

TEST(a_failed_write_leaves_whole_lines_and_ends_the_journal)
{
    SCOPED(record_drop) struct record *record = create("run", "/");
    struct rlimit limit;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &limit);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 10, limit.rlim_max });
    int first = record_append(record, "one\n", 4, &err),
        second = record_append(record, "two\nthree\n", 10, &err);
    setrlimit(RLIMIT_FSIZE, &limit);
    ck_assert(first == 0 && second == -1 && record_append(record, "four\n", 5, &err) == -1);
    assert_has(err.text, "too large");
    char journal[32] = "";
    ck_assert_int_eq(pread(record_journal_fd(record), journal, sizeof journal - 1, 0), 8);
    ck_assert_str_eq(journal, "one\ntwo\n");
}

static enum exit_code exit_code_of(const char *journal)
{
    overwrite(".", JOURNAL_FILE, journal);
    SCOPED(result_drop) struct result *result = NULL;
    return journal_load(JOURNAL_FILE, &result, &err) < 0 ? EXIT_USAGE : result_totals(result).exit_code;
}

TEST(a_green_journal_is_green_only_whole)
{
    tell_a_green_run();
    char *journal = arena_strdup(&arena, story_journal());
    ck_assert_int_eq(exit_code_of(journal), EXIT_PASSED);
    for (char *end = journal; (end = strchr(end, '\n')); end++) {
        ck_assert_int_ne(exit_code_of(arena_strndup(&arena, journal, (size_t)(end - journal))), EXIT_PASSED);
        end[-1] = '#';
        ck_assert_int_ne(exit_code_of(journal), EXIT_PASSED);
        end[-1] = '}';
    }
}

TEST(another_format_is_named_and_not_read)
{
    ck_assert_int_eq(exit_code_of("{\"type\":\"run_started\",\"format\":2}\n"), EXIT_USAGE);
    assert_has(err.text, "format 2");
    const char *folder = store("run", "/", "");
    struct run_status status;
    overwrite(folder, STATUS_FILE, "{\"format\":2,\"run\":\"run\",\"state\":\"finished\"}\n");
    ck_assert_int_eq(status_load(&arena, folder, &status, &err), -1);
    assert_has(err.text, "format 2");
    overwrite(folder, STATUS_FILE, "{\"format\":1,\"ru");
    ck_assert_int_eq(status_load(&arena, folder, &status, &err), -1);
    assert_has(err.text, "damaged");
    assert_has(find("last", "/"), "damaged");
}

TEST(pruning_goes_by_count_and_by_size_and_spares_the_latest)
{
    enum { BIG = 1000 * 1000 };
    tell_a_green_run();
    const char *big = arena_printf(&arena, "%*s\n", BIG, ""), *folders[7];
    for (int i = 0; i < 7; i++)
        folders[i] = store(arena_printf(&arena, "%d", i), "/", i == 2 || i == 5 ? big : "");
    records_prune_to("state", 6, 10 * BIG);
    ck_assert(!path_exists(folders[0]) && path_exists(folders[1]));
    records_prune_to("state", 6, BIG + BIG / 2);
    ck_assert(path_exists(folders[1]) && !path_exists(folders[2]) && path_exists(folders[3]));
    records_prune_to("state", 6, 1);
    ck_assert(!path_exists(folders[3]) && path_exists(folders[4]) && path_exists(folders[5]));
}
