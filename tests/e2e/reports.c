/* Every report of a real run, read back with xmllint and a strict JSON parser. */
#include "tests/e2e/harness.h"

#define OUT "out/suite/"

/* xmllint fails on anything that is not well-formed. TRX has a namespace, which is taken off for
 * the query. */
static const char *xpath(const char *file, const char *query)
{
    assert_exit(shell("xmllint --noout %s", file), 0);
    write_file("query", query);
    const char *found =
        assert_exit(shell("sed '2s/ xmlns=\"[^\"]*\"//' %s | xmllint --xpath \"$(cat query)\" -", file), 0)
            ->out;
    return printed("%.*s", (int)strlen(found) - text_ends(found, "\n"), found);
}

#define assert_junit(query, expected) ck_assert_str_eq(xpath(OUT "junit.xml", query), expected)
#define assert_trx(query, expected) ck_assert_str_eq(xpath(OUT "results.trx", query), expected)

/* What the totals claim is what the cases add up to, and the two formats agree. */
static void assert_cases(int tests, int failures, int errors, int skipped)
{
    const char *junit = printed("%d %d %d %d", tests, failures, errors, skipped);
    assert_junit("concat(/*/@tests, ' ', /*/@failures, ' ', /*/@errors, ' ', /*/@skipped)", junit);
    assert_junit(
        "concat(count(//testcase), ' ', count(//failure), ' ', count(//error), ' ', count(//skipped))",
        junit);
    const char *trx = printed("%d %d %d", tests, failures + errors, skipped);
    assert_trx("concat(//Counters/@total, ' ', //Counters/@failed, ' ', //Counters/@notExecuted)", trx);
    assert_trx("concat(count(//UnitTestResult[@testId = //UnitTest/@id]), ' ', count(//Results/*[@outcome = "
               "'Failed']), "
               "' ', count(//*[@outcome = 'NotExecuted']))",
               trx);
}

static void run_with_retries(void)
{
    sim("suite", "class A\n"
                 "test one\n"
                 "test two: took 3s\n"
                 "test once: trace at A.Once(); first 1 fail first error\n"
                 "test always: output said before failing; fail never right\n");
    assert_exit(ctl("run ./suite --retries 2 --out out"), 1);
}

TEST(after_retries_every_format_lists_every_test)
{
    run_with_retries();
    assert_count("passed", 2);
    assert_count("flaky", 1);
    assert_count("failed", 1);
    ck_assert_int_eq(int_at(report(), "retries.performed"), 3);
    ck_assert_str_eq(text_at(test_in(report(), "A.once"), "attempts.0.error"), "first error");

    assert_cases(4, 1, 0, 0);
    assert_junit("string(//testcase[@name = 'A.once']/flakyFailure/@message)", "first error");
    assert_junit("contains(//flakyFailure/stackTrace, 'at A.Once()')", "true");
    assert_junit("count(//testcase[@name = 'A.always']/rerunFailure)", "2");
    assert_junit("string(//testcase[@name = 'A.always']/system-out)", "said before failing");
    assert_junit("string(//testcase[@name = 'A.two']/@time)", "3.000");
    assert_trx("contains(//*[@testName = 'A.once'][@outcome = 'Passed']//StdOut, 'first error')", "true");
    assert_trx("string(//*[@testName = 'A.two']/@duration)", "00:00:03.0000000");

    assert_has(read_file(OUT "summary.md"), "| 4 | 2 | **1** | **1** | 0 | 0 | 0 | **3** |");
    assert_has(read_file(OUT "summary.md"), "first error");
    assert_has(read_file(OUT "report.html"), "<b>2</b> passed");
    assert_has(read_file(OUT "report.html"), "<b>1</b> flaky");
    assert_has(read_file(OUT "report.html"), "<b>1</b> failed");
    const struct json *durations = parse_json(read_file(OUT "durations.json"));
    ck_assert_uint_eq(durations->length, 4);
    ck_assert_int_eq(json_get_int(durations, "A.two", -1), 3000);
}
END_TEST

TEST(report_gives_from_the_journal_what_the_run_wrote)
{
    static const char *const files[][2] = { { "json", "report.json" },
                                            { "junit", "junit.xml" },
                                            { "trx", "results.trx" },
                                            { "markdown", "summary.md" },
                                            { "html", "report.html" } };
    run_with_retries();
    for (size_t i = 0; i < LENGTH(files); i++)
        assert_exit(shell("bobcatctl report --format %s | diff - " OUT "%s", files[i][0], files[i][1]), 0);

    const char *text = assert_exit(ctl("report %.8s", text_at(report(), "run")), 0)->out;
    assert_has(text, "at A.Once()");
    assert_has(text, "FAILED suite: 2 passed, 1 flaky, 1 failed");
    const char *line = assert_exit(ctl("report --json"), 0)->out;
    ck_assert_int_eq(count_text(line, "\n"), 1);
    ck_assert_int_eq(length_at(parse_json(line), "tests"), 4);
}
END_TEST

TEST(a_report_of_no_run_is_one_clear_error)
{
    struct job *job = assert_exit(ctl("report"), 64);
    ck_assert_str_eq(job->out, "");
    ck_assert_int_eq(count_text(job->err, "\n"), 1);
}
END_TEST

static const char third_hangs[] = "class A\ntests 2\ntest hangs: flush; hang\ntest four\ntest five\n";

static void assert_partial_reports(void)
{
    assert_count("passed", 2);
    assert_count("notRun", 2);
    ck_assert(json_get_bool(report(), "partial"));
    ck_assert_int_eq(int_at(report(), "exitCode"), 2);
    ck_assert_str_eq(text_at(report(), "inFlight.0.test"), "A.hangs");
    ck_assert_int_eq(int_at(report(), "inFlight.0.pid"), await_start("suite", "A.hangs", 1).pid);
    ck_assert_int_eq(int_at(report(), "inFlight.0.lane"), 0);
    assert_cases(6, 0, 2, 2);
    assert_junit("contains(//testcase[@classname = 'Bobcat']/error, 'in flight: A.hangs (lane 0, pid')",
                 "true");
    assert_has(read_file(OUT "summary.md"), "in flight: A.hangs");
    assert_has(read_file(OUT "report.html"), "in flight: A.hangs");
}

TEST(an_abort_on_a_stall_leaves_whole_reports)
{
    sim("suite", third_hangs);
    assert_exit(ctl("run ./suite --stall-after 2s --on-stall abort --out out"), 2);
    assert_partial_reports();
}
END_TEST

TEST(a_live_run_has_a_report_and_so_has_a_cancelled_one)
{
    sim("suite", third_hangs);
    struct job *run = ctl_start("run ./suite --json --out out");
    await_event(run, "test_started", "A.hangs");
    const struct json *live = parse_json(assert_exit(ctl("report --format json"), 0)->out);
    ck_assert_int_eq(node_at(live, "exitCode")->kind, JSON_NULL);
    ck_assert_str_eq(text_at(live, "inFlight.0.test"), "A.hangs");
    kill(run->pid, SIGINT);
    assert_exit(run, 128 + SIGINT);
    assert_partial_reports();
}
END_TEST

TEST(a_run_whose_runner_was_killed_is_reported_as_interrupted)
{
    sim("suite", third_hangs);
    struct job *run = ctl_start("run ./suite --json");
    await_event(run, "test_started", "A.hangs");
    pid_t runner = (pid_t)int_at(find_event(run->out, "run_started", ""), "pid");
    ck_assert_int_gt(runner, 1);
    kill(runner, SIGKILL);
    assert_exit(run, 2);
    const char *text = assert_exit(ctl("report"), 0)->out;
    assert_has(text, "in flight: A.hangs");
    assert_has(text, "INTERRUPTED suite: 2 passed");
}
END_TEST

TEST(a_failed_setup_is_an_error_case)
{
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite --setup 'echo no database; exit 3' --out out"), 2);
    assert_cases(1, 0, 1, 0);
    assert_junit("contains(//error, 'no database')", "true");
}
END_TEST

TEST_EACH(a_crash_after_the_last_pass_is_an_error_case, 2)
{
    sim("suite",
        printed("class A\ntest a\non cleanup: flush; eprint last words; %s crash\n", _i ? "first 1" : ""));
    assert_exit(ctl("run ./suite --out out"), 2);
    assert_junit("count(//error[contains(., 'SIGABRT')][contains(., 'last words')])", "1");
    assert_junit("/*/@errors = count(//error) and /*/@tests = count(//testcase)", "true");
    assert_trx("string(//ResultSummary/@outcome)", "Failed");
}
END_TEST

#define HOSTILE "a\\x00b\\x1b[31m]]></script><!--|`\"'&\\xff\\xed\\xa0\\x80\\xef\\xbf\\xbe##[error]z"

TEST(hostile_names_and_messages_stay_text)
{
    sim("suite", "class A\ntest " HOSTILE ": trace " HOSTILE "; output " HOSTILE "; fail " HOSTILE
                 "\\n::error::forged\\n```\\nsurvives\n");
    assert_exit(shell("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=step.md bobcatctl run ./suite --out out"), 1);
    assert_exit(shell("bobcatctl report >" OUT "report.txt"), 0);
    assert_cases(1, 1, 0, 0);
    assert_junit("contains(//failure, ']]></script><!--|') and contains(//failure, 'survives')", "true");
    assert_has(text_at(report(), "tests.0.attempts.0.error"), "survives");
    ck_assert_uint_eq(parse_json(read_file(OUT "durations.json"))->length, 1);

    static const char *const files[] = { OUT "junit.xml",  OUT "results.trx", OUT "report.html",
                                         OUT "summary.md", OUT "report.txt",  OUT "report.json",
                                         "step.md" };
    for (size_t i = 0; i < LENGTH(files); i++) {
        const char *text = read_file(files[i]);
        ck_assert_uint_eq(text_valid_length(text, strlen(text)), strlen(text));
        assert_has(text, "survives");
        assert_lacks(text, "\x1b");
        assert_lacks(text, "##[");
        assert_exit(shell("grep -q '^[[:space:]]*::' %s", files[i]), 1);
    }
    const char *page = read_file(OUT "report.html");
    ck_assert_int_eq(count_text(page, "</script>"), count_text(page, "<script"));
    assert_lacks(page, "<!--");
    assert_lacks(page, "http://");
    assert_lacks(page, "https://");
}
END_TEST

TEST(a_report_that_cannot_be_written_is_loud_and_changes_no_verdict)
{
    sim("suite", "test a\n");
    write_file(OUT "junit.xml/in-the-way", "");
    assert_has(all_output(assert_exit(ctl("run ./suite --quiet --out out"), 0)), "junit.xml");
    assert_count("passed", 1);
}
END_TEST

TEST(each_suite_adds_to_the_step_summary)
{
    sim("one", "test a\n");
    sim("two", "test b: fail boom\n");
    write_file("step.md", "Earlier text");
    assert_exit(shell("GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY=step.md bobcatctl run ./one ./two"), 1);
    const char *text = read_file("step.md");
    ck_assert(text_starts(text, "Earlier text\n\n###"));
    assert_has(text, "PASSED one");
    assert_has(text, "FAILED two");
    assert_has(text, "boom");
}
END_TEST

TEST(the_run_explains_its_time)
{
    sim("suite", "class Big\ntest a: sleep 700ms\ntest b: sleep 300ms\nclass Small\ntest c\n");
    const char *text = assert_exit(ctl("run ./suite --lanes 3 --out out"), 0)->out;
    assert_has(text, "One group caps the speed-up at 1.");
    ck_assert_str_eq(text_at(report(), "timing.floorGroup"), "Big");
    ck_assert_int_ge(int_at(report(), "timing.floorMs"), 1000);
    ck_assert_int_ge(length_at(report(), "timing.slowest"), 2);
}
END_TEST

TEST(memory_growth_is_put_down_to_the_test_that_ran_alone)
{
    sim("suite", "option batch 0\nclass A\ntest leaks: wait grow; alloc 80M; wait end\n");
    struct job *run = ctl_start("run ./suite --json --out out");
    await_event(run, "test_started", "A.leaks");
    AWAIT(count_events(refresh(run)->out, "memory", "") > 0);
    write_file("grow", "");
    AWAIT(int_at(parse_json(ctl("report --json")->out), "memory.peakBytes") > 80000000);
    write_file("end", "");
    assert_exit(run, 0);
    ck_assert_str_eq(text_at(report(), "memory.growth.0.test"), "A.leaks");
    ck_assert_int_gt(int_at(report(), "memory.growth.0.bytes"), 70000000);
    assert_has(run->out, "MB during A.leaks");
}
END_TEST
