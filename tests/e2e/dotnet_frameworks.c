/* Supervised runs of the real frameworks, each held against the framework's own plain run. */
#include "tests/e2e/harness_suites.h"

static void assert_same_tests_ran(void)
{
    const char *expected = shell("cut -f1 plain | sort")->out;
    ck_assert_str_ne(expected, "");
    ck_assert_str_eq(shell("cut -f1 ran | sort")->out, expected);
}

/* The suites give no two methods one name, and a plain run may leave out the class. */
static const char *methods_in(const char *names)
{
    write_file("names", names);
    return shell("sed -E 's/ *\\(.*//; s/.*\\.//' names | sort -u")->out;
}

static const char *plain_methods(const struct job *plain, const char *verdict)
{
    write_file("lines", plain->out);
    return methods_in(shell("sed -n 's/^%s //p' lines", verdict)->out);
}

static const char *our_methods(const char *verdict)
{
    const char *names = "";
    JSON_EACH (test, json_get(report(), "tests"))
        if (text_equal(text_at(test, "verdict"), verdict))
            names = printed("%s%s\n", names, text_at(test, "name"));
    return methods_in(names);
}

static void assert_same_as(const struct job *plain, struct job *ours)
{
    assert_exit(ours, plain->exit_code == 0 ? 0 : 1);
    assert_same_tests_ran();
    ck_assert_str_eq(our_methods("failed"), plain_methods(plain, "failed"));
    /* Some plain runs call an explicit test or row skipped, where we list it as excluded. */
    write_file("skipped", plain_methods(plain, "skipped"));
    ck_assert_str_eq(our_methods("skipped"), shell("grep -Ev 'OnRequest|Alone|Marked' skipped")->out);
    assert_count("indeterminate", 0);
    assert_count("notRun", 0);
}

/* Prints each first column that comes with more than one second column. */
#define AMBIGUOUS " | sort -u | cut -f1 | uniq -d"

TEST_EACH(one_lane_and_three_agree_with_a_plain_run, N_FRAMEWORKS)
{
    struct job *plain = run_plainly(FRAMEWORK, "failures", "");
    ck_assert_str_eq(plain_methods(plain, "failed"), "Asserts\nFolded\nTimesOut\nVolatile\n");

    /* First, since with history such quick tests need not be spread. */
    assert_same_as(plain, supervise(FRAMEWORK, "failures", "--lanes 3 --env 'SUITE_DATABASE=db{lane}'"));
    assert_count("failed", 4);
    ck_assert_str_eq(shell("cut -f3,4 ran | grep -v '^\\([012]\\).db\\1$'")->out, "");
    ck_assert_int_gt(count_text(shell("cut -f3 ran | sort -u")->out, "\n"), 1);
    /* Each Regions(ARGUMENT), and in NUnit each Boxes<T>, is a class of its own. */
    ck_assert_str_eq(
        shell("grep -Ev '^(Regions|Boxes)' ran | sed 's/[.][^\t]*//' | cut -f1,2" AMBIGUOUS)->out, "");
    ck_assert_str_eq(shell("cut -f2,3 ran" AMBIGUOUS)->out, "");

    assert_same_as(plain, supervise(FRAMEWORK, "failures", ""));
    ck_assert_str_eq(shell("cut -f2 ran | sort -u | wc -l")->out, "1\n");
    assert_count("failed", 4);
    ck_assert_str_eq(text_at(test_like("guid"), "verdict"), "failed");
    ck_assert_str_eq(text_at(test_like("Größe 日本語 🐈"), "class"), "Suite.Basics");
    ck_assert_str_eq(text_at(test_like("Inside"), "class"), "Suite.Outer+Inner");
}

static const struct {
    enum framework framework;
    const char *ours, *theirs;
} filters[] = {
    /* These cut one row out of a theory, beside a theory whose rows never repeat. */
    { XUNIT, "Category!=Db", NULL },
    { XUNIT_V1, "Category!=Db", "-preEnumerateTheories -trait- Category=Db" },
    { MSTEST, "TestCategory!=Db", NULL },
    { NUNIT, "TestCategory!=Db", NULL },
    { TUNIT, "Category!=Db", "--treenode-filter '/*/*/*/*[Category!=Db]'" },

    { XUNIT, "(Category=Fast&Category=Db)|Priority=1|DisplayName~日本語|FullyQualifiedName~Outer", NULL },
    { MSTEST, "(TestCategory=Fast&TestCategory=Db)|Priority=1|Name=Passes|ClassName=Suite.Fixtures", NULL },
    { NUNIT, "(TestCategory=Fast&Category=Db)|Priority=1|Name=Passes|FullyQualifiedName~Outer", NULL },
};

TEST_EACH(a_filtered_run_agrees_with_a_plain_run, LENGTH(filters))
{
    const char *ours = printed("--filter '%s'", filters[_i].ours);
    struct job *plain =
        run_plainly(filters[_i].framework, "failures", filters[_i].theirs ? filters[_i].theirs : ours);
    assert_same_as(plain, supervise(filters[_i].framework, "failures", printed("--lanes 2 %s", ours)));
}

static const struct {
    enum framework framework;
    const char *arguments;
} own_filters[] = {
    { XUNIT, "--filter-trait Category=Db" },
    { MSTEST, "--filter TestCategory=Fast" },
    { NUNIT, "--filter TestCategory=Db" },
};

TEST_EACH(a_filter_among_the_host_arguments_is_obeyed, LENGTH(own_filters))
{
    struct job *plain = run_plainly(own_filters[_i].framework, "", own_filters[_i].arguments);
    assert_same_as(plain, supervise(own_filters[_i].framework, "",
                                    printed("--lanes 2 -- %s", own_filters[_i].arguments)));
}

static const enum framework with_explicit[] = { XUNIT, XUNIT_V1, NUNIT, TUNIT };

TEST_EACH(explicit_tests_run_only_on_request, LENGTH(with_explicit))
{
    assert_exit(supervise(with_explicit[_i], "", "--filter 'OnRequest|OnlyExplicit'"), 2);
    ck_assert_str_eq(read_file("ran"), "");
    assert_exit(supervise(with_explicit[_i], "", "--explicit --filter 'OnRequest|OnlyExplicit|Passes'"), 0);
    ck_assert_str_eq(shell("cut -f1 ran | sort")->out,
                     "Basics.OnRequest\nBasics.Passes\nOnlyExplicit.Alone\n");
    assert_count("passed", 3);
}

static const char *const fixture_faults[] = { "class-setup", "class-cleanup", "assembly-setup",
                                              "assembly-cleanup" };

TEST_EACH(a_failing_fixture_ends_the_run_as_it_ends_a_plain_one, N_FRAMEWORKS *LENGTH(fixture_faults))
{
    const char *fault = fixture_faults[_i / N_FRAMEWORKS];
    bool plainly_green = run_plainly(FRAMEWORK, fault, "")->exit_code == 0;
    ck_assert(plainly_green == (FRAMEWORK == NUNIT && strstr(fault, "cleanup")));
    struct job *job = assert_exit(supervise(FRAMEWORK, fault, "--filter 'Fixtures|Passes'"), !plainly_green);
    assert_has(all_output(job), printed("planted %s", fault));
    assert_count("indeterminate", 0);
}

/* Of a job that was given --json, and passed. */
static int64_t groups_of(struct job *job)
{
    return int_at(find_event(assert_exit(job, 0)->out, "tests_planned", ""), "groups");
}

TEST_EACH(xunit_collections_stay_whole_unless_split_by_class, XUNIT_V1 + 1)
{
    const char *some = "--json --lanes 4 --filter 'Orders|Refunds|Picking|Packing'";
    ck_assert_int_eq(groups_of(supervise(FRAMEWORK, "", some)), 2);
    ck_assert_int_eq(host_of("Orders.Places"), host_of("Refunds.Returns"));
    ck_assert_int_eq(host_of("Picking.Picks"), host_of("Packing.Packs"));
    ck_assert_int_eq(groups_of(supervise(FRAMEWORK, "", printed("%s --group-by class", some))), 4);
}

TEST_EACH(an_xunit_collection_that_is_not_parallel_has_the_lanes_to_itself, XUNIT_V1 + 1)
{
    struct job *job =
        assert_exit(supervise(FRAMEWORK, "", "--lanes 2 --json --filter 'Migrations|Outer'"), 0);
    ck_assert_int_eq(length_at(find_event(job->out, "lane_started", "\"exclusive\""), "tests"), 1);
    ck_assert_int_ne(host_of("Migrations.Migrates"), host_of("Outer.Outside"));
}

TEST(an_assembly_wide_xunit_collection_is_split_by_class)
{
    ck_assert_int_eq(
        groups_of(ctl("run %s --json --lanes 2 --filter 'Starts_empty|address'", real_suite("Demo"))), 2);
}

TEST(tunit_dependants_stay_with_their_dependencies)
{
    ck_assert_int_eq(
        groups_of(supervise(TUNIT, "", "--json --lanes 4 --filter 'Orders|Refunds|Picking|Packing'")), 2);
    ck_assert_int_eq(count_text(read_file("ran"), "\n"), 4);
    ck_assert_int_eq(host_of("Orders.Places"), host_of("Refunds.Returns"));
    ck_assert_int_eq(host_of("Picking.Picks"), host_of("Packing.Packs"));
    assert_count("passed", 4);
}

TEST(a_tunit_dependency_that_was_not_selected_can_still_fail_the_run)
{
    assert_has(all_output(assert_exit(supervise(TUNIT, "dependency", "--filter Refunds"), 1)),
               "planted dependency");
}

TEST(nunit_runs_no_more_than_a_selection_of_over_2000)
{
    assert_exit(supervise(NUNIT, "many", "--filter 'FullyQualifiedName~Many&Name!=Case\\(7\\)'"), 0);
    assert_count("passed", 2099);
    ck_assert_int_eq(count_text(read_file("ran"), "\n"), 2099);
}

TEST(nunit_tests_with_odd_names_can_be_run_alone)
{
    assert_exit(supervise(NUNIT, "", "--lanes 2 --filter 'Odd|a\\|b|open|Version' --isolate Rows"), 0);
    assert_count("passed", 6);
    ck_assert_str_eq(shell("wc -l <ran; cut -f2 ran | sort -u | wc -l")->out, "6\n6\n");
}

TEST(a_retry_by_mstest_itself_is_flaky)
{
    assert_exit(supervise(MSTEST, "own-retry", "--filter RetriesItself"), 0);
    ck_assert_str_eq(text_at(test_like("RetriesItself"), "verdict"), "flaky");
    assert_has(text_at(test_like("RetriesItself"), "attempts.0.error"), "planted own-retry");
}

TEST_EACH(a_retry_that_the_framework_hides_is_warned_of, 2)
{
    struct job *job = assert_exit(supervise(_i ? NUNIT : TUNIT, "own-retry", "--filter RetriesItself"), 0);
    ck_assert_int_eq(times_ran("Basics.RetriesItself"), 2);
    assert_has(all_output(job), "only the last attempt of a [Retry] test");
}

TEST_EACH(run_settings_reach_every_host, 2)
{
    write_file("my.runsettings",
               "\xef\xbb\xbf<?xml version=\"1.0\" encoding=\"utf-8\"?>\r\n<RunSettings>\r\n"
               "<TestRunParameters><Parameter name=\"colour\" value=\"grün\"/></TestRunParameters>"
               "<RunConfiguration><EnvironmentVariables><SUITE_DATABASE>set</SUITE_DATABASE>"
               "</EnvironmentVariables></RunConfiguration></RunSettings>\r\n");
    const char *arguments = "--lanes 2 --filter 'ReadsSettings|Outside' -- --settings my.runsettings";
    assert_exit(supervise(_i ? NUNIT : MSTEST, "", arguments), 0);
    ck_assert_str_eq(shell("cut -f1,4 ran | sort")->out,
                     "Basics.ReadsSettings(grün)\tset\nOuter.Outside\tset\n");
}

TEST(a_host_behind_a_hang_dump_controller_is_known_by_its_own_pid)
{
    assert_exit(supervise(MSTEST, "", "--filter Passes -- --hangdump"), 0);
    ck_assert_int_eq(int_at(test_like("Passes"), "attempts.0.pid"), host_of("Basics.Passes"));
    struct job *job = assert_exit(supervise(MSTEST, "", "--json --lanes 3 --filter Passes -- --hangdump"), 0);
    ck_assert_int_eq(count_events(job->out, "stall", ""), 0);
}

TEST(no_host_overwrites_the_coverage_of_another)
{
    assert_exit(
        supervise(
            MSTEST, "",
            "--lanes 2 --filter 'Passes|Outside' --isolate Passes -- --results-directory kept --coverage "
            "--coverage-output-format cobertura --coverage-output all.xml"),
        0);
    ck_assert_str_eq(shell("grep -l '<coverage' kept/*/all.xml | wc -l")->out, "2\n");
}

TEST(a_dll_is_a_target_too)
{
    assert_exit(ctl("run %s.dll --filter Passes --out out", real_suite("XunitV1")), 0);
    assert_count("passed", 1);
}

TEST_EACH(a_host_argument_that_the_suite_does_not_know_is_explained, N_FRAMEWORKS)
{
    const char *said = all_output(assert_exit(supervise(FRAMEWORK, "", "-- --no-such-option"), 2));
    assert_has(said, "does not accept the host arguments");
    assert_has(said, "Unknown option '--no-such-option'");
    assert_lacks(said, "CRASH");
}
