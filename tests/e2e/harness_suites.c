#include "tests/e2e/harness_suites.h"

static const char *const suite_names[N_FRAMEWORKS] = { "Xunit", "XunitV1", "MSTest", "NUnit", "TUnit" };

struct job *supervise(enum framework framework, const char *faults, const char *arguments)
{
    return shell("rm -rf out ran ran.*; SUITE_FAULTS=%s SUITE_LOG=$PWD/ran bobcatctl run %s --out out %s",
                 faults, real_suite(suite_names[framework]), arguments);
}

struct job *run_plainly(enum framework framework, const char *faults, const char *arguments)
{
    return shell("rm -f plain plain.*; SUITE_FAULTS=%s SUITE_LOG=$PWD/plain %s %s %s >said; status=$?; "
                 "sed -E 's/ \\(canceled\\)//; s/^ *(.*) \\[FAIL\\]$/failed \\1/; s/^ *(.*) "
                 "\\[SKIP\\]$/skipped \\1/' said; exit $status",
                 faults, real_suite(suite_names[framework]),
                 framework == XUNIT_V1 ? "-noColor" : "--no-ansi --results-directory $PWD/results",
                 arguments);
}

const struct json *test_like(const char *part)
{
    const struct json *found = NULL;
    JSON_EACH (test, json_get(report(), "tests")) {
        if (!strstr(text_at(test, "name"), part))
            continue;
        ck_assert_msg(!found, "several tests have '%s' in their names", part);
        found = test;
    }
    ck_assert_msg(found, "no test has '%s' in its name", part);
    return found;
}

int times_ran(const char *test)
{
    return count_text(printed("\n%s", read_file("ran")), printed("\n%s\t", test));
}

long host_of(const char *test)
{
    const char *start = printed("\n%s\t", test), *line = strstr(printed("\n%s", read_file("ran")), start);
    ck_assert_msg(line, "%s did not run", test);
    return strtol(line + strlen(start), NULL, 10);
}
