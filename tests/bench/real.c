/* Real suites beside their plain executables and `dotnet test`. Inside tests/with-docker.sh, PostgreSQL too.
 */
#include "tests/bench/harness_measure.h"

static const char *const frameworks[] = { "Xunit", "MSTest", "NUnit", "TUnit" };

static void compare(const char *name)
{
    const char *suite = real_suite(name);
    heading(name);
    double plain = wall_ms(5, 0, "%s", suite);
    double start_up = wall_ms(5, 0, "%s --list-tests", suite);
    double one_lane = wall_ms(5, 0, "bobcatctl run %s", suite);
    figure("the plain executable", plain, "ms", 0);
    figure("dotnet test, over plain",
           wall_ms(3, 0, "dotnet test --test-modules %s.dll --root-directory %s", name, path_folder(suite)) /
               plain,
           "x", 0);
    figure("1 lane, over plain", one_lane / plain, "x", 0);
    figure("1 lane, host start-ups added", (one_lane - plain) / start_up, "", 1);
    figure("3 lanes, over plain", wall_ms(5, 0, "bobcatctl run %s --lanes 3", suite) / plain, "x", 0);
}

TEST_EACH(quick_tests, LENGTH(frameworks))
{
    write_file("global.json", "{\"test\": {\"runner\": \"Microsoft.Testing.Platform\"}}");
    daemon_start("");
    compare(frameworks[_i]);
}
