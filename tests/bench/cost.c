/* What Bobcat's own processes cost, and how long each command takes, on the scripted host. */
#include "tests/bench/harness_measure.h"

static const char *instant_tests(int count)
{
    return printed("option no-record\nclasses %d 50\n", count / 50);
}

static struct cost cost_of_run(int count, const char *arguments)
{
    metered_sim("suite", instant_tests(count));
    struct cost best = cost_of(arguments);
    for (int again = 0; again < 2; again++) {
        struct cost cost = cost_of(arguments);
        best = cost.cpu_ms < best.cpu_ms ? cost : best;
    }
    return best;
}

TEST(many_instant_tests)
{
    heading("Instant tests on 4 lanes, all of Bobcat's processes (the least of three runs)");
    struct cost bare = cost_of_run(100000, "run ./suite --lanes 4 --quiet");
    figure("100,000, --quiet and no reports: CPU", bare.cpu_ms / 1e3, "s", 0);
    struct cost full = cost_of_run(100000, "run ./suite --lanes 4 --out out");
    figure("100,000, a line for each and every report: CPU", full.cpu_ms / 1e3, "s", 1.2);
    figure("100,000, a line for each and every report: memory", (double)full.peak_bytes / 1e6, "MB", 90);
    struct cost most = cost_of_run(500000, "run ./suite --lanes 4 --out out");
    figure("500,000 over 100,000: CPU", most.cpu_ms / full.cpu_ms, "x", 0);
    figure("500,000 over 100,000: memory", (double)most.peak_bytes / (double)full.peak_bytes, "x", 0);
}

TEST(one_test)
{
    heading("One scripted test");
    sim("suite", "option no-record\ntest a\n");
    double plain = wall_ms(51, 0, "./suite");
    figure("time added, with a private daemon", wall_ms(51, 0, "bobcatctl run ./suite --private") - plain,
           "ms", 0);
    daemon_start("");
    figure("time added, with the daemon running", wall_ms(51, 0, "bobcatctl run ./suite") - plain, "ms", 10);
}

static void time_command(const char *what, const char *arguments, double target_ms)
{
    figure(what, wall_ms(5, 0, "bobcatctl %s", arguments), "ms", target_ms);
}

TEST_EACH(each_command, 2)
{
    static const char *const formats[] = { "text", "json", "junit", "trx", "markdown", "html" };
    int count = _i == 0 ? 200 : 100000;
    heading(printed("Each command on %d tests", count));
    sim("suite", instant_tests(count));
    daemon_start("");
    for (int shard = 1; shard <= 3; shard++)
        wall_ms(1, 0, "bobcatctl run ./suite --shard %d/3 --out shards", shard);
    double run_ms = wall_ms(5, 0, "bobcatctl run ./suite --quiet");
    figure("run", run_ms, "ms", 0);
    figure("added by --out, which writes every report",
           wall_ms(5, 0, "bobcatctl run ./suite --quiet --out out") - run_ms, "ms", 1000);
    time_command("watch, replaying the run", "watch last", 0);
    time_command("watch --json", "watch last --json", 0);
    for (size_t i = 0; i < LENGTH(formats); i++)
        time_command(printed("report --format %s", formats[i]), printed("report --format %s", formats[i]), 0);
    time_command("merge of three shards, writing every report", "merge shards --out merged", 0);
    time_command("list", "list ./suite", 0);
    time_command("list with a filter of four terms",
                 "list ./suite --filter (Name~t1|ClassName=C2)&Category!=Flaky&FullyQualifiedName!~Slow", 0);
    time_command("ledger --from", "ledger --from shards", 0);
    time_command("status", "status", 5);
}

TEST(a_long_lived_daemon)
{
    heading("A daemon that has served 2,500 runs of 1,500 tests");
    sim("suite", printed("%sclass F\ntest f: first 1 fail\n", instant_tests(1500)));
    pid_t daemon = daemon_start("")->pid;
    const char *run = "bobcatctl run ./suite --retries 1 --quiet";
    wall_ms(10, 0, "%s", run);
    int64_t early_kb = process_figure(daemon, "VmRSS");
    int early_descriptors = descriptors_of(daemon);
    wall_ms(2490, 0, "%s", run);
    time_command("ledger", "ledger", 200);
    time_command("status", "status", 5);
    int64_t wakes = process_figure(daemon, "voluntary_ctxt_switches");
    wall_ms(1, 0, "sleep 5");
    figure("wake-ups in 5 idle seconds", (double)(process_figure(daemon, "voluntary_ctxt_switches") - wakes),
           "", 0);
    figure("resident", (double)process_figure(daemon, "VmRSS") * 1024 / 1e6, "MB", 5);
    figure("resident, over what it was after 10 runs",
           (double)process_figure(daemon, "VmRSS") / (double)early_kb, "x", 0);
    figure("descriptors gained", descriptors_of(daemon) - early_descriptors, "", 0);
}

TEST(watchers)
{
    heading("Watching");
    daemon_start("");
    sim("large", printed("%sclass Last\ntest a: wait go\n", instant_tests(100000)));
    struct job *large = ctl_start("run ./large --quiet");
    await_output(ctl_start("watch --json"), "test_started");
    figure("status during a run of 100,000 tests", wall_ms(21, 0, "bobcatctl status"), "ms", 5);
    write_file("go", "");
    assert_exit(large, 0);

    sim("suite", "option no-record\nclasses 20 50: sleep 10ms\n");
    double alone = wall_ms(3, 0, "bobcatctl run ./suite --lanes 4");
    for (int watcher = 0; watcher < 100; watcher++)
        shell_start("exec bobcatctl watch >/dev/null");
    figure("1,000 tests of 10 ms on 4 lanes: 100 watchers over none",
           wall_ms(3, 0, "bobcatctl run ./suite --lanes 4") / alone, "x", 1.05);
}
