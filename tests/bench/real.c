/* Real suites beside their plain executables and `dotnet test`. Needs tests/with-docker.sh for PostgreSQL. */
#include "tests/bench/harness_measure.h"

static const char *const frameworks[] = { "Xunit", "MSTest", "NUnit", "TUnit" };

static void compare(const char *name, int times)
{
    const char *suite = real_suite(name);
    AUTO_FREE char *folder = path_folder(suite);
    write_file("global.json", "{\"test\": {\"runner\": \"Microsoft.Testing.Platform\"}}");
    daemon_start("");
    heading(name);
    double start_up = wall_ms(5, 0, "%s --list-tests", suite);
    double plain = wall_ms(times, 0, "%s", suite);
    double one_lane = wall_ms(times, 0, "bobcatctl run %s", suite);
    double dotnet = wall_ms(times, 0, "dotnet test --test-modules %s.dll --root-directory %s", name, folder);
    figure("the plain executable", plain, "ms", 0);
    figure("dotnet test on the built assembly, over plain", dotnet / plain, "x", 0);
    figure("1 lane, over plain", one_lane / plain, "x", 0);
    figure("1 lane, host start-ups added", (one_lane - plain) / start_up, "", 1);
    figure("3 lanes, over plain", wall_ms(times, 0, "bobcatctl run %s --lanes 3", suite) / plain, "x", 0);
}

TEST_EACH(quick_tests, LENGTH(frameworks))
{
    compare(frameworks[_i], 5);
}

TEST_EACH(tests_that_wait_on_postgresql, LENGTH(frameworks))
{
    assert_exit(shell("docker run -d --name db -p 127.0.0.1:5432:5432 -e POSTGRES_PASSWORD=test postgres:15"),
                0);
    AWAIT(shell("docker exec db pg_isready --host 127.0.0.1")->exit_code == 0);
    setenv("WAITING_DB", "Host=127.0.0.1;Username=postgres;Password=test", 1);
    compare(printed("Waiting%s", frameworks[_i]), 1);
    assert_exit(shell("docker rm -f db"), 0);
}

TEST(a_solution)
{
    heading("A solution of the four quick suites, already built");
    SCOPED(buffer_drop) struct buffer solution = { 0 };
    for (size_t i = 0; i < LENGTH(frameworks); i++)
        buffer_printf(&solution, "<Project Path=\"suites/%s/%s.csproj\" />", frameworks[i], frameworks[i]);
    write_file("all.slnx", printed("<Solution>%s</Solution>", solution.bytes));
    write_file("global.json", "{\"test\": {\"runner\": \"Microsoft.Testing.Platform\"}}");
    assert_exit(shell("cp -r " SOURCE_DIR "/tests/suites . && dotnet build all.slnx --disable-build-servers"),
                0);
    daemon_start("");
    double dotnet = wall_ms(3, 0, "dotnet test --solution all.slnx --no-build");
    figure("dotnet test --no-build", dotnet, "ms", 0);
    figure("run --no-build, over that", wall_ms(3, 0, "bobcatctl run all.slnx --no-build") / dotnet, "x", 0);
    figure("list --no-build, over that", wall_ms(3, 0, "bobcatctl list all.slnx --no-build") / dotnet, "x",
           0);
    dotnet = wall_ms(3, 0, "dotnet test --solution all.slnx");
    figure("dotnet test, with nothing to compile", dotnet, "ms", 0);
    figure("run, over that", wall_ms(3, 0, "bobcatctl run all.slnx") / dotnet, "x", 0);
}
