/* A host's life, against the scripted host and against programs that are no hosts at all. */
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/host/host.h"
#include "proto/file.h"
#include "proto/text.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

static struct event_base *base;
static struct suite suite;
static struct settings settings;
static struct program *program;
static struct host *host;
static struct buffer story, problem;
static struct error err;

static void tell(const char *words)
{
    buffer_printf(&story, "%s; ", words);
}

static void on_started(void *user, pid_t pid)
{
    (void)user;
    ck_assert_int_gt(pid, 0);
}

#define TELLER(event)                                                                                        \
    static void on_##event(void *user)                                                                       \
    {                                                                                                        \
        (void)user;                                                                                          \
        tell(#event);                                                                                        \
    }
TELLER(discovered)
TELLER(running)
TELLER(answered)
TELLER(lingering)

static void on_test_started(void *user, uint32_t test)
{
    (void)user;
    buffer_printf(&story, "%s begins; ", suite.tests.items[test].name);
}

static void on_result(void *user, const struct host_result *result)
{
    (void)user;
    buffer_printf(
        &story, "%s %s%s%s; ", result->test == NO_ID ? "stray" : suite.tests.items[result->test].name,
        outcome_names[result->outcome], result->error ? ": " : "", result->error ? result->error : "");
}

static void on_warning(void *user, const char *message)
{
    (void)user;
    tell(message);
}

static void on_ended(void *user, const struct host_end *end)
{
    static const char *const endings[] = {
        "finished", "killed", "died", "never ready", "refused", "timed out"
    };
    (void)user;
    buffer_printf(&story, "%s.", endings[end->ending]);
    buffer_printf(&problem, "%s", end->problem ? end->problem : "");
    host_drop(&host);
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "we");
    ck_assert(file && fputs(text, file) >= 0 && fclose(file) == 0 && chmod(path, 0700) == 0);
}

static void new_host(void)
{
    static const struct host_callbacks callbacks = { on_started,   on_discovered, on_running, on_test_started,
                                                     on_result,    on_result,     on_warning, on_answered,
                                                     on_lingering, on_ended };
    buffer_clear(&story);
    host = host_new(base, &(struct host_spec){ program, environ, "log", "results", &callbacks, NULL });
}

static void await(const char *words)
{
    while (host && !strstr(buffer_text(&story), words))
        event_base_loop(base, EVLOOP_ONCE);
    assert_has(buffer_text(&story), words);
}

static void await_end(void)
{
    while (host)
        event_base_loop(base, EVLOOP_ONCE);
}

/* A text that starts with #! is the program itself, and any other is the scripted host's script. */
static void discover(const char *text)
{
    static char *path;
    path = path_join(NULL, "suite");
    bool scripted = !text_starts(text, "#!");
    write_text(scripted ? "suite.script" : "suite", text);
    ck_assert(!scripted || symlink(BUILD_DIR "/simhost", "suite") == 0);
    ck_assert_int_eq(program_open(&(struct program_spec){ path, { 0 }, &settings, &suite }, &program, &err),
                     0);
    new_host();
    host_discover(host);
}

static void run(uint32_t test, enum purpose purpose)
{
    program_prepare(program);
    buffer_clear(&story);
    host_run(host, (struct id_list){ &test, 1 }, purpose);
}

static void run_first_test(const char *script)
{
    discover(script);
    await("discovered");
    run(0, PURPOSE_FIRST);
}

static void set_up(void)
{
    base = event_base_new();
}

static void tear_down(void)
{
    host_drop(&host);
    program_drop(&program);
}

__attribute__((constructor)) static void add_fixture(void)
{
    test_fixture(set_up, tear_down);
}

static const struct {
    const char *script, *story, *problem;
} runs[] = {
    { "test a\ntest b: fail", "running; Tests.a begins; Tests.a passed; answered; finished.", "" },
    { "option controller\ntest a", "Tests.a passed; answered; finished.", "" },
    { "test a: row failed two; pass", "Tests.a failed: two; ", "" },
    { "test a: state sleepy zzz", "Tests.a error: the host reported the unknown state 'sleepy'", "" },
    { "test a: stray passed; stray error boom", "begins; stray error: boom; ", "" },
    { "test a: silent", "running; answered; finished.", "" },
    { "test a\non exit: crash", "answered; died.", "SIGABRT after its last test" },
    { "test a: log Error dying; eprint last words; exit 0", "died.",
      "suite ended with exit status 0 while it ran tests.\nIt printed:\nlast words\ndying" },
    { "test a\non done: fail session broke", "Tests.a passed; died.",
      "answered with an error while it ran tests" },
    { "test a: send garbage; hang", "died.", "expected a Content-Length header, not 'garbage'" },
    { "test a: frame {\"id\":77,\"result\":{}}; hang", "died.", "the answer to an open request" },
    { "option deaf\ntest a: disconnect; hang", "died.", "It closed its connection, and did not exit." },
};

TEST_EACH(a_batch_ends_as_the_host_behaves, LENGTH(runs))
{
    run_first_test(runs[_i].script);
    await_end();
    assert_has(story.bytes, runs[_i].story);
    assert_has(buffer_text(&problem), runs[_i].problem);
}

static const struct {
    const char *program, *story, *problem;
    int64_t start_timeout_ms;
} bad_starts[] = {
    { "#!/bin/sh\necho hello", "never ready.", "exit status 0 before it connected.\nIs it a Microsoft", 0 },
    { "#!/bin/sh\necho hello", "never ready.", "EnableNUnitRunner", 0 },
    { "#!/bin/sh\necho hello >&2; exit 3", "never ready.", "It printed:\nhello", 0 },
    { "#!/bin/sh\nexit 150", "never ready.", "connected.\nThe .NET runtime that it needs is missing", 0 },
    { "#!/no/such/shell\n", "never ready.", "suite could not be started: ", 0 },
    { "on start: hang", "timed out.", "did not connect within the start-timeout of 100 ms", 100 },
    { "on discover: hang", "timed out.", "within the start-timeout", 300 },
    { "on initialize: fail no", "never ready.", "it refused to initialize", 0 },
    { "on discover: fail bad data", "died.", "an error during discovery.\nIt printed:\nbad data", 0 },
    { "on discover: crash", "died.", "SIGABRT during discovery.\nIt printed nothing.", 0 },
    { "classes 501 1000", "died.", "more than 500000 tests", 0 },
};

TEST_EACH(a_bad_start_is_explained, LENGTH(bad_starts))
{
    settings.start_timeout_ms = bad_starts[_i].start_timeout_ms;
    discover(bad_starts[_i].program);
    await_end();
    ck_assert_str_eq(story.bytes, bad_starts[_i].story);
    assert_has(problem.bytes, bad_starts[_i].problem);
}

static const struct {
    const char *package, *advice;
} not_hosts[] = {
    { "NUnit3TestAdapter/6.3.1", "An NUnit project needs <EnableNUnitRunner>true" },
    { "MSTest.TestAdapter/4.5.3", "An MSTest project needs <EnableMSTestRunner>true" },
    { "xunit.core/2.9.3", "xUnit v2 cannot be one" },
    { "xunit.v3.core.mtp-off/4.0.3", "in place of xunit.v3.mtp-off" },
};

TEST_EACH(the_advice_is_for_the_framework_of_the_build, LENGTH(not_hosts))
{
    AUTO_FREE char *dependencies = xasprintf("{\"libraries\": {\"%s\": {}}}", not_hosts[_i].package);
    write_text("suite.deps.json", dependencies);
    discover("#!/bin/sh\n");
    await("never ready.");
    assert_has(problem.bytes, not_hosts[_i].advice);
}

TEST(discovery_fills_the_table)
{
    discover("option short-names\nclass Shop.Cart\ntest adds: trait Slow; trait Owner=Ann\ntest rows: twice");
    await("discovered");
    ck_assert_uint_eq(suite.tests.count, 2);
    const struct test *adds = &suite.tests.items[0];
    ck_assert_str_eq(adds->name, "Shop.Cart.adds");
    ck_assert_str_eq(adds->method, "adds");
    ck_assert_str_eq(test_trait(adds, "Category"), "Slow");
    ck_assert_str_eq(test_trait(adds, "Owner"), "Ann");
    ck_assert(!adds->may_have_rows && suite.tests.items[1].may_have_rows);
    host_release(host);
    await("finished.");
}

TEST(a_host_can_stand_by_for_its_batch)
{
    discover("test a\ntest b");
    await("discovered");
    host_drop(&host);
    new_host();
    host_stand_by(host);
    event_base_loop(base, EVLOOP_ONCE);
    run(1, PURPOSE_FIRST);
    await("running; Tests.b begins; Tests.b passed; answered; finished.");
}

TEST(a_kill_is_no_crash)
{
    run_first_test("test a: hang");
    await("begins");
    host_kill(host);
    await("begins; killed.");
}

TEST(a_host_that_ignores_exit_keeps_its_verdicts)
{
    run_first_test("test a\non exit: hang");
    await("lingering");
    host_kill(host);
    await("Tests.a passed; answered; lingering; finished.");
}

TEST(a_silent_test_is_not_asked_for_in_the_same_way_again)
{
    discover("test a\ntest b");
    await("discovered");
    host_drop(&host);
    new_host();
    run(0, PURPOSE_SILENT);
    await_end();
    ck_assert_str_eq(story.bytes, "finished.");
}

TEST(a_rebuild_is_noticed)
{
    discover("#!/bin/sh\n");
    ck_assert(!program_rebuilt(program));
    write_text("suite", "#!/bin/sh\nexit 1\n");
    ck_assert(program_rebuilt(program));
}
