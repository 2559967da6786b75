/* Each limit from both sides, through the real programs. The control message's is in daemon_life.c. */
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "daemon/host/frames.h"
#include "daemon/suite/suite.h"
#include "proto/settings.h"
#include "tests/e2e/harness.h"

static const char *nested(int depth)
{
    char *brackets = (char *)printed("%*s", 2 * depth, "");
    memset(brackets, '[', (size_t)depth);
    memset(brackets + depth, ']', (size_t)depth);
    return brackets;
}

/* The run gives no verdict, and says why. */
static void assert_refused(const char *script, const char *why)
{
    sim("suite", script);
    assert_has(all_output(assert_exit(ctl("run ./suite"), 2)), why);
}

TEST(a_settings_file_may_hold_1_mib)
{
    sim("suite", "test a\n");
    write_file("bobcat.json", printed("{%*s}", SETTINGS_MOST_BYTES - 2, ""));
    assert_exit(ctl("run ./suite"), 0);
    write_file("bobcat.json", printed("{%*s}", SETTINGS_MOST_BYTES - 1, ""));
    assert_has(assert_exit(ctl("run ./suite"), 64)->err, "limit of 1048576 bytes");
    assert_has(assert_exit(ctl("run ./suite --config /dev/zero"), 64)->err, "limit of 1048576 bytes");
    write_file("bobcat.json", printed("{\"env\": %s}", nested(100000)));
    assert_has(assert_exit(ctl("run ./suite"), 64)->err, "64");
    ck_assert_int_eq(times_started("suite", NULL), 1);
}

static const char *announcing(int bytes)
{
    return printed("test a: send Content-Length: %d\\x0d\\n\\x0d\\n7 ; hang\n", bytes);
}

/* The body of the largest is read, and refused only for what it says. */
TEST(a_hosts_message_may_hold_512_mib)
{
    assert_refused(announcing(FRAME_MOST_BYTES), "not a JSON object");
    assert_refused(announcing(FRAME_MOST_BYTES + 1), "over the limit of 512 MiB");
    sim("suite", "test a: bulk 20M\n");
    assert_exit(ctl("run ./suite"), 0);
}

static const char *sending_depth(int depth)
{
    return printed("test a: frame {\"method\": \"x\", \"params\": %s}\n", nested(depth - 1));
}

TEST(a_hosts_message_may_nest_64_deep)
{
    sim("suite", sending_depth(JSON_MOST_DEPTH));
    assert_exit(ctl("run ./suite"), 0);
    assert_refused(sending_depth(JSON_MOST_DEPTH + 1), "64");
}

TEST(a_suite_may_have_500000_tests)
{
    const char *most =
        printed("option no-record\nclass A\ntest a\nclass B\ntests %d\n", SUITE_MOST_TESTS - 1);
    /* Under ASan this takes seconds, and the refusal fills the same table. */
#ifndef __SANITIZE_ADDRESS__
    sim("suite", most);
    assert_has(assert_exit(ctl("list ./suite --filter ClassName=A"), 0)->out, "1 of 500");
#endif
    assert_refused(printed("%stest more\n", most), "more than 500000 tests");
}

static void limit_descriptors(rlim_t soft, rlim_t hard)
{
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ soft, hard }), 0);
}

/* Holds every test until `hosts` of them have started. */
static struct job *run_held(int lanes, int hosts)
{
    SCOPED(buffer_drop) struct buffer script = { 0 };
    for (int i = 0; i < lanes; i++)
        buffer_printf(&script, "class C%d\ntest a: sh flock -s gate true\n", i);
    sim("suite", script.bytes);
    AUTO_CLOSE int gate = open("gate", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ck_assert_int_eq(flock(gate, LOCK_EX), 0);
    struct job *job = ctl_start("run ./suite --lanes %d --out out", lanes);
    AWAIT(count_text(read_file("suite.record"), "start\t") >= hosts || refresh(job)->ended);
    return job;
}

TEST(all_256_lanes_work_at_once_under_the_usual_soft_limit_on_descriptors)
{
    limit_descriptors(1024, 4096);
    assert_lacks(all_output(assert_exit(run_held(MOST_LANES, MOST_LANES), 0)), "ulimit");
    assert_count("passed", MOST_LANES);
    assert_has(assert_exit(ctl("run ./suite --lanes %d", MOST_LANES + 1), 64)->err, "from 1 to 256");
}

TEST(a_hard_limit_on_descriptors_takes_lanes_away_and_says_so)
{
    limit_descriptors(128, 128);
    assert_has(all_output(assert_exit(run_held(64, 2), 0)), "ulimit -n");
    assert_count("passed", 64);
    ck_assert_int_lt(int_at(report(), "lanes"), 64);
}

TEST(a_tests_huge_output_is_cut_and_says_so)
{
    sim("suite", printed("test a: output head%0*dtail; fail boom\n", 1000000, 0));
    ck_assert_uint_lt(strlen(all_output(assert_exit(ctl("run ./suite --out out"), 1))), 100000);
    const char *output = text_at(test_in(report(), "Tests.a"), "attempts.0.output");
    ck_assert_uint_lt(strlen(output), 70000);
    ck_assert(text_starts(output, "head") && text_ends(output, "tail"));
    assert_has(output, " cut]");
}

TEST(a_host_that_floods_or_talks_nonsense_harms_no_other_run)
{
    daemon_start("");
    sim("calm", "test a: wait go\n");
    sim("loud", "test a: flood 20M; send \\xff\\x00 nonsense\\n; hang\n");
    struct job *calm = ctl_start("run ./calm --lock off");
    await_start("calm", "Tests.a", 1);
    assert_has(all_output(assert_exit(ctl("run ./loud --lock off"), 2)), "expected a Content-Length header");
    write_file("go", "");
    assert_exit(calm, 0);
    assert_no_process_left();
}
