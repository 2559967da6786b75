#include "daemon/host/frameworks.h"

#include <string.h>

#define RETRY_IS_HIDDEN(name)                                                                                \
    name " reports only the last attempt of a [Retry] test, so one that passes that way counts as passed, "  \
         "not flaky. The retries setting shows every attempt."

static const char MSTEST_SWITCH[] =
    "An MSTest project needs <EnableMSTestRunner>true</EnableMSTestRunner> and <OutputType>Exe</OutputType>.";

/* The first match counts, and the last row matches everything. */
static const struct framework frameworks[] = {
    {
        .name = "xUnit",
        .package = "\"xunit.v3.core.mtp-off/",
        .switch_on = "An xUnit project needs the package xunit.v3 in place of xunit.v3.mtp-off.",
    },
    {
        .name = "xUnit",
        .package = "\"xunit.v3.core",
        .switch_on = "An xUnit v3 project needs <OutputType>Exe</OutputType> and xUnit's own entry point.",
        .lists_natively = true,
        .select = xunit_select,
        .names_exclude_uids = true,
        .explicit_option = "--explicit",
        .abandons_rows = true,
        .blind_spots = { { "TestPipelineStartupAttribute", false,
                           "From version 4, xUnit does not report an exception from "
                           "ITestPipelineStartup.StopAsync, so one would not fail this run." } },
        .serial_arguments = { "--parallel", "none" },
    },
    {
        .name = "TUnit",
        .package = "\"TUnit.Engine/",
        .switch_on = "A TUnit project needs <OutputType>Exe</OutputType>.",
        /* Each host would write its own part of the run as if it were the whole. */
        .environment = { "TUNIT_DISABLE_HTML_REPORTER=true", "TUNIT_DISABLE_JSON_REPORT=true",
                         "TUNIT_DISABLE_GITHUB_REPORTER=true" },
        .explicit_attribute = "ExplicitAttribute",
        .dependency_attribute = "DependsOnAttribute",
        .serial_arguments = { "--maximum-parallel-tests", "1" },
        .blocked_skip = "Skipped due to failed dependencies",
        .blind_spots = { { "RetryAttribute", false, RETRY_IS_HIDDEN("TUnit") },
                         { "NotDiscoverableAttribute", true,
                           "TUnit does not list [NotDiscoverable] tests, so the suite is kept in one host. "
                           "They run only when no test is left out, and only their failures are "
                           "reported." } },
    },
    {
        .name = "NUnit",
        .package = "\"NUnit3TestAdapter/",
        .switch_on = "An NUnit project needs <EnableNUnitRunner>true</EnableNUnitRunner>, "
                     "<OutputType>Exe</OutputType> and NUnit3TestAdapter 5 or later.",
        .uid_is_full_name = true,
        .names_classes_since = "NUnit3TestAdapter 5.2",
        .explicit_trait = "Explicit",
        .blind_spots = { { "RetryAttribute", false, RETRY_IS_HIDDEN("NUnit") } },
        .select = nunit_select,
        .most_uids = 2000,
        .logged_failure = "TearDown failed for test fixture",
    },
    {
        .name = "MSTest",
        .package = "\"MSTest.TestAdapter/3.",
        .switch_on = MSTEST_SWITCH,
        .names_classes_since = "MSTest 3.9",
        .select = mstest_select,
        .names_exclude_uids = true,
    },
    {
        .name = "MSTest",
        .package = "\"MSTest.TestAdapter/",
        .switch_on = MSTEST_SWITCH,
        .runs_after_discovery = true,
    },
    {
        .name = "xUnit",
        .package = "\"xunit.core/",
        .switch_on = "xUnit v2 cannot be one: the project needs the package xunit.v3 in place of xunit.",
    },
    {
        .name = "The framework",
        .package = "",
        .switch_on = "A test project needs <OutputType>Exe</OutputType> and EnableMSTestRunner (MSTest) or "
                     "EnableNUnitRunner (NUnit) set to true; xUnit v3 and TUnit need no property.",
        /* One that cannot take a second request gives no results, and silence is never a pass. */
        .runs_after_discovery = true,
        .explicit_trait = "Explicit",
    },
};

const struct framework *framework_of(const char *dependencies)
{
    const struct framework *framework = frameworks;
    while (!strcasestr(dependencies, framework->package))
        framework++;
    return framework;
}
