/* Targets as `dotnet test` takes them. Builds are slow, so each test proves several things with few. */
#include "tests/e2e/harness.h"

#define NET10 "<TargetFramework>net10.0</TargetFramework>"
#define EXE "<OutputType>Exe</OutputType>"
#define PACKAGE(name, version) "<PackageReference Include='" name "' Version='" version "'/>"
#define XUNIT PACKAGE("xunit.v3", "4.0.3")

static void project(const char *folder, const char *name, const char *properties, const char *items,
                    const char *code)
{
    write_file(printed("%s/%s.csproj", folder, name),
               printed("<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup>%s<RunAnalyzers>false</RunAnalyzers>"
                       "<NuGetAudit>false</NuGetAudit></PropertyGroup><ItemGroup>%s</ItemGroup></Project>",
                       properties, items));
    write_file(printed("%s/Code.cs", folder), code);
}

static const char *fact(const char *body)
{
    return printed("public class T { [Xunit.Fact] public void Runs() {\n%s\n} }\n", body);
}

static const struct json *report_of(const char *run)
{
    return parse_json(read_file(find_file(printed("out/%s*/report.json", run))));
}

static void assert_refused(const char *run, const char *reason)
{
    ck_assert_int_eq(int_at(report_of(run), "exitCode"), 2);
    assert_has(text_at(report_of(run), "abortReason"), reason);
}

TEST(every_test_project_of_a_solution_runs_or_says_why_not)
{
    project("Typo", "Typo", NET10 EXE, XUNIT, fact("missing();"));
    project("Lib", "Lib", NET10, "", "public static class Lib { public const int Answer = 42; }");
    project("a b,c;d", "Good Tests", NET10 EXE, XUNIT "<ProjectReference Include='../Lib/Lib.csproj'/>",
            fact("Xunit.Assert.Equal(42, Lib.Answer);"));
    project("Two", "Two", NET10, PACKAGE("xunit", "2.9.3"), "");
    project("Ms", "Ms", NET10, PACKAGE("MSTest", "4.5.3"), "");
    project("Nu", "Nu", NET10, PACKAGE("NUnit", "5.0.0") PACKAGE("NUnit3TestAdapter", "6.3.1"), "");
    write_file("All.slnx", "<Solution><Project Path='Typo/Typo.csproj'/><Project Path='Lib/Lib.csproj'/>"
                           "<Project Path='a b,c;d/Good Tests.csproj'/><Project Path='Two/Two.csproj'/>"
                           "<Project Path='Ms/Ms.csproj'/><Project Path='Nu/Nu.csproj'/></Solution>");
    const struct job *run = assert_exit(ctl("run --out out --json"), 2);
    ck_assert_int_eq(count_events(run->out, "run_finished", ""), 5);
    ck_assert_int_eq(int_at(report_of("Good"), "counts.passed"), 1);
    assert_refused("Typo", "Code.cs(2,1): error CS0103");
    assert_refused("Two", "xunit.v3");
    assert_refused("Ms", "EnableMSTestRunner");
    assert_refused("Nu", "EnableNUnitRunner");
    assert_no_process_left();

    write_file("Some.slnf",
               "{\"solution\": {\"path\": \"All.slnx\", \"projects\": [\"Lib\\\\Lib.csproj\"]}}");
    assert_has(all_output(assert_exit(ctl("run Some.slnf --no-build"), 2)), "holds no test project");
}

TEST(the_test_projects_of_a_solution_are_built_by_one_process)
{
    project("a&b's", "First", NET10 EXE, XUNIT, fact(""));
    project("Second", "Second", NET10 EXE, XUNIT,
            fact("#if DEBUG\nXunit.Assert.Fail(\"a debug build\");\n#endif"));
    write_file("All.slnx", "<Solution><Project Path=\"a&amp;b's/First.csproj\"/><Project "
                           "Path='Second/Second.csproj'/></Solution>");
    assert_exit(ctl("run --configuration Release --out out"), 0);
    const char *log = read_file(find_file("out/*/logs/build.log"));
    assert_has(log, "Release/net10.0/First.dll");
    assert_has(log, "Release/net10.0/Second.dll");
}

TEST(a_project_that_cannot_be_restored_does_not_stop_the_rest)
{
    project("Good", "Good", NET10 EXE, XUNIT, fact(""));
    project("Torn", "Torn", NET10, "", "");
    assert_exit(shell("dotnet new sln --format sln -n All && dotnet sln add Torn Good"), 0);
    write_file("Torn/Torn.csproj", "<Project");
    assert_exit(ctl("run All.sln --out out"), 2);
    assert_refused("Torn", "error MSB4025");
    ck_assert_int_eq(int_at(report_of("Good"), "counts.passed"), 1);

    /* The executable has the history of its project. */
    assert_lacks(assert_exit(ctl("list Good/bin/Debug/net10.0/Good"), 0)->out, "not known");
}

TEST(configuration_framework_and_no_build_choose_what_runs)
{
    project("Multi", "Multi", "<TargetFrameworks>net10.0;net10.0-windows</TargetFrameworks>" EXE, XUNIT,
            fact("#if DEBUG\nXunit.Assert.Fail(\"a debug build\");\n#endif"));
    assert_has(all_output(assert_exit(ctl("run Multi --no-build --framework net10.0"), 2)),
               "has not been built");

    const struct job *both = assert_exit(ctl("run Multi --configuration Release --json"), 2);
    ck_assert_int_eq(count_events(both->out, "run_finished", "\"passed\":1"), 1);
    ck_assert_int_eq(count_events(both->out, "run_finished", "net10.0-windows, which cannot run on Linux"),
                     1);

    write_file("Multi/Code.cs", "not C#");
    assert_exit(ctl("run Multi/Multi.csproj --configuration Release --framework net10.0 --no-build"), 0);
    assert_has(all_output(assert_exit(ctl("run Multi --no-build --framework net10.0"), 2)),
               "has not been built");
    assert_has(all_output(assert_exit(ctl("run Multi --no-build --framework net6.0"), 2)),
               "does not target net6.0");
}

TEST(each_target_framework_is_a_run_with_its_own_verdict)
{
    project("Multi", "Multi",
            "<TargetFrameworks>net9.0;net10.0</TargetFrameworks><RollForward>Major</RollForward>" EXE, XUNIT,
            fact("#if NET9_0\nXunit.Assert.Fail(\"the older one\");\n#endif"));
    assert_exit(ctl("run Multi --out out"), 1);
    ck_assert_int_eq(int_at(report_of("Multi.net9.0"), "counts.failed"), 1);
    ck_assert_int_eq(int_at(report_of("Multi.net10.0"), "counts.passed"), 1);

    /* The pass on one framework does not settle the failure on the other. */
    const struct job *again = assert_exit(ctl("run Multi --no-build --failed --json"), 1);
    ck_assert_int_eq(count_events(again->out, "test_finished", ""), 1);
}

TEST(a_project_needs_no_app_host)
{
    project(".", "Plain",
            NET10 EXE "<UseAppHost>false</UseAppHost><EnableMSTestRunner>true</EnableMSTestRunner>",
            PACKAGE("MSTest", "4.5.3"), "[TestClass] public class T { [TestMethod] public void Runs() {} }");
    write_file("Usings.cs", "global using Microsoft.VisualStudio.TestTools.UnitTesting;");
    assert_exit(ctl("run --out out"), 0);
    assert_count("passed", 1);

    /* As on another machine, or for another user, than the one that built it. */
    struct job *moved = shell("NuGetPackageRoot=$PWD/gone/ bobcatctl run --no-build");
    assert_has(all_output(assert_exit(moved, 2)), "/gone/, which cannot be read");
}

TEST(a_named_suite_inside_a_solution_is_built_and_run_in_its_own_configuration)
{
    project("Own", "Own", NET10 EXE, XUNIT, fact("#if DEBUG\nXunit.Assert.Fail(\"a debug build\");\n#endif"));
    write_file("All.slnx", "<Solution><Project Path='Own/Own.csproj'/></Solution>");
    write_config("{'suites': {'own': {'target': 'Own', 'configuration': 'Release'}}}");
    assert_exit(ctl("run All.slnx --out out"), 0);
    ck_assert_int_eq(int_at(report_of("own"), "counts.passed"), 1);
}

/* Only a library is instrumented, and by default in its file. */
TEST(coverage_of_a_library_is_collected_on_any_number_of_lanes)
{
    project("Lib", "Lib", NET10, "", "public static class Lib { public static int Answer() => 42; }");
    project("Ms", "Ms", NET10 EXE "<EnableMSTestRunner>true</EnableMSTestRunner>",
            PACKAGE("MSTest", "4.5.3") "<ProjectReference Include='../Lib/Lib.csproj'/>",
            "using Microsoft.VisualStudio.TestTools.UnitTesting;"
            "[TestClass] public class A { [TestMethod] public void Runs() => Lib.Answer(); }"
            "[TestClass] public class B : A { }");
    for (int lanes = 2; lanes > 0; lanes--) {
        assert_exit(ctl("run Ms --lanes %d --isolate Runs %s -- --results-directory kept%d --coverage "
                        "--coverage-output-format cobertura",
                        lanes, lanes == 1 ? "--no-build" : "", lanes),
                    0);
        ck_assert_str_eq(shell("grep -l 'lines-covered=\"1\"' kept%d/*/*.xml | wc -l", lanes)->out, "2\n");
        assert_exit(shell("cmp Lib/bin/Debug/net10.0/Lib.dll Ms/bin/Debug/net10.0/Lib.dll"), 0);
    }
}

TEST(a_pipeline_start_up_whose_failure_xunit_would_hide_gets_a_warning)
{
    project(".", "Piped", NET10 EXE, XUNIT, fact(""));
    write_file("Startup.cs",
               "using System.Threading.Tasks; [assembly: Xunit.v3.TestPipelineStartup(typeof(S))]\n"
               "public class S : Xunit.v3.ITestPipelineStartup {\n"
               "public ValueTask StartAsync(Xunit.Sdk.IMessageSink sink) => default;\n"
               "public ValueTask StopAsync() => throw new System.Exception(); }\n");
    assert_has(all_output(ctl("run --quiet")), "ITestPipelineStartup.StopAsync");
}
