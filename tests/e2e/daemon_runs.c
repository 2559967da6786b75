/* Several runs at once: turns, status, watch and cancel; and a state folder that lets them down. */
#include <fcntl.h>
#include <sys/mount.h>
#include <unistd.h>

#include "daemon/store/record.h"
#include "tests/e2e/harness_daemon.h"

static void assert_every_event_in_order(const char *ndjson, const char *id)
{
    int64_t seq = 0;
    const char *mark = printed("\"run\":\"%s\",\"seq\":", id);
    AUTO_FREE char *copy = xstrdup(ndjson);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));)
        if ((line = strstr(line, mark)))
            ck_assert_int_eq(strtoll(line + strlen(mark), NULL, 10), ++seq);
    ck_assert_int_eq(int_at(find_event(ndjson, "run_finished", mark), "seq"), seq);
}

static struct started_run start_waiting(const char *arguments, const char *holder)
{
    struct started_run run = run_start(arguments);
    ck_assert_str_eq(text_at(await_event(run.job, "run_waiting", ""), "holder"), holder);
    return run;
}

TEST(runs_of_one_repository_take_turns_in_order_across_daemons)
{
    sim("first", "test a: wait go\n");
    sim("second", "test a: sh echo second >>order\n");
    sim("third", "test a: sh echo third >>order\n");
    struct started_run first = run_start("./first");
    await_start("first", "Tests.a", 1);
    struct started_run second = start_waiting("./second --private", first.id);
    struct started_run third = start_waiting("./third", first.id);

    ck_assert_str_eq(text_at(status_of(second.id), "state"), "waiting");
    assert_has(ctl("status")->out, printed("Waiting for run %.8s (first)", first.id));
    ck_assert_uint_eq(happenings("second", NULL, NULL).count, 0);
    write_file("go", "");
    assert_exit(first.job, 0);
    assert_exit(second.job, 0);
    assert_exit(third.job, 0);
    ck_assert_str_eq(read_file("order"), "second\nthird\n");
}

TEST(runs_with_no_lock_in_common_go_side_by_side)
{
    sim("one", "test a: touch one-is-in; wait two-is-in\n");
    sim("two", "test a: touch two-is-in; wait one-is-in\n");
    struct job *one = ctl_start("run ./one --lock left");
    assert_exit(ctl("run ./two --lock right"), 0);
    assert_exit(one, 0);
}

TEST(a_cancelled_waiter_and_a_killed_holder_give_up_their_turns)
{
    sim("stuck", "test a: hang\n");
    sim("quick", "test a\n");
    struct started_run holder = run_start("./stuck");
    await_start("stuck", "Tests.a", 1);
    struct started_run leaver = start_waiting("./quick", holder.id);
    struct started_run last = start_waiting("./quick", holder.id);
    assert_exit(ctl("cancel %s", leaver.id), 0);
    assert_exit(leaver.job, 2);
    ck_assert_int_eq(times_started("quick", "Tests.a"), 0);
    kill(holder.runner, SIGKILL);
    assert_exit(last.job, 0);
}

TEST(status_shows_lanes_and_then_what_has_ended)
{
    assert_has(assert_exit(ctl("status"), 0)->out, "No runs");
    sim("done", "test a\ntest b: fail no\n");
    const char *done = run_detached("./done");
    assert_exit(ctl("watch %s", done), 1);
    sim("busy", "class A\ntest odd\\x1b[2J: hang\nclass B\ntest b: hang\n");
    struct started_run run = run_start("./busy --lanes 2");
    pid_t host = (pid_t)int_at(await_event(run.job, "test_started", "A.odd"), "pid");
    await_event(run.job, "test_started", "B.b");

    const char *text = assert_exit(ctl("status"), 0)->out;
    assert_has(text, printed("%.8s  running", run.id));
    assert_has(text, printed("pid %d", host));
    assert_has(text, "A.odd\u241b[2J");
    assert_has(text, run.folder);
    assert_has(strstr(text, "B.b"), "1 failed, 1 passed");
    ck_assert_int_eq(length_at(status_of(run.id), "lanes"), 2);
    ck_assert_int_eq(int_at(status_of(done), "exitCode"), 1);
    ck_assert_int_eq(int_at(status_of(done), "counts.failed"), 1);
}

TEST(cancel_reaches_another_daemons_run_and_returns_when_it_has_ended)
{
    sim("suite", "test a: hang\n");
    write_config("{'teardown': 'sleep 0.2; touch torn-down'}");
    struct started_run run = run_start("./suite --private --out out");
    await_start("suite", "Tests.a", 1);
    assert_exit(ctl("cancel %.6s", run.id), 0);
    ck_assert(path_exists("torn-down"));
    ck_assert(json_get_bool(report(), "partial"));
    assert_exit(run.job, 2);
    assert_has(assert_exit(ctl("cancel last"), 0)->err, "already ended");
    assert_has(assert_exit(ctl("cancel nonesuch"), 64)->err, "no run 'nonesuch'");
}

TEST(last_is_this_worktrees_newest)
{
    sim("here/suite", "test a\n");
    sim("there/suite", "test a: fail no\n");
    assert_has(assert_exit(ctl("watch last"), 64)->err, "no run");
    assert_exit(shell("cd here && bobcatctl run ./suite"), 0);
    assert_exit(shell("cd there && bobcatctl run ./suite"), 1);
    assert_exit(shell("cd here && bobcatctl watch last"), 0);
    assert_exit(shell("cd there && bobcatctl watch last"), 1);
}

TEST(watchers_come_late_stop_reading_or_leave_and_the_run_is_untouched)
{
    sim("suite", "option no-record\nclasses 10 500\nclass Z\ntest last: wait go; fail no\n");
    const char *id = run_detached("./suite");
    int stalled =
        raw_open(printed(HELLO "{\"type\":\"request\",\"command\":\"watch\",\"operands\":[\"%s\"]}\n", id));
    struct job *leaver = ctl_start("watch %s --json", id);
    await_event(leaver, "test_started", "Z.last");
    kill(leaver->pid, SIGINT);
    assert_exit(leaver, 128 + SIGINT);
    struct job *late = ctl_start("watch %s --json", id);
    await_event(late, "test_started", "Z.last");
    write_file("go", "");
    assert_every_event_in_order(assert_exit(late, 1)->out, id);
    const char *slow = raw_answer(stalled);
    assert_every_event_in_order(slow, id);
    ck_assert(text_ends(slow, "{\"type\":\"done\",\"exitCode\":1}\n"));
}

TEST(a_detached_command_is_watched_and_cancelled_through_its_first_id)
{
    sim("bad", "test a: fail no\n");
    sim("good", "test a\n");
    sim("stuck", "test a: hang\n");
    const struct job *watcher = assert_exit(ctl("watch --json %s", run_detached("./bad ./good")), 1);
    ck_assert_int_eq(count_events(watcher->out, "run_finished", ""), 2);

    const char *id = run_detached("./good ./stuck");
    await_start("stuck", "Tests.a", 1);
    assert_exit(ctl("cancel %s", id), 0);
    assert_exit(ctl("watch %s", id), 2);
}

TEST(watching_everything_mixes_runs_in_whole_lines)
{
    sim("suite", "option no-record\ntest gate: wait go\nclasses 4 200\n");
    write_file("go", "");
    const char *old = run_detached("./suite");
    assert_exit(ctl("watch %s", old), 0);
    unlink("go");
    const char *ids[3] = { run_detached("./suite --lock off") };
    struct job *watcher = ctl_start("watch --json");
    await_event(watcher, "run_started", ids[0]);
    ids[1] = run_detached("./suite --lock off");
    ids[2] = run_detached("./suite --lock off --private");
    write_file("go", "");
    for (size_t i = 0; i < LENGTH(ids); i++)
        await_event(watcher, "run_finished", ids[i]);
    assert_exit(ctl("shutdown"), 0);
    const char *seen = assert_exit(watcher, 0)->out;
    for (size_t i = 0; i < LENGTH(ids); i++)
        assert_every_event_in_order(seen, ids[i]);
    ck_assert_int_eq(count_text(seen, "{\"type\":"), count_text(seen, "}\n"));
    assert_lacks(seen, old);
}

TEST(a_torn_journal_gives_a_gap_and_all_that_was_known)
{
    sim("suite", "test a\ntest b: hang\n");
    struct started_run run = run_start("./suite");
    await_event(run.job, "test_started", "Tests.b");
    kill(run.runner, SIGKILL);
    assert_exit(run.job, 2);
    assert_exit(shell("printf '{\"type\":\"run_finished\",\"exitCode\":0' >>'%s/events.ndjson'", run.folder),
                0);
    const char *seen = assert_exit(ctl("watch --json %s", run.id), 2)->out;
    ck_assert_int_eq(count_events(seen, "gap", ""), 1);
    assert_lacks(seen, "run_finished");
    ck_assert_int_eq(int_at(parse_json(ctl("report --format json")->out), "counts.passed"), 1);
}

TEST(old_runs_are_pruned)
{
    sim("suite", "test a\n");
    const char *old = run_detached("./suite");
    assert_exit(ctl("watch %s", old), 0);
    assert_no_process_left();
    assert_exit(shell("cd \"$BOBCAT_STATE_DIR/runs\" && for n in $(seq 100 %d); do echo "
                      "20990101T000000.000${n}Z-$n; done | xargs mkdir",
                      100 + RECORDS_MOST_RUNS - 1),
                0);
    assert_exit(ctl("run ./suite"), 0);
    assert_no_process_left();
    ck_assert_int_eq(count_text(shell("ls \"$BOBCAT_STATE_DIR/runs\"")->out, "\n"), RECORDS_MOST_RUNS);
    assert_has(assert_exit(ctl("watch %s", old), 64)->err, "the latest 100 are kept");
    assert_exit(ctl("watch last"), 0);
}

static void fill_disk(void)
{
    assert_exit(shell("cat /dev/zero >\"$BOBCAT_STATE_DIR/ballast\""), 1);
}

TEST_EACH(a_disk_that_fills_up_changes_no_verdict, 2)
{
    if (!have_root("a full disk"))
        return;
    mount_private(getenv("BOBCAT_STATE_DIR"), "size=1m,mode=0700");
    sim("suite",
        printed("option no-record\ntest gate: wait go%s\nclass Z\ntests 300\n", _i ? "; fail no" : ""));
    struct started_run run = run_start("./suite --out out --private");
    await_event(run.job, "test_started", "gate");
    struct job *watcher = ctl_start("watch --json %s", run.id);
    fill_disk();
    write_file("go", "");
    assert_every_event_in_order(assert_exit(run.job, _i)->out, run.id);
    assert_has(all_output(run.job), "No space left");
    assert_count("passed", 301 - _i);
    ck_assert_int_eq(count_events(assert_exit(watcher, _i)->out, "gap", ""), 1);
    ck_assert_int_eq(int_at(status_of(run.id), "exitCode"), _i);
    ck_assert(text_ends(read_file(printed("%s/events.ndjson", run.folder)), "}\n"));
    unmount_private(getenv("BOBCAT_STATE_DIR"));
}

TEST_EACH(runs_take_turns_and_can_be_found_with_nowhere_to_write, 2)
{
    if (!have_root("a full or read-only disk"))
        return;
    const char *state = getenv("BOBCAT_STATE_DIR");
    mount_private(state, "size=64k,mode=0700");
    if (_i == 0)
        fill_disk();
    else
        ck_assert_int_eq(mount("none", state, NULL, MS_REMOUNT | MS_RDONLY, NULL), 0);
    sim("stuck", "test a: hang\n");
    sim("quick", "test a\n");
    struct started_run holder = run_start("./stuck");
    await_start("stuck", "Tests.a", 1);
    struct started_run waiter = run_start("./quick");
    await_event(waiter.job, "run_waiting", "");
    ck_assert_str_eq(text_at(status_of(holder.id), "suite"), "stuck");
    assert_exit(ctl("cancel %s", holder.id), 0);
    assert_exit(holder.job, 2);
    assert_exit(waiter.job, 0);
    ck_assert_int_eq(count_events(assert_exit(ctl("watch --json %s", waiter.id), 0)->out, "gap", ""), 1);
    unmount_private(state);
}

TEST(last_is_not_an_older_run_when_the_newest_found_no_room)
{
    if (!have_root("a full disk"))
        return;
    mount_private(getenv("BOBCAT_STATE_DIR"), "size=256k,mode=0700");
    sim("suite", "test a: after 1 fail no\n");
    assert_exit(ctl("run ./suite"), 0);
    assert_no_process_left();
    fill_disk();
    assert_exit(ctl("run ./suite"), 1);
    assert_exit(ctl("watch last"), 1);
    unmount_private(getenv("BOBCAT_STATE_DIR"));
}
