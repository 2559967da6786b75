/* The build of bobcat-ci(7), with the settings of tests/suites/Ci, on real xUnit suites and
 * real PostgreSQL. */
#include "tests/e2e/harness.h"

static const struct json *merged_report(const char *suite)
{
    return parse_json(read_file(find_file(printed("merged/%s*/report.json", suite))));
}

TEST(two_suites_in_three_shards_are_merged_and_set_against_the_previous_build)
{
    /* The suites are built already, and there is no network here to restore them with. */
    assert_exit(shell("cp " SOURCE_DIR
                      "/tests/suites/Ci/* . && sed -i 's|\"../Postgres\"|\"%s\"|; s|\"../Billing\"|\"%s\"|' "
                      "bobcat.json",
                      real_suite("Postgres"), real_suite("Billing")),
                0);
    setenv("CI", "true", 1);
    setenv("GATEWAY_OUTAGE", printed("%s/outage", scratch()), 1);
    assert_exit(ctl("run --out previous"), 0);

    write_file("outage", "");
    for (int shard = 1; shard <= 3; shard++) {
        setenv("BOBCAT_STATE_DIR", printed("%s/machine%d", scratch(), shard), 1);
        const char *output = all_output(
            assert_exit(ctl("run --shard %d/3 --durations previous --out shards/shard-%d", shard, shard), 0));
        assert_has(output, "Shop.Invoicing.Invoice_is_mailed_within_a_second");
        assert_lacks(output, "duration");
    }
    assert_exit(ctl("merge shards --out merged"), 0);
    ck_assert_int_eq(int_at(merged_report("orders"), "counts.passed"), 20);
    ck_assert_int_eq(int_at(merged_report("billing"), "counts.passed"), 4);
    ck_assert_int_eq(int_at(merged_report("billing"), "counts.flaky"), 1);
    ck_assert_int_eq(length_at(merged_report("billing"), "excluded"), 1);

    const char *ledger =
        assert_exit(ctl("ledger --from shards --baseline previous --format markdown"), 0)->out;
    assert_has(ledger, "| 0 in 5 tests | 1 in 5 tests | +1 |");
    assert_has(ledger, "| 0 in 20 tests | 0 in 20 tests | none |");
    assert_has(ledger, "### New flakes");
    assert_has(ledger,
               "Shop.Charging.Card_is_charged | 1/1 (100%) | System.TimeoutException : The payment gateway");

    assert_exit(shell("rm -r shards/shard-2"), 0);
    assert_exit(ctl("merge shards --out short"), 2);
    assert_exit(shell("docker compose --project-name shop down --timeout 0"), 0);
}
