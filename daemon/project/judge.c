#include "daemon/project/judge.h"

#include <string.h>

#include "proto/file.h"
#include "proto/text.h"

#define AS_EXE " and <OutputType>Exe</OutputType>"

/* Packages that only a test project refers to, by the start of their names. The first match gives the fix. */
static const struct test_package {
    const char *name, *fix;
} test_packages[] = {
    { "xunit.v3.mtp-off", "refer to the package xunit.v3 in place of xunit.v3.mtp-off" },
    { "xunit.v3;", "remove the setting of IsTestingPlatformApplication" },
    { "xunit.v3.mtp-", "remove the setting of IsTestingPlatformApplication" },
    { "xunit;", "move from the package xunit to xunit.v3, and set <OutputType>Exe</OutputType>" },
    { "xunit.runner.visualstudio;", "refer to the package xunit.v3, and set <OutputType>Exe</OutputType>" },
    { "MSTest;", "set <EnableMSTestRunner>true</EnableMSTestRunner>" AS_EXE ", with MSTest 3.2 or later" },
    { "MSTest.TestAdapter;",
      "set <EnableMSTestRunner>true</EnableMSTestRunner>" AS_EXE ", with MSTest 3.2 or later" },
    { "NUnit3TestAdapter;",
      "set <EnableNUnitRunner>true</EnableNUnitRunner>" AS_EXE ", with NUnit3TestAdapter 5 or later" },
    { "YoloDev.Expecto.TestSdk;",
      "set <EnableExpectoTestingPlatformIntegration>true</EnableExpectoTestingPlatformIntegration>" },
    { "TUnit;", "remove the setting of IsTestingPlatformApplication" },
    { "TUnit.Engine;", "remove the setting of IsTestingPlatformApplication" },
    { "Microsoft.NET.Test.Sdk;", NULL },
};

static bool is(const struct evaluation *evaluation, enum property property, const char *value)
{
    return strcasecmp(evaluation->of[property], value) == 0;
}

static const struct test_package *test_package_of(const struct evaluation *evaluation)
{
    AUTO_FREE char *packages = xasprintf(";%s;", evaluation->of[PROPERTY_PACKAGES]);
    for (size_t i = 0; i < LENGTH(test_packages); i++) {
        AUTO_FREE char *name = xasprintf(";%s", test_packages[i].name);
        if (strcasestr(packages, name))
            return &test_packages[i];
    }
    return NULL;
}

static bool awaits_restore(const struct evaluation *evaluation)
{
    return *evaluation->of[PROPERTY_ASSETS] && !path_exists(evaluation->of[PROPERTY_ASSETS]);
}

/* MSBuild leaves out, without a word, the properties of a package that is no longer where it was restored. */
static bool lacks_packages(const struct evaluation *evaluation)
{
    return *evaluation->of[PROPERTY_PACKAGE_ROOT] && !path_exists(evaluation->of[PROPERTY_PACKAGE_ROOT]);
}

bool judge_has_tests(const struct evaluation *evaluation)
{
    if (is(evaluation, PROPERTY_IS_HOST, "true") || is(evaluation, PROPERTY_IS_TEST, "true"))
        return true;
    if (is(evaluation, PROPERTY_IS_TEST, "false"))
        return false;
    /* Packages set those properties, so before a restore there are only names to go by. */
    return test_package_of(evaluation) || ((awaits_restore(evaluation) || lacks_packages(evaluation)) &&
                                           strcasestr(evaluation->of[PROPERTY_ASSEMBLY], "test"));
}

const char *judge_problem(struct arena *arena, const struct evaluation *evaluation)
{
    const char *project = basename(evaluation->of[PROPERTY_PROJECT]);
    if (!is(evaluation, PROPERTY_RUNTIME, ".NETCoreApp") || *evaluation->of[PROPERTY_SYSTEM])
        return arena_printf(arena,
                            "%s targets %s, which cannot run on Linux: choose another with --framework",
                            project, evaluation->of[PROPERTY_FRAMEWORK]);
    if (awaits_restore(evaluation))
        return arena_printf(arena, "%s has not been built: build it, or leave out --no-build", project);
    if (is(evaluation, PROPERTY_IS_HOST, "true") && !is(evaluation, PROPERTY_OUTPUT_TYPE, "Library"))
        return NULL;
    if (lacks_packages(evaluation))
        return arena_printf(arena,
                            "%s was restored with the packages in %s, which cannot be read: "
                            "restore it, or name its executable as the target",
                            project, evaluation->of[PROPERTY_PACKAGE_ROOT]);
    const struct test_package *package = test_package_of(evaluation);
    const char *fix = is(evaluation, PROPERTY_IS_HOST, "true") ? "set <OutputType>Exe</OutputType>"
                      : package && package->fix                ? package->fix
                                                : "turn on its framework's runner for that platform";
    return arena_printf(arena,
                        "%s is not a Microsoft.Testing.Platform host, so its tests cannot run: %s. "
                        "If it holds no tests, set <IsTestProject>false</IsTestProject>",
                        project, fix);
}

/* The `dotnet` that built a library can run it. An app host finds the runtime only in the usual places. */
const char *judge_program(const struct evaluation *evaluation)
{
    bool self_contained = is(evaluation, PROPERTY_SELF_CONTAINED, "true");
    return evaluation->of[self_contained ? PROPERTY_COMMAND : PROPERTY_LIBRARY];
}
