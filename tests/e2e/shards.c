/* Shards, as machines that share nothing would run them. */
#include "tests/e2e/harness.h"

static const char *const classes[] = { "class A\ntest a: took 30s\n", "class B\ntest b: took 30s\n",
                                       "class C\ntests 2: took 10s\n", "class D\ntest d: took 30s\n",
                                       "class E\ntests 4: took 5s\n" };

/* Each machine has its own path, state, uids, order of discovery and GUID. */
static struct job *run_on(int machine, const char *flags)
{
    const char *script = printed("class Rows\ntest row(%d): took 10s\n", machine);
    for (size_t at = 0; at < LENGTH(classes); at++)
        script = printed("%s%s", script, classes[(at + (size_t)machine) % LENGTH(classes)]);
    sim(printed("machine%d/suite", machine), script);
    return shell("cd machine%d && BOBCAT_STATE_DIR=$PWD/state bobcatctl run ./suite --private %s", machine,
                 flags);
}

static int64_t test_ms_of(const char *pattern)
{
    return int_at(parse_json(read_file(find_file(pattern))), "timing.testMs");
}

TEST(shards_balance_by_the_previous_build_and_merge)
{
    for (int shard = 1; shard <= 3; shard++)
        assert_exit(
            run_on(shard, printed("--shard %d/3 --durations ../none --out ../previous/job%d", shard, shard)),
            0);
    assert_exit(run_on(4, "--shard 1/2 --durations ../previous --out ../now"), 0);
    assert_exit(run_on(5, "--shard 2/2 --durations ../previous --out ../now"), 0);
    ck_assert_int_eq(test_ms_of("now/*1-of-2/report.json"), 70000);
    ck_assert_int_eq(test_ms_of("now/*2-of-2/report.json"), 70000);
    assert_exit(ctl("merge now --out out"), 0);
    assert_count("passed", 10);
    assert_lacks(all_output(assert_exit(run_on(6, "--shard 1/2 --durations ../out --out ../next"), 0)),
                 "urations");
    ck_assert_int_eq(test_ms_of("next/*/report.json"), 70000);
}

TEST(a_machine_s_own_history_does_not_move_the_split)
{
    assert_exit(run_on(1, ""), 0);
    assert_exit(run_on(1, "--shard 1/2 --out ../now"), 0);
    assert_exit(run_on(2, "--shard 2/2 --out ../now"), 0);
    assert_exit(ctl("merge now --out out"), 0);
    assert_count("passed", 10);
}

TEST(shards_with_different_durations_do_not_merge)
{
    write_file("times.json", "{\"A.a\": 1, \"B.b\": 1, \"D.d\": 9000}");
    assert_exit(run_on(1, "--shard 1/2 --durations ../times.json --out ../now"), 0);
    assert_has(all_output(assert_exit(run_on(2, "--shard 2/2 --durations ../lost.json --out ../now"), 0)),
               "lost.json");
    assert_exit(ctl("merge now --out out"), 2);
}

TEST(an_empty_shard_warns_and_an_empty_filter_fails)
{
    sim("suite", "classes 2 3\n");
    for (int shard = 1; shard <= 3; shard++) {
        const char *output = all_output(assert_exit(ctl("run ./suite --shard %d/3 --out now", shard), 0));
        ck_assert_int_eq(count_text(output, "Shard 3/3 is empty") > 0, shard == 3);
    }
    assert_exit(ctl("merge now --out out"), 0);
    assert_count("passed", 6);
    assert_exit(ctl("run ./suite --shard 1/3 --filter Nothing"), 2);
}
