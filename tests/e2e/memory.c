/* Runs in a memory cgroup that is too small for them. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/harness.h"
#include "tests/e2e/harness_inside.h"

static char *cgroup;

static void remove_cgroup(void)
{
    harness_end_descendants();
    rmdir(cgroup);
}

/* A child of the program's own. The program removes it, because a test that fails cannot. */
__attribute__((constructor)) static void name_cgroup(void)
{
    SCOPED(buffer_drop) struct buffer groups = { 0 };
    struct error ignored;
    file_read("/proc/self/cgroup", BUFSIZ, &groups, &ignored);
    const char *own = strstr(buffer_text(&groups), ":memory:");
    own = own ? own + strlen(":memory:") : "/none";
    cgroup = xasprintf("/sys/fs/cgroup/memory%.*s/bobcat-test-%d", (int)strcspn(own, "\n"), own, getpid());
    atexit(remove_cgroup);
}

/* Version 2 allows no such child to a cgroup that holds processes. */
static bool make_cgroup(void)
{
    if (count_text(read_file("/proc/swaps"), "\n") > 1 || (mkdir(cgroup, 0755) < 0 && errno != EEXIST)) {
        fprintf(stderr, "*** SKIPPED: needs a writable version 1 memory cgroup, and no swap\n");
        return false;
    }
    assert_exit(shell("echo 500M >%s/memory.limit_in_bytes", cgroup), 0);
    return true;
}

static const char *confined(const char *arguments, int exit_code)
{
    struct job *job =
        shell("sh -c 'echo $$ >%s/cgroup.procs && exec \"$@\"' sh bobcatctl %s --private", cgroup, arguments);
    return all_output(assert_exit(job, exit_code));
}

TEST(a_test_that_runs_its_host_out_of_memory_is_named_for_it)
{
    if (!make_cgroup())
        return;
    sim("suite", "class A\ntest a\nclass B\ntest hog: alloc 600M\n");
    const char *said = confined("run ./suite --out out", 2);
    assert_has(said, "ran out of memory");
    assert_verdict("A.a", "passed");
    assert_verdict("B.hog", "indeterminate");
    ck_assert(json_get_bool(node_at(report(), "crashes.0"), "outOfMemory"));
}

TEST(so_is_a_host_that_runs_out_in_discovery)
{
    if (!make_cgroup())
        return;
    sim("suite", "on discover: alloc 600M\ntest a\n");
    const char *said = confined("run ./suite", 2);
    assert_has(said, "out of memory");
}

TEST(so_is_a_command_whose_shell_outlives_it)
{
    if (!make_cgroup())
        return;
    sim("suite", "test a\n");
    sim("hog", "test a: alloc 600M\n");
    const char *said = confined("run ./suite --setup './hog || exit'", 2);
    assert_has(said, "lack of memory");
}

TEST(hosts_that_would_not_fit_are_held_back_and_the_run_says_so)
{
    if (!make_cgroup())
        return;
    sim("suite", "on run: alloc 180M\nclasses 4 1\n");
    confined("run ./suite", 0);
    const char *said = confined("run ./suite --lanes 4 --out out", 0);
    assert_has(said, "Holding back hosts");
    assert_count("passed", 4);
}

/* Nothing is known of a first run's peak. Each host keeps its memory until one has been killed. */
TEST(a_test_is_not_blamed_for_the_memory_that_other_lanes_took)
{
    if (!make_cgroup())
        return;
    sim("suite", "class A\ntest a: alloc 300M; wait killed\nclass B\ntest b: alloc 300M; wait killed\n");
    shell_start(
        "until grep -qs outOfMemory.:true \"$BOBCAT_STATE_DIR\"/runs/*/events.ndjson; do sleep 0.1; done;"
        " touch killed");
    const char *said = confined("run ./suite --lanes 2 --retries 1 --out out", 0);
    assert_lacks(said, "runs alone");
}
