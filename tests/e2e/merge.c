#include "tests/e2e/harness.h"

static const char six_classes[] = "classes 5 2\n"
                                  "class Odd\n"
                                  "test flaky: first 1 fail first error\n"
                                  "test slow: trait Category=Slow\n";

static void run_shard(const char *shard, const char *out)
{
    assert_exit(
        ctl("run ./suite --retries 1 --lanes 2 --filter Category!=Slow --shard %s --out %s", shard, out), 0);
}

static void run_three_shards(void)
{
    sim("suite", six_classes);
    run_shard("1/3", "parts/a");
    run_shard("2/3", "parts/b/deeper");
    run_shard("3/3", "parts/c");
}

TEST(three_shards_make_the_whole_run)
{
    run_three_shards();
    const char *text = assert_exit(ctl("merge parts --out out"), 0)->out;
    assert_has(text, "[FLAKY] Odd.flaky (passed on attempt 2): first error");
    assert_has(text, "PASSED suite (3 shards): 10 passed, 1 flaky");
    assert_count("passed", 10);
    ck_assert_int_eq(length_at(report(), "tests"), 11);
    ck_assert_int_eq(length_at(report(), "excluded"), 1);
    ck_assert_int_eq(length_at(report(), "mergedFrom"), 3);
    ck_assert_int_eq(int_at(report(), "lanes"), 6);
    ck_assert_int_eq(int_at(report(), "retries.performed"), 1);
    ck_assert_int_eq(attempts_of("Odd.flaky"), 2);
    ck_assert_uint_eq(parse_json(read_file("out/suite/durations.json"))->length, 11);
    assert_exit(shell("xmllint --noout out/suite/junit.xml out/suite/results.trx"), 0);

    /* The merged folder is a result like any other. */
    const struct json *again = parse_json(assert_exit(ctl("merge out --out again --json"), 0)->out);
    ck_assert_int_eq(int_at(again, "counts.passed"), 10);
    ck_assert_int_eq(int_at(again, "counts.flaky"), 1);
    assert_has(assert_exit(ctl("merge again --out thrice"), 0)->out, "PASSED suite (3 shards)");
}
END_TEST

TEST(a_missing_shard_is_named_and_its_tests_are_not_run)
{
    run_three_shards();
    int missing = length_at(parse_json(read_file("parts/b/deeper/suite.2-of-3/report.json")), "tests");
    assert_has(assert_exit(ctl("merge parts/a parts/c --out out"), 2)->out, "shard 2/3 is missing");
    assert_count("notRun", missing);
    ck_assert_int_eq(length_at(report(), "tests"), 11);
    assert_has(read_file("out/suite/junit.xml"), "<error message=\"shard 2/3 is missing\"");
}
END_TEST

TEST(an_earlier_merge_does_not_stand_in_for_a_shard)
{
    run_three_shards();
    assert_exit(ctl("merge parts --out parts/merged"), 0);
    assert_exit(ctl("merge parts --out parts/merged"), 0);
    assert_exit(shell("rm -r parts/c"), 0);
    assert_exit(ctl("merge parts --out out"), 2);
    assert_exit(shell("rm -r parts/a parts/b"), 0);
    assert_exit(ctl("merge parts --out parts/merged"), 2);
}
END_TEST

TEST(a_doubled_shard_is_named_and_counted_once)
{
    run_three_shards();
    run_shard("1/3", "parts/d");
    const char *text = assert_exit(ctl("merge parts --out out"), 2)->out;
    assert_has(text, "shard 1/3 is there twice");
    assert_has(text, "parts/d/");
    ck_assert_int_eq(length_at(report(), "tests"), 11);
}
END_TEST

TEST_EACH(shards_of_different_splits_are_refused, 2)
{
    sim("suite", six_classes);
    run_shard("1/2", "parts");
    write_file("durations.json", "{\"C1.t1\": 90000, \"C2.t1\": 1, \"C3.t1\": 1}");
    run_shard(_i ? "2/3" : "2/2 --durations durations.json", "parts");
    assert_has(assert_exit(ctl("merge parts --out out"), 2)->out, "not of the same split");
    ck_assert_int_eq(length_at(report(), "tests"), 11);
}
END_TEST

TEST(each_suite_is_merged_alone_and_the_worst_code_stands)
{
    sim("green", "test a\n");
    sim("red", "class A\ntest a: fail boom\nclass B\ntest b\n");
    ctl("run ./green ./red --shard 1/2 --out parts");
    ctl("run ./green ./red --shard 2/2 --out parts");
    const char *text = assert_exit(ctl("merge parts --out out"), 1)->out;
    assert_has(text, "PASSED green (2 shards): 1 passed");
    assert_has(text, "FAILED red (2 shards): 1 passed, 1 failed");
    ck_assert_int_eq(int_at(parse_json(read_file("out/green/report.json")), "exitCode"), 0);
}
END_TEST

TEST(uids_order_and_generated_row_names_may_differ_between_shards)
{
    sim("suite", "class A\ntest row(17)\nclass B\ntest row(23)\n");
    run_shard("1/2", "parts");
    sim("suite", "class B\ntest row(91)\nclass A\ntest row(45)\n");
    run_shard("2/2", "parts");
    assert_exit(ctl("merge parts --out out"), 0);
    assert_count("passed", 2);
    ck_assert_int_eq(length_at(report(), "tests"), 2);
}
END_TEST

TEST(a_shard_that_was_cut_short_makes_the_truth_unknown)
{
    run_three_shards();
    assert_exit(shell("truncate -s -10 parts/c/*/events.ndjson"), 0);
    assert_has(assert_exit(ctl("merge parts --out out"), 2)->out, "Interrupted: shard 3/3: ");
}
END_TEST

TEST(a_shard_that_never_found_its_tests_is_named)
{
    sim("suite", six_classes);
    run_shard("1/2", "parts");
    assert_exit(ctl("run ./suite --shard 2/2 --setup false --out parts"), 2);
    assert_has(assert_exit(ctl("merge parts --out out"), 2)->out, "shard 2/2 ended before");
    ck_assert_int_eq(length_at(report(), "tests"), 11);
}
END_TEST

TEST(folders_without_results_are_never_green)
{
    write_file("empty/readme", "");
    write_file("junk/events.ndjson", "not json\n");
    assert_has(assert_exit(ctl("merge empty --out out"), 2)->err, "holds no events.ndjson");
    assert_has(assert_exit(ctl("merge absent --out out"), 2)->err, "absent");
    assert_has(assert_exit(ctl("merge junk --out out"), 2)->err, "junk/events.ndjson");
}
END_TEST
