/* The faults are those of tests/suites/Common/Order.cs. */
#include "tests/e2e/harness_findings.h"

static const char *const suites[] = { "OrderXunit", "OrderNUnit", "OrderMSTest" };

TEST_EACH(planted_faults_are_named_and_reproduced, LENGTH(suites))
{
    setenv("ORDER_FAULTS", scratch(), 1);
    const struct job *sweep = assert_exit(ctl("sweep %s --lanes 2 --json", real_suite(suites[_i])), 0);
    ck_assert_int_eq(count_events(sweep->out, "finding", ""), 4);
    assert_finding(sweep, "Order.Broken.Fails", "failed-in-both", "");
    assert_finding(sweep, "Order.Broken.Flakes", "environment-sensitive", "");
    assert_reproduces(assert_finding(sweep, "Order.Invoices.Needs", "order-dependent", "Order.Accounts"), 2);
    assert_reproduces(assert_finding(sweep, "Order.Prices.Suffers", "interference-victim", "Order.Culture"),
                      2);
}

TEST_EACH(a_clean_suite_has_no_finding, LENGTH(suites))
{
    const struct job *sweep =
        assert_exit(ctl("sweep %s --lanes 2 --strict --json", real_suite(suites[_i])), 0);
    ck_assert_int_eq(count_events(sweep->out, "finding", ""), 0);
    ck_assert_int_eq(count_events(sweep->out, "test_finished", ""), 2 * 7);
}
