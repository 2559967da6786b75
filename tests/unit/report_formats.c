#include <sys/stat.h>

#include "daemon/report/report.h"
#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/text.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"
#include "tests/unit/harness_story.h"

USE_SCRATCH

static struct arena arena;

static const char *written(enum format format)
{
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    report_write(story, format, out);
    fclose(out);
    ck_assert_uint_eq(text_valid_length(text, length), length);
    return arena_strdup(&arena, text);
}

static const struct json *parsed(const char *text, size_t length)
{
    const struct json *document;
    struct error err;
    ck_assert_msg(json_parse(&arena, text, length, JSON_FROM_PROGRAM, &document, &err) == 0, "%s", err.text);
    return document;
}

static const struct json *report_json(void)
{
    const char *text = written(FORMAT_JSON);
    return parsed(text, strlen(text));
}

static const struct json *page_data(void)
{
    const char *data = strchr(strstr(written(FORMAT_HTML), "<script id=\"data\""), '>') + 1;
    return parsed(data, strcspn(data, "<"));
}

static void begin(struct string_list names)
{
    story_begin((struct run_event){ 0 });
    story_tests(names);
    story_pass(0, PASS_MAIN);
    story_batch(0, 0, PURPOSE_FIRST);
}

TEST(what_was_not_measured_is_null)
{
    story_begin((struct run_event){ 0 });
    TELL(EVENT_RUN_STOPPING, .stop = STOP_ABORTED, .reason = "no build");
    const struct json *report = report_json();
    static const char *const keys[] = { "testMs", "floorMs", "efficiency", "ceiling" };
    for (size_t i = 0; i < LENGTH(keys); i++)
        ck_assert_int_eq(json_get(json_get(report, "timing"), keys[i])->kind, JSON_NULL);
    ck_assert_int_eq(json_get(json_get(report, "memory"), "peakBytes")->kind, JSON_NULL);
    ck_assert_str_eq(json_get_string(report, "abortReason"), "no build");
    ck_assert_int_eq(json_get_int(report, "exitCode", -1), 2);
}
END_TEST

TEST(a_live_run_has_no_exit_code_and_is_not_green)
{
    begin(NAMES("A.a"));
    story_start(0, 0);
    const struct json *report = report_json();
    ck_assert_int_eq(json_get(report, "exitCode")->kind, JSON_NULL);
    ck_assert(json_get_bool(report, "partial"));
    ck_assert_str_eq(json_get_string(json_first(json_get(report, "inFlight")), "test"), "A.a");
    assert_has(written(FORMAT_JUNIT), "errors=\"1\"");
    assert_has(written(FORMAT_TEXT), "RUNNING shop");
}
END_TEST

TEST(a_quarantined_failure_does_not_turn_a_reader_red)
{
    begin(NAMES("!A.known"));
    story_result(0, 0, OUTCOME_FAILED, "as ever");
    ck_assert_int_eq(story_finish(), EXIT_PASSED);
    assert_has(written(FORMAT_JUNIT), "tests=\"1\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    assert_has(written(FORMAT_JUNIT), "<skipped message=\"quarantined, and failed: as ever\"/>");
    assert_lacks(written(FORMAT_TRX), "\"Failed\"");
}
END_TEST

TEST(a_run_that_fails_on_a_flake_turns_a_reader_red)
{
    story_begin((struct run_event){ .fail_on_flaky = true });
    story_tests(NAMES("A.a"));
    story_settle(0, VERDICT_FLAKY, IDS(0));
    story_finish();
    assert_has(written(FORMAT_JUNIT), "<error message=\"fail-on-flaky is set");
    assert_has(written(FORMAT_JUNIT), "<flakyError");
    assert_has(written(FORMAT_TRX), "total=\"2\" executed=\"2\" passed=\"1\" failed=\"1\"");
}
END_TEST

TEST(two_tests_of_one_name_stay_two)
{
    begin(NAMES("A.same", "A.same"));
    assert_has(written(FORMAT_JUNIT), "name=\"A.same #1\"");
}
END_TEST

TEST(backticks_cannot_close_a_fence_nor_a_name_open_a_tag)
{
    begin(NAMES("A.<img src=x>*b*"));
    story_result(0, 0, OUTCOME_FAILED, "one\n````\n# heading");
    story_finish();
    const char *text = written(FORMAT_MARKDOWN);
    assert_has(text, "A.&#60;img src=x&#62;&#42;b&#42;</summary>\n\n`````text\n");
    assert_has(text, "  # heading\n     at Shop.Cart.Add()\n`````\n");
}
END_TEST

TEST(no_name_leads_out_of_the_folder)
{
    story_begin((struct run_event){ .suite = "../x", .framework = "net9.0", .shard = "2/3" });
    AUTO_FREE char *folder = report_folder(story, "/out");
    ck_assert_str_eq(folder, "/out/.._x.net9.0.2-of-3");
    story_begin((struct run_event){ .suite = ".." });
    AUTO_FREE char *dots = report_folder(story, "/out");
    ck_assert_str_eq(dots, "/out/tests");
}
END_TEST

TEST(one_report_that_cannot_be_written_does_not_stop_the_rest)
{
    const char *folder = scratch_folder();
    struct error err;
    begin(NAMES("A.a"));
    story_result(0, 0, OUTCOME_PASSED, NULL);
    ck_assert_int_eq(mkdir(arena_printf(&arena, "%s/report.json", folder), 0700), 0);
    ck_assert_int_eq(report_write_all(story, folder, &err), -1);
    assert_has(err.text, "report.json");
    ck_assert(path_exists(arena_printf(&arena, "%s/report.html", folder)));

    /* An aborted run leaves the durations for the next. */
    report_clear(folder);
    ck_assert(!path_exists(arena_printf(&arena, "%s/junit.xml", folder)));
    begin(NAMES("A.a"));
    report_write_all(story, folder, &err);
    SCOPED(buffer_drop) struct buffer durations = { 0 };
    ck_assert_int_eq(file_read(arena_printf(&arena, "%s/durations.json", folder), 1000, &durations, &err), 0);
    ck_assert_double_eq(json_get_real(parsed(durations.bytes, durations.length), "A.a", -1), 10);
}
END_TEST

TEST(the_step_summary_never_passes_its_limit_and_keeps_each_suites_counts)
{
    enum { TESTS = 40, ERROR_BYTES = 9000, SUITES = 40, MOST_BYTES = 1024 * 1024 };
    const char *names[TESTS];
    for (int test = 0; test < TESTS; test++)
        names[test] = arena_printf(&arena, "A.t%d", test);
    begin((struct string_list){ names, TESTS });
    for (int test = 0; test < TESTS; test++)
        story_result(0, test, OUTCOME_FAILED,
                     memset(arena_alloc(&arena, ERROR_BYTES + 1, 1), 'x', ERROR_BYTES));
    story_finish();

    const char *folder = scratch_folder();
    const char *path = arena_printf(&arena, "%s/step.md", folder);
    struct error err;
    for (int suite = 0; suite < SUITES; suite++)
        ck_assert_msg(report_append_step_summary(story, path, &err) == 0, "suite %d: %s", suite, err.text);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    ck_assert_int_eq(file_read(path, MOST_BYTES, &text, &err), 0);
    int headings = 0;
    for (const char *at = text.bytes; (at = strstr(at, "FAILED shop")); at++)
        headings++;
    ck_assert_int_eq(headings, SUITES);
    assert_has(text.bytes, "The rest did not fit");
}
END_TEST

static int64_t any_number(unsigned *seed)
{
    static const int64_t odd[] = { -1, -7, 70000, INT32_MAX, UINT32_MAX, 1LL << 50 };
    return rand_r(seed) % 8 > 0 ? rand_r(seed) % 4 : odd[(size_t)rand_r(seed) % LENGTH(odd)];
}

static void tell_anything(unsigned *seed)
{
    uint32_t ids[] = { (uint32_t)any_number(seed), (uint32_t)any_number(seed) };
    unsigned pick = (unsigned)rand_r(seed);
    const char *text = pick % 3 == 0 ? NULL : pick % 3 == 1 ? "" : "a\nb";
    enum event_type type = (enum event_type)(rand_r(seed) % N_EVENT_TYPES);
    story_wait(any_number(seed) % 1000);
    if (type == EVENT_UNKNOWN)
        return;
    TELL(type, .test = type == EVENT_TEST_DISCOVERED ? rand_r(seed) % 6 : any_number(seed),
         .tests = { ids, 2 }, .lane = any_number(seed), .lanes = any_number(seed), .pass = any_number(seed),
         .crash = any_number(seed), .group = any_number(seed), .bytes = any_number(seed),
         .count = any_number(seed), .duration_ms = (double)any_number(seed),
         .start_ms = (double)any_number(seed), .name = text, .reason = text, .error = text, .message = text,
         .output = text, .superseded = pick % 5 == 0, .sweep = pick % 2, .outcome = pick % N_OUTCOMES,
         .verdict = pick % N_VERDICTS, .excluded = pick % 7 % N_EXCLUSIONS, .purpose = pick % N_PURPOSES,
         .pass_kind = pick % N_PASS_KINDS, .stop = pick % N_STOP_CAUSES, .level = pick % N_LEVELS,
         .crash_cause = pick % N_CRASH_CAUSES);
}

TEST(any_events_in_any_order_give_every_test_one_place_in_whole_reports)
{
    for (unsigned run = 0; run < 300; run++) {
        unsigned seed = run;
        begin(NAMES("A.a", "!A.b", "-B.c"));
        for (unsigned events = run % 150; events > 0; events--)
            tell_anything(&seed);
        for (enum format format = 0; format < N_FORMATS; format++)
            written(format);
        const struct json *report = report_json();
        double counted = 0;
        JSON_EACH (count, json_get(report, "counts"))
            counted += count->number;
        ck_assert_uint_eq((size_t)counted, json_get(report, "tests")->length);
        ck_assert_uint_eq((size_t)counted + json_get(report, "excluded")->length, story->tests.count);
        ck_assert_uint_eq(json_get(page_data(), "tests")->length, story->tests.count);
        arena_reset(&arena);
    }
}
END_TEST
