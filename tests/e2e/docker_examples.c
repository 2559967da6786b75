/* The example suites, with their own bobcat.json, against real PostgreSQL and real Redis. */
#include "tests/e2e/harness.h"

static const char *example(const char *name)
{
    return printed("run %s --config " SOURCE_DIR "/tests/suites/%s/bobcat.json --out out", real_suite(name),
                   name);
}

TEST(classes_that_share_table_names_pass_with_a_database_for_each_lane)
{
    struct job *run = assert_exit(ctl("%s --json", example("Postgres")), 0);
    assert_count("passed", 20);
    ck_assert_int_gt(count_events(run->out, "test_finished", "\"lane\":3"), 0);
}

TEST(they_fail_on_four_lanes_with_one_database)
{
    assert_exit(
        ctl("%s --env 'ORDERS_DB=Host=127.0.0.1;Port={postgres.port.5432};Username=postgres;Password=test;"
            "Database=orders_0'",
            example("Postgres")),
        1);
    ck_assert(count_of("failed") > 0 && count_of("failed") + count_of("passed") == 20);
    assert_lacks(read_file("out/Postgres/report.json"), "Failed to connect");
}

TEST(a_run_recovers_when_a_lane_s_redis_is_killed)
{
    /* Lane 0's first server holds every write, so its test is still in flight when the server is killed. */
    write_file("hold", "#!/bin/sh\n"
                       "[ $BOBCAT_LANE = 0 ] && mkdir $0.done || exit 0\n"
                       "docker exec bobcat-$BOBCAT_RUN_ID-redis.0 redis-cli client pause 600000 write\n");
    struct job *run = ctl_start("%s --json --lane-setup %s/hold", example("Redis"), scratch());
    const char *id = text_at(await_event(run, "test_started", "\"lane\":0"), "run");
    assert_exit(shell("docker kill bobcat-%s-redis.0", id), 0);
    assert_exit(run, 0);
    ck_assert_int_eq(count_of("passed") + count_of("flaky"), 4);
    const struct json *down = find_event(run->out, "resource_down", "redis");
    ck_assert_int_eq(int_at(down, "exitCode"), 128 + SIGKILL);
    assert_has(text_at(down, "output"), "Ready to accept connections");
    assert_has(text_at(report(), "restarts.0.resource"), "redis");
    assert_has(read_file("out/Redis/summary.md"), "redis");
    ck_assert_str_eq(shell("docker ps --all --quiet --filter label=bobcat.run")->out, "");
}
