/* What hosts are asked, and how their answers are booked, with no process. */
#include "daemon/host/batch.h"
#include "daemon/host/discovery.h"
#include "daemon/host/metadata.h"
#include "proto/file.h"
#include "proto/text.h"
#include "tests/test.h"

static const char XUNIT[] = "\"xunit.v3.core.mtp-v2/4\"", NUNIT[] = "\"NUnit3TestAdapter/6\"";

static struct suite suite;
static struct settings settings;
static struct program program = { .suite = &suite, .settings = &settings };
static struct batch *batch;
static struct buffer text;
static struct arena arena;
static struct error err;
static string_vec warnings;

/* `name` is CLASS.METHOD or CLASS.METHOD(ROW), and is also the uid. */
static struct node node_named(const char *name, const char *state)
{
    const char *display = strchr(name, '.') + 1;
    return (struct node){ .uid = name,
                          .display = display,
                          .state = state,
                          .type = arena_strndup(&arena, name, (size_t)(display - 1 - name)),
                          .method = display };
}

/* Names end with semicolons. One that starts with - is filtered out, and one with ! is explicit. */
static void given(const char *dependencies, const char *names)
{
    program.framework = framework_of(dependencies);
    for (const char *end; (end = strchr(names, ';')); names = end + 1) {
        const char *name = names + strspn(names, "-!");
        struct node node = node_named(arena_strndup(&arena, name, (size_t)(end - name)), "discovered");
        uint32_t id = discovery_add(&program, &suite, &node, &err);
        suite.tests.items[id].is_explicit = *names == '!';
        suite.tests.items[id].excluded = *names == '-' ? EXCLUDED_BY_FLAG_FILTER : EXCLUDED_NOT;
    }
    discovery_finish(&program, &warnings);
    program_prepare(&program);
}

/* `ids` has a digit for each test. Returns the uids of the request, or else the file that the host
 * is given. */
static const char *ask(const char *ids, enum purpose purpose)
{
    uint32_t tests[10];
    for (size_t i = 0; ids[i]; i++)
        tests[i] = (uint32_t)(ids[i] - '0');
    batch_drop(&batch);
    buffer_clear(&text);
    ck_assert_int_eq(batch_open(&program, (struct id_list){ tests, strlen(ids) }, purpose, &batch, &err), 0);
    VEC_EACH (uid, &batch->uids)
        buffer_printf(&text, "uid %s;", *uid);
    if (batch->file >= 0)
        ck_assert_int_eq(file_read(strchr(*VEC_LAST(&batch->arguments), '/'), 4096, &text, &err), 0);
    return buffer_text(&text);
}

static void on_started(void *user, uint32_t test)
{
    (void)user, (void)test;
}

static void on_result(void *user, const struct host_result *result)
{
    buffer_printf(user, "%s %s;", result->test == NO_ID ? "stray" : suite.tests.items[result->test].name,
                  result->outcome ? outcome_names[result->outcome] : "closed");
}

static const char *report(const char *name, const char *state)
{
    static const struct host_callbacks callbacks = { .test_started = on_started,
                                                     .test_finished = on_result,
                                                     .stray_error = on_result };
    struct node node = node_named(name, state);
    buffer_clear(&text);
    batch_report(batch, &node, &callbacks, &text);
    return buffer_text(&text);
}

TEST(xunit_is_asked_by_name_wherever_that_is_exact)
{
    given(XUNIT, "A.a;A.t(1);A.t(2);!A.t(3);B.b;B.B;C.x*;");
    ck_assert_str_eq(ask("012456", PURPOSE_FIRST), "");
    ck_assert_str_eq(ask("012", PURPOSE_FIRST), "--filter-method\n\"A.*\"\n");
    ck_assert_str_eq(ask("12", PURPOSE_FIRST), "--filter-method\n\"A.t\"\n");
    ck_assert_str_eq(ask("01", PURPOSE_RETRY), "uid A.a;uid A.t(1);");
    ck_assert_str_eq(ask("4", PURPOSE_RETRY), "uid B.b;");
    ck_assert_str_eq(ask("6", PURPOSE_FIRST), "uid C.x*;");
}

TEST(xunit_is_asked_for_most_of_a_class_by_naming_the_rest)
{
    given(XUNIT, "A.a;A.b;-A.c;");
    ck_assert_str_eq(ask("01", PURPOSE_FIRST), "--filter-method\n\"A.*\"\n--filter-not-method\n\"A.c\"\n");
}

TEST(mstest_3_is_asked_by_name_too)
{
    given("\"MSTest.TestAdapter/3.11.1\"", "A.a;A.t(1);A.t(2);B.b;");
    ck_assert_str_eq(ask("012", PURPOSE_FIRST),
                     "--filter\n\"FullyQualifiedName=A.a|FullyQualifiedName=A.t\"\n");
    ck_assert_str_eq(ask("1", PURPOSE_RETRY), "uid A.t(1);");
}

TEST(a_version_that_names_no_classes_is_one_group_and_says_so)
{
    program.framework = framework_of(NUNIT);
    discovery_add(&program, &suite, &(struct node){ .uid = "1-a", .display = "Version 1.2" }, &err);
    discovery_add(&program, &suite, &(struct node){ .uid = "2-b", .display = "Other" }, &err);
    discovery_finish(&program, &warnings);
    ck_assert_str_eq(suite.tests.items[0].class_name, "");
    ck_assert_uint_eq(suite.batch_limit, 2000);
    assert_has(warnings.items[0], "NUnit3TestAdapter 5.2");
    ck_assert_str_eq(ask("1", PURPOSE_RETRY), "uid 2-b;");
}

TEST_EACH(tunit_tests_that_cannot_be_told_apart_keep_the_suite_in_one_host, 2)
{
    char stem[] = "/tmp/bobcat-assembly-XXXXXX.dll";
    const char *attribute = _i ? "NotDiscoverableAttribute" : "ExplicitAttribute";
    AUTO_CLOSE int fd = mkstemps(stem, strlen(".dll"));
    ck_assert_int_eq(file_write_all(fd, attribute, strlen(attribute) + 1), 0);
    program.stem = arena_strndup(&arena, stem, strlen(stem) - strlen(".dll"));
    given("\"TUnit.Engine/1\"", "A.a;B.b;C.c;");
    remove(stem);
    ck_assert_uint_eq(suite.dependencies.count, 2);
    assert_has(warnings.items[0], "kept in one host");
}

TEST(a_method_that_a_filter_cuts_is_never_named)
{
    given(XUNIT, "A.t(1);-A.t(2);A.u(1);");
    ck_assert_int_ne(suite.tests.items[0].apart, suite.tests.items[2].apart);
    ck_assert_str_eq(ask("0", PURPOSE_SILENT), "uid A.t(1);");
    ck_assert(batch->futile);
}

TEST(a_silent_row_is_reached_through_its_method)
{
    given(XUNIT, "A.t(new 1);A.t(old);");
    assert_has(ask("0", PURPOSE_SILENT), "A.*");
    ck_assert(!batch->futile);
    ck_assert_str_eq(report("A.t(old)", "failed"), "");
    ck_assert_str_eq(report("A.t(new 2)", "passed"), "A.t(new 1) passed;");
}

TEST(a_changed_row_is_booked_on_its_likeness_and_retried_by_name)
{
    given(XUNIT, "A.t(clock 1);A.t(fixed);A.t(guid 5);");
    ask("012", PURPOSE_FIRST);
    ck_assert_str_eq(report("A.t(guid 2)", "failed"), "A.t(guid 5) failed;");
    ck_assert_str_eq(report("A.t(clock 9)", "passed"), "A.t(clock 1) passed;");
    ck_assert_str_eq(report("A.t(fixed)", "passed"), "A.t(fixed) passed;");
    ck_assert_str_eq(report("A.t(guid 2)", "error"), "A.t(guid 5) error;");
    ck_assert_str_eq(report("A.t(surplus)", "failed"), "A.t(guid 5) failed;");
    assert_has(ask("2", PURPOSE_RETRY), "A.*");
    ck_assert_str_eq(report("A.t(clock 10)", "passed"), "A.t(guid 5) passed;");
    ck_assert_str_eq(report("A.t(guid 3)", "failed"), "A.t(guid 5) failed;");
}

TEST(a_failure_booked_on_the_wrong_row_cannot_pass_on_retry)
{
    given(XUNIT, "A.t(1);A.t(9);");
    ask("01", PURPOSE_FIRST);
    ck_assert_str_eq(report("A.t(0)", "passed"), "A.t(1) passed;");
    ck_assert_str_eq(report("A.t(1)", "failed"), "A.t(9) failed;");
    ask("1", PURPOSE_RETRY);
    ck_assert_str_eq(report("A.t(1)", "failed"), "A.t(9) failed;");
}

TEST(a_row_that_never_ends_is_closed_when_its_class_moves_on)
{
    given(XUNIT, "A.t;A.u;B.b;");
    ask("012", PURPOSE_FIRST);
    report("A.t", "passed");
    report("A.t", "in-progress");
    ck_assert_str_eq(report("B.b", "in-progress"), "");
    ck_assert_str_eq(report("A.u", "in-progress"), "A.t closed;");
    ck_assert_str_eq(report("A.u", "passed"), "A.u passed;");
}

TEST(only_failures_of_other_tests_are_passed_on)
{
    given("", "A.a;B.b;");
    ask("0", PURPOSE_FIRST);
    ck_assert_str_eq(report("B.b", "passed"), "");
    ck_assert_str_eq(report("B.b", "failed"), "stray failed;");
    ck_assert_str_eq(report("C.c(1)", "error"), "stray error;");
}

TEST(nunit_gets_its_batch_inside_the_users_settings)
{
    given(NUNIT, "A.t(1);!A.t(2);A.u(1);-A.u(2);A.a <b;");
    buffer_printf(&program.run_settings,
                  "<RunSettings><!-- <NUnit> --><TestCaseFilter>x</TestCaseFilter><Mine/>"
                  "<NUnit><Where>cat==Db</Where></NUnit></RunSettings>");
    ck_assert_str_eq(
        ask("024", PURPOSE_FIRST),
        "<RunSettings><Mine/><NUnit><AssemblySelectLimit>2147483647</AssemblySelectLimit><Where>"
        "(test=~'^A\\\\u002ea\\\\u0020\\\\u003cb$' or test=='A.t' or test=='A.u(1)') and (cat==Db)"
        "</Where></NUnit></RunSettings>");
    ck_assert_int_ne(suite.tests.items[0].apart, suite.tests.items[1].apart);
    assert_has(ask("1", PURPOSE_FIRST), "(test=='A.t(2)')");
}

static const struct {
    struct node node;
    const char *class_name, *method;
} identities[] = {
    { { .display = "x", .type = "C", .type_namespace = "N", .method = "M(System.Int32)" }, "N.C", "M" },
    { { .display = "x", .full_name = "N.C(1.5).M(\"a.\\\").b\")" }, "N.C(1.5)", "M" },
    { { .display = "x", .type = "N.C", .type_namespace = "N", .method = "M" }, "N.C", "M" },
    { { .display = "N.C.M(1.5)" }, "N.C", "M" },
    { { .display = "lonely" }, "", "lonely" },
};

TEST_EACH(the_class_comes_from_the_best_source, LENGTH(identities))
{
    struct identity identity = node_identity(framework_of(""), &identities[_i].node, &arena);
    ck_assert_str_eq(identity.class_name, identities[_i].class_name);
    ck_assert_str_eq(identity.method, identities[_i].method);
}

static struct arguments arguments;

static int read_arguments(const char *first, const char *second)
{
    const char *words[] = { first, second };
    return arguments_read(&arguments, (struct string_list){ words, LENGTH(words) }, &arena, &err);
}

TEST(each_host_writes_to_a_place_of_its_own)
{
    ck_assert_int_eq(read_arguments("--Results-Directory=/r", "--coverage-output:/c/all.xml"), 0);
    ck_assert_str_eq(arguments_set_outputs(&arguments.words, "/run/host-3", &arena), "/r/host-3");
    ck_assert_str_eq(arguments_value(&arguments.words, "--coverage-output"), "/c/host-3/all.xml");
}

TEST(a_response_file_is_read_for_its_options)
{
    SCOPED(buffer_drop) struct buffer file = { 0 };
    buffer_printf(&file, "\xef\xbb\xbf# --list-tests\r\n--filter-class \"A B\"\r\n--settings x#.runsettings");
    given("", "A.a;");
    ask("0", PURPOSE_FIRST);
    ck_assert_int_eq(read_arguments("--a", arena_printf(&arena, "@%s", batch_make_file(batch, &file, &err))),
                     0);
    ck_assert(arguments.select);
    ck_assert_str_eq(arguments_value(&arguments.words, "--filter-class"), "A B");
    const char *path = arguments_value(&arguments.words, "--settings");
    ck_assert(path[0] == '/' && text_ends(path, "/x#.runsettings"));
}

TEST(an_option_that_a_host_would_ignore_is_refused)
{
    const char *words[] = { "--treenode-filter", "/*/*/A/*" };
    ck_assert_int_eq(program_check_arguments((struct string_list){ words, LENGTH(words) }, &err), -1);
    assert_has(err.text, "--treenode-filter does not work under Bobcat: use the filter setting");
}

TEST(a_class_is_known_to_metadata_by_its_bare_name)
{
    static const char *const names[] = { "Inner", "N.Outer+Inner`1[[N.T, A]], A", "N.Inner(1.5)",
                                         "N.Inner<N.T>" };
    for (size_t i = 0; i < LENGTH(names); i++)
        ck_assert_str_eq(metadata_bare_name(&arena, names[i], strlen(names[i])), "Inner");
}
