/* The queue, shards and sweeps with real processes, on the suites that queue.c simulates. */
#include <math.h>
#include <sys/param.h>

#include "tests/bench/harness_measure.h"
#include "tests/bench/suites.h"

/* The hosts mostly sleep, so a few runs at once do not disturb each other. */
enum { FIRST_SEED = 2000000, SEEDS = 12, AT_ONCE = 3, SHARDS = 3 };

/* Writes the scripted suite NAME, and NAME.json with what history says of it. */
static void write_suite(const char *name, const struct bench_suite *suite)
{
    SCOPED(buffer_drop) struct buffer script = { 0 };
    SCOPED(buffer_drop) struct buffer durations = { 0 };
    buffer_printf(&script, "option no-record\non start: sleep %dms\n", BENCH_START_MS);
    for (unsigned i = 0; i < suite->test_count; i++) {
        const struct bench_test *test = &suite->tests[i];
        int half_ms = (int)test->ms / 2;
        if (i == 0 || test->class_number != test[-1].class_number)
            buffer_printf(&script, "class C%u\n", test->class_number);
        buffer_printf(&script, "test t%u: %s", i, test->isolated ? "trait Isolated=true; " : "");
        if (test->crashes_once)
            buffer_printf(&script, "sleep %dms; first 1 crash; ", half_ms);
        buffer_printf(&script, "sleep %dms%s\n", (int)test->ms - (test->crashes_once ? half_ms : 0),
                      test->fails_once ? "; first 1 fail" : "");
        if (test->history_ms >= 0)
            buffer_printf(&durations, "%s\"C%u.t%u\": %.0f", i > 0 ? "," : "", test->class_number, i,
                          test->history_ms);
    }
    sim(name, script.bytes);
    write_file(printed("%s.json", name), printed("{%s}", buffer_text(&durations)));
}

static const struct json *report_of(const char *folder)
{
    return parse_json(read_file(printed("out/%s/report.json", folder)));
}

static double log_over_floor(unsigned first_seed, enum scenario scenario)
{
    struct job *jobs[AT_ONCE];
    double floors_ms[AT_ONCE];
    for (unsigned i = 0; i < AT_ONCE; i++) {
        unsigned seed = first_seed + i;
        struct bench_suite suite = bench_suite_make(seed, scenario, seed % 2);
        write_suite(printed("s%u", seed), &suite);
        floors_ms[i] = bench_floor_ms(&suite, BENCH_START_MS);
        jobs[i] =
            ctl_start("run ./s%u --lanes %u --durations s%u.json --retries %d --lock off --out out --quiet",
                      seed, suite.lanes, seed, scenario == SCENARIO_FLAKES || scenario == SCENARIO_CRASH);
    }
    double logs = 0;
    for (unsigned i = 0; i < AT_ONCE; i++) {
        assert_exit(jobs[i], 0);
        logs +=
            log((double)int_at(report_of(printed("s%u", first_seed + i)), "timing.wallMs") / floors_ms[i]);
    }
    return logs;
}

TEST_EACH(wall_clock_over_floor, N_SCENARIOS)
{
    if (_i == 0)
        heading("Wall clock over floor, with real processes");
    daemon_start("");
    double logs = 0;
    for (unsigned seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed += AT_ONCE)
        logs += log_over_floor(seed, (enum scenario)_i);
    figure(scenarios[_i].name, exp(logs / SEEDS), "x", scenarios[_i].target);
}

static double shard_ms(unsigned seed, int shard)
{
    const char *lines =
        assert_exit(ctl("list ./s%u --durations s%u.json --shard %d/%d --json", seed, seed, shard, SHARDS), 0)
            ->out;
    double total_ms = 0;
    for (const char *line = lines; (line = strstr(line, "\"excluded\":null")); line++)
        total_ms += strtod(strstr(line, "\"expectedMs\":") + strlen("\"expectedMs\":"), NULL);
    return total_ms;
}

TEST(shards)
{
    heading("Three shards");
    double worst = 0;
    for (unsigned seed = FIRST_SEED; seed < FIRST_SEED + SEEDS; seed++) {
        struct bench_suite suite = bench_suite_make(seed, SCENARIO_EXACT_HISTORY, seed % 2);
        write_suite(printed("s%u", seed), &suite);
        double least_ms = INFINITY, most_ms = 0, total_ms = 0;
        for (int shard = 1; shard <= SHARDS; shard++) {
            double ms = shard_ms(seed, shard);
            least_ms = MIN(least_ms, ms);
            most_ms = MAX(most_ms, ms);
            total_ms += ms;
        }
        suite.lanes = SHARDS;
        if (bench_floor_ms(&suite, 0) <= total_ms / SHARDS + 1)
            worst = MAX(worst, most_ms / least_ms);
    }
    figure("the longest over the shortest, where no class exceeds a third", worst, "x", 1.02);
}

TEST(sweeps)
{
    heading("Sweeps on 4 lanes");
    daemon_start("");
    struct bench_suite suite = bench_suite_make(FIRST_SEED, SCENARIO_NO_HISTORY, false);
    write_suite("clean", &suite);
    double serial_ms = wall_ms(1, 0, "./clean");
    figure("a clean sweep over the serial time",
           wall_ms(1, 0, "bobcatctl sweep ./clean --lanes 4") / serial_ms, "x", 1.1);

    int64_t hosts[2];
    for (int broken = 0; broken < 2; broken++) {
        sim("many", printed("classes 63 2\nclass Victim\ntest a%s\n", broken ? ": if-ran C23 fail" : ""));
        hosts[broken] =
            count_events(assert_exit(ctl("sweep ./many --lanes 4 --json"), 0)->out, "lane_started", "");
    }
    figure("more hosts to find one cause among 64 classes", (double)(hosts[1] - hosts[0]), "", 16);
}
