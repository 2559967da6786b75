/* What a run prints into a pipe or a log. */
#include "tests/e2e/harness.h"

static const char troubled[] = "class A\n"
                               "test good\n"
                               "test bad: trace at A.bad(); output said so; fail wanted 1\\ngot 2\n"
                               "test flake: first 1 fail not yet\n";

TEST(a_log_tells_the_story_in_plain_lines)
{
    sim("suite", troubled);
    struct job *job = assert_exit(ctl("run ./suite --retries 1"), 1);
    static const char *const story[] = {
        "RUN suite",
        "3 tests in 1 group",
        "lane 0 A.good\n",
        "FAIL A.bad (lane 0",
        "wanted 1\n         got 2\n         at A.bad()\n         | said so\n",
        "RETRY A.",
        "FLAKY A.flake",
        "\n\n",
        "[FAILED] A.bad"
    };
    const char *rest = job->out;
    for (size_t i = 0; i < LENGTH(story); i++) {
        assert_has(rest, story[i]);
        rest = strstr(rest, story[i]);
    }
    assert_lacks(job->out, "\033");
    assert_lacks(job->out, "::error");
    ck_assert_str_eq(job->err, "");
}
END_TEST

TEST(quiet_leaves_only_trouble_and_the_summary)
{
    sim("suite", troubled);
    struct job *job = assert_exit(ctl("run ./suite --quiet --quarantine flake"), 1);
    assert_has(job->out, ", quarantined)\n         not yet");
    assert_has(job->out, "at A.bad()");
    assert_has(job->out, "[FAILED] A.bad");
    assert_lacks(job->out, "A.good");
}
END_TEST

TEST(json_is_events_and_nothing_else)
{
    sim("suite", troubled);
    struct job *job =
        assert_exit(shell("GITHUB_ACTIONS=true bobcatctl run ./suite --json --color always"), 1);
    AUTO_FREE char *copy = xstrdup(job->out);
    int64_t seq = 0;
    for (char *rest = copy, *line; *(line = strsep(&rest, "\n"));)
        ck_assert_int_eq(int_at(parse_json(line), "seq"), ++seq);
    ck_assert_int_eq(int_at(find_event(job->out, "run_finished", ""), "seq"), seq);
}
END_TEST

TEST(a_line_is_printed_while_the_run_goes_on)
{
    sim("suite", "class A\ntest slow: wait go\n");
    struct job *job = ctl_start("run ./suite --heartbeat 100ms --stall-after 300ms");
    await_output(job, "RUNNING A.slow for ");
    await_output(job, "STALL A.slow has been running for ");
    write_file("go", "");
    assert_exit(job, 0);
}
END_TEST

TEST(a_crash_is_shown_with_its_output)
{
    sim("suite", "class A\ntest boom: eprint Stack overflow.; crash\n");
    struct job *job = assert_exit(ctl("run ./suite"), 2);
    assert_has(job->out, "CRASH a host ended with SIGABRT (lane 0, pid ");
    assert_has(job->out, "| Stack overflow.\n");
}
END_TEST

TEST(watching_every_run_says_which_is_which)
{
    sim("one", "class A\ntest a: wait go\n");
    sim("two", "class B\ntest b: wait go\n");
    daemon_start("");
    struct job *watcher = ctl_start("watch");
    const char *one = assert_exit(ctl("run ./one --detach --lock off"), 0)->out;
    const char *two = assert_exit(ctl("run ./two --detach --lock off"), 0)->out;
    await_output(watcher, printed("[one %.8s]   lane 0 A.a\n", one));
    await_output(watcher, printed("[two %.8s]   lane 0 B.b\n", two));
    kill(watcher->pid, SIGINT);
    assert_exit(watcher, 130);
    write_file("go", "");
    assert_exit(ctl("watch %.8s", one), 0);
    assert_exit(ctl("watch %.8s", two), 0);
}
END_TEST

TEST(github_gets_annotations_for_failures_flakes_stalls_and_exclusions)
{
    sim("suite", printed("class A\n"
                         "test bad: trace at A.bad() in %s/src/A.cs:line 12; fail wanted 1\n"
                         "test flake: first 1 fail not yet\n"
                         "test left: trait Category=Broken\n"
                         "test slow: wait go\n",
                         scratch()));
    write_config("{'filter': 'Category!=Broken', 'retries': 1, 'stall-after': '300ms'}");
    struct job *job =
        shell_start("GITHUB_ACTIONS=true GITHUB_WORKSPACE='%s' bobcatctl run ./suite", scratch());
    await_output(job, "title=Stalled%3A A.slow::");
    write_file("go", "");
    assert_exit(job, 1);
    assert_has(job->out, "\n::error file=src/A.cs,line=12,title=Failed%3A A.bad::wanted 1%0Aat A.bad()");
    assert_has(job->out, "title=Passed on retry%3A A.flake::not yet");
    assert_has(job->out,
               "\n::warning title=Excluded%3A suite::The filter in bobcat.json leaves out 1 test:%0AA.left");
    ck_assert_int_eq(count_text(job->out, "\n::error "), 1);
}
END_TEST

TEST(no_output_lets_a_test_issue_a_workflow_command)
{
    static const char *const commands[] = {
        "run ./suite",
        "run ./suite --json",
        "list ./suite",
        "list ./suite --json",
        "watch last",
        "ledger",
        "report",
        "report --json",
        "report --format junit",
        "report --format trx",
        "report --format markdown",
        "report --format html",
    };
    sim("suite",
        "class \\:\\:evil\\:\\:A\n"
        "test ##[evil]a: output x\\n ::evil::b\\r::evil::c; trace ::evil::d; fail ##[evil]e\\n::evil::f\n"
        "class B\n"
        "test boom: sleep 300ms; print ::evil::g ##[evil]h; crash\n");
    assert_has(assert_exit(ctl("run ./suite"), 2)->out, "[FAILED] ");
    for (size_t i = 0; i < LENGTH(commands); i++) {
        const char *log =
            printed("\n%s", shell("GITHUB_ACTIONS=true bobcatctl %s 2>&1 | tr '\\r' '\\n' | sed 's/^ *//'",
                                  commands[i])
                                ->out);
        ck_assert_msg(strstr(log, "evil"), "%s: %s", commands[i], log);
        assert_lacks(log, "\n::evil");
        assert_lacks(log, "##[");
    }
}
END_TEST
