/* A run from end to end on the scripted host: lanes, environments, targets, folders and bad input. */
#include <sys/stat.h>
#include <unistd.h>

#include "tests/e2e/harness.h"

TEST(lanes_run_each_test_once_and_keep_each_class_in_one_host)
{
    sim("suite", "classes 9 4\n");
    assert_exit(ctl("run ./suite --lanes 3 --out out"), 0);
    assert_count("passed", 36);
    ck_assert_int_eq(times_started("suite", NULL), 36);
    unsigned lanes_seen = 0;
    for (int number = 1; number <= 9; number++) {
        struct happening first = await_start("suite", printed("C%d.t1", number), 1);
        lanes_seen |= 1U << first.lane;
        for (int test = 2; test <= 4; test++)
            ck_assert_int_eq(await_start("suite", printed("C%d.t%d", number, test), 1).pid, first.pid);
    }
    ck_assert_uint_eq(lanes_seen, 7);
    assert_no_process_left();
}

TEST(one_lane_needs_one_batch)
{
    sim("suite", "classes 20 3\n");
    assert_exit(ctl("run ./suite"), 0);
    ck_assert_uint_eq(happenings("suite", "run", NULL).count, 1);
    ck_assert_uint_le(happenings("suite", "launch", NULL).count, 2);
}

TEST(each_lane_has_its_own_environment)
{
    sim("suite", "class A\ntest a: sh echo \"$DB $BOBCAT_LANE $BOBCAT_RUN_OWNER\" >>seen\n"
                 "class B\ntest b: sh echo \"$DB $BOBCAT_LANE $BOBCAT_RUN_OWNER\" >>seen\n");
    assert_exit(ctl("run ./suite --lanes 2 --env 'DB={{w{lane}}}'"), 0);
    assert_has(read_file("seen"), "{w0} 0 supervisor\n");
    assert_has(read_file("seen"), "{w1} 1 supervisor\n");
}

TEST(a_reused_daemon_takes_on_each_caller)
{
    sim("suite", "class A\ntest a: sh echo \"${X-unset} $(umask) $(ulimit -c)\" >>seen\n");
    mkdir("other", 0700);
    assert_exit(shell("umask 022; ulimit -c 0; X=one bobcatctl run ./suite --out out"), 0);
    pid_t daemon = daemon_pid();
    assert_exit(shell("cd other; umask 077; ulimit -c 0; X=two bobcatctl run ../suite --out out"), 0);
    assert_exit(shell("umask 027; ulimit -c 0; bobcatctl run ./suite"), 0);
    ck_assert_int_eq(daemon_pid(), daemon);
    ck_assert_str_eq(read_file("seen"), "one 0022 0\ntwo 0077 0\nunset 0027 0\n");
    ck_assert(path_exists("other/out/suite/report.json"));
}

TEST(host_arguments_reach_every_host)
{
    sim("suite", "classes 2 1\n");
    assert_exit(ctl("run ./suite --lanes 2 -- --diagnostic"), 0);
    happening_vec launches = happenings("suite", "launch", NULL);
    ck_assert_uint_ge(launches.count, 2);
    VEC_EACH (launch, &launches)
        assert_has(launch->text, "--diagnostic");
}

TEST(events_are_numbered_and_the_same_in_the_stream_and_in_out)
{
    sim("suite", "class A\ntest a\ntest b: fail wrong\n");
    struct job *job = assert_exit(ctl("run ./suite --json --out out"), 1);
    ck_assert_str_eq(job->out, read_file("out/suite/events.ndjson"));
    int64_t seq = 0;
    const struct json *event = NULL;
    for (const char *line = job->out; *line; line = strchr(line, '\n') + 1) {
        event = parse_json(printed("%.*s", (int)strcspn(line, "\n"), line));
        ck_assert_int_eq(int_at(event, "seq"), ++seq);
        ck_assert_str_eq(text_at(event, "run"), text_at(report(), "run"));
        ck_assert_uint_eq(strlen(text_at(event, "at")), 24);
        ck_assert(seq > 1 || text_equal(text_at(event, "type"), "run_started"));
    }
    ck_assert_str_eq(text_at(event, "type"), "run_finished");
    ck_assert_int_eq(int_at(event, "exitCode"), 1);
}

TEST(a_red_suite_does_not_stop_the_next_and_the_worst_code_stands)
{
    sim("red", "class A\ntest a: fail\n");
    sim("green", "class A\ntest a\n");
    sim("lost", "class A\ntest a: crash\n");
    assert_exit(ctl("run ./red ./green"), 1);
    assert_exit(ctl("run ./lost ./red ./green"), 2);
    ck_assert_int_eq(times_started("green", "A.a"), 2);
}

TEST(suites_of_one_name_do_not_share_a_folder)
{
    sim("a/suite", "class A\ntest a: fail\n");
    sim("b/suite", "class A\ntest a\n");
    assert_exit(ctl("run a/suite b/suite --out out"), 1);
    ck_assert_int_eq(int_at(parse_json(read_file("out/suite/report.json")), "exitCode"), 1);
    ck_assert_int_eq(int_at(parse_json(read_file("out/suite-2/report.json")), "exitCode"), 0);
}

TEST(selecting_nothing_fails_only_when_the_whole_command_does)
{
    sim("one", "class A\ntest a\n");
    sim("two", "class B\ntest b\n");
    assert_exit(ctl("run ./one ./two --filter A.a"), 0);
    assert_exit(ctl("run ./one ./two --filter B.b"), 0);
    assert_has(all_output(assert_exit(ctl("run ./one ./two --filter Nothing"), 2)), "no test selected");
    assert_has(all_output(assert_exit(ctl("list ./one --filter Nothing"), 2)), "no test selected");
    assert_no_process_left();
}

TEST(a_missing_target_starts_nothing)
{
    sim("suite", "class A\ntest a\n");
    assert_has(assert_exit(ctl("run ./suite ./absent"), 64)->err, "absent: No such file");
    ck_assert_uint_eq(happenings("suite", NULL, NULL).count, 0);
}

TEST(an_executable_that_is_no_host_is_named_at_once)
{
    write_file("tool", "#!/bin/sh\necho I am only a tool\n");
    const char *said = all_output(assert_exit(ctl("run ./tool --lanes 3 --out out"), 2));
    assert_has(said, "I am only a tool");
    assert_has(said, "EnableMSTestRunner");
    ck_assert_int_eq(int_at(report(), "exitCode"), 2);
}

TEST_EACH(a_host_that_never_gets_going_ends_the_run, 3)
{
    static const char *const where[] = { "start", "initialize", "discover" };
    sim("suite", printed("on %s: eprint still waking; hang\nclass A\ntest a\n", where[_i]));
    assert_exit(ctl("run ./suite --lanes 2 --start-timeout 1s --out out"), 2);
    assert_has(text_at(report(), "abortReason"), "start-timeout");
    assert_no_process_left();
}

TEST(a_stall_in_discovery_runs_before_kill_and_aborts)
{
    sim("suite", "on discover: hang\nclass A\ntest a\n");
    assert_exit(ctl("run ./suite --stall-after 1s --on-stall kill --out out "
                    "--before-kill 'kill -0 $BOBCAT_PID && echo $BOBCAT_REASON >$BOBCAT_ARTIFACTS/why'"),
                2);
    assert_has(read_file("out/suite/artifacts/why"), "discovery");
    ck_assert_int_eq(length_at(report(), "stalls"), 1);
    assert_no_process_left();
}

TEST(a_new_run_clears_only_what_an_old_run_left_in_out)
{
    sim("suite", "class A\ntest a: if-file hold hang\n");
    assert_exit(ctl("run ./suite --out out"), 0);
    write_file("out/suite/logs/host-77.log", "old");
    write_file("out/suite/logs/mine.log", "mine");
    write_file("hold", "");
    ctl_start("run ./suite --out out");
    await_start("suite", "A.a", 2);
    ck_assert(!path_exists("out/suite/report.json"));
    ck_assert(!path_exists("out/suite/junit.xml"));
    ck_assert(!path_exists("out/suite/logs/host-77.log"));
    ck_assert_str_eq(read_file("out/suite/logs/mine.log"), "mine");
}

TEST(reports_that_cannot_be_written_are_said_and_change_no_verdict)
{
    sim("suite", "class A\ntest a\n");
    write_file("out", "a file in the way");
    struct job *job = assert_exit(ctl("run ./suite --out out"), 0);
    const char *warning = strstr(job->out, "without a folder for the reports");
    ck_assert(warning && strstr(warning, "TESTS"));
    assert_has(job->out, "could not all be written");
    assert_lacks(job->err, "events.ndjson");
}

TEST(odd_paths_and_no_home_work)
{
    const char *folder = "a b/\xc3\xa5\xe6\x97\xa5 'q' $x";
    for (int depth = 0; depth < 12; depth++)
        folder = printed("%s/%0200d", folder, depth);
    sim(printed("%s/my suite", folder), "classes 3 2\n");
    ck_assert_int_eq(chdir(folder), 0);
    assert_exit(shell("env -u HOME bobcatctl run './my suite' --lanes 2 --out 'o ut'"), 0);
    ck_assert(path_exists("o ut/my suite/report.json"));
}

TEST(list_ends_with_what_a_filter_selects)
{
    sim("suite", "class A\ntest a\nclass B\ntest b\n");
    assert_has(assert_exit(ctl("list ./suite --filter A.a"), 0)->out,
               "--filter (1 test)\n    B.b\n  A (1 test)\n    A.a\n1 of 2 tests selected");
}

TEST(rows_that_count_as_one_test_are_accounted_for)
{
    sim("suite", "class A\ntest plain\ntest rows: row passed; row failed boom\n");
    const struct job *run = assert_exit(ctl("run ./suite --retries 1 --out out"), 1);
    assert_has(run->out, "Rows: 1 test stands for 3 results");
    assert_has(run->out, "1 passed, 1 failed");
    const struct json *report = parse_json(read_file("out/suite/report.json"));
    ck_assert_int_eq(int_at(report, "tests.1.attempts.1.results"), 3);
    assert_lacks(assert_exit(ctl("run ./suite --filter plain"), 0)->out, "Rows");
}

TEST(list_shows_groups_traits_and_exclusions_and_runs_nothing)
{
    sim("suite",
        "class A: trait Category=Db\ntest a\nclass B\ntest b\nclass C\ntest c: trait Category=Flaky\n");
    write_config("{'filter': 'Category!=Flaky', 'together': ['ClassName=A|ClassName=B']}");
    const char *text = assert_exit(ctl("list ./suite"), 0)->out;
    assert_has(text, "  A and other classes (2 tests)\n    A.a  [Category=Db]\n    B.b\n");
    assert_has(text, "filter (1 test)\n    C.c");
    assert_has(text, "2 of 3 tests selected, in 1 group");
    const char *lines = assert_exit(ctl("list ./suite --json"), 0)->out;
    ck_assert_str_eq(text_at(find_event(lines, "test", "C.c"), "excluded"), "file-filter");
    ck_assert_str_eq(text_at(find_event(lines, "test", "A.a"), "traits.0.Category"), "Db");
    ck_assert_int_eq(times_started("suite", NULL), 0);
    assert_no_process_left();
}

TEST(commands_run_in_order_around_the_tests)
{
    sim("suite", "class A\ntest a: sh echo test >>order\n");
    write_config("{'setup': 'echo setup >>order', 'lane-setup': 'echo up $BOBCAT_LANE $DB >>order',"
                 " 'lane-teardown': 'echo down >>order', 'teardown': 'echo teardown >>order; exit 3',"
                 " 'env': {'DB': 'w{lane}'}}");
    assert_has(all_output(assert_exit(ctl("run ./suite"), 0)), "teardown failed: exit status 3");
    ck_assert_str_eq(read_file("order"), "setup\nup 0 w0\ntest\ndown\nteardown\n");
}

TEST(a_failed_set_up_aborts_before_any_host_and_still_tears_down)
{
    sim("suite", "class A\ntest a\n");
    assert_exit(ctl("run ./suite --lanes 2 --out out --teardown 'touch torn' "
                    "--lane-setup 'test $BOBCAT_LANE = 0 || { echo no database; exit 1; }'"),
                2);
    assert_has(text_at(report(), "abortReason"), "lane-setup on lane 1 failed");
    assert_has(text_at(report(), "abortReason"), "no database");
    ck_assert_uint_eq(happenings("suite", NULL, NULL).count, 0);
    ck_assert(path_exists("torn"));
}
