#include "tests/e2e/harness_findings.h"

const struct json *assert_finding(const struct job *sweep, const char *test, const char *kind,
                                  const char *cause)
{
    const struct json *finding = find_event(sweep->out, "finding", printed("%s\",", test));
    ck_assert_msg(finding, "no finding for %s", test);
    ck_assert_msg(text_equal(text_at(finding, "kind"), kind), "%s is %s: %s", test, text_at(finding, "kind"),
                  text_at(finding, "reason"));
    ck_assert_str_eq(text_at(finding, "cause"), cause);
    return finding;
}

void assert_reproduces(const struct json *finding, int count)
{
    const char *command = text_at(finding, "command");
    assert_exit(shell("bobcatctl run --out out%s", command + strlen("bobcatctl run")), 1);
    assert_verdict(text_at(finding, "name"), "failed");
    ck_assert_int_eq(length_at(report(), "tests"), count);
}
