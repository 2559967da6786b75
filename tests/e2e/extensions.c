/* Extensions of the platform that take their host for the only one. */
#include "tests/e2e/harness.h"

#define STATIC "EnableStaticManagedInstrumentation"

static const struct {
    const char *file, *text, *arguments;
    bool refused;
} coverage[] = {
    { "c.xml", "<Configuration/>", "--coverage-settings c.xml", true },
    { "c.xml", "<" STATIC "Restore>False<", "--coverage-settings c.xml", true },
    { "c.xml", "<" STATIC "Restore>True< <" STATIC "> False <", "--coverage-settings c.xml", false },
    { "a.runsettings", "<CodeCoverage><" STATIC ">True<", "--settings a.runsettings", true },
    { "suite.testconfig.json", "{\"codeCoverage\": {}}", "", true },
    { "c.json", "{\"codeCoverage\": {\"" STATIC "\": false}}", "--config-file c.json", false },
};

TEST_EACH(coverage_that_rewrites_assemblies_needs_one_lane, LENGTH(coverage))
{
    sim("simulated", "class A\ntest a\n");
    write_file("suite", "#!/bin/sh\nexec ./simulated \"$@\"\n");
    assert_exit(shell("chmod +x suite"), 0);
    write_file(coverage[_i].file, coverage[_i].text);
    assert_exit(ctl("run ./suite -- --coverage %s", coverage[_i].arguments), 0);
    struct job *run = ctl("run ./suite --lanes 2 -- --coverage %s", coverage[_i].arguments);
    assert_exit(run, coverage[_i].refused ? 2 : 0);
    if (coverage[_i].refused)
        assert_has(all_output(run), "set " STATIC " to false");
}

TEST_EACH(a_host_does_not_sum_up_its_part_in_the_step_summary, 2)
{
    sim("simulated", "class A\ntest a\n");
    write_file("suite", "#!/bin/sh\necho \"$GITHUB_STEP_SUMMARY\" >seen\nexec ./simulated \"$@\"\n");
    write_file("suite.deps.json", _i ? "\"GitHubActionsTestLogger/3.0.5\"" : "");
    assert_exit(shell("chmod +x suite && GITHUB_STEP_SUMMARY=step.md bobcatctl run ./suite"), 0);
    ck_assert_str_eq(read_file("seen"), _i ? "\n" : "step.md\n");
}
