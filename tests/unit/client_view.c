#include <locale.h>
#include <wchar.h>

#include "client/commentary.h"
#include "client/github.h"
#include "client/live.h"
#include "client/relay.h"
#include "proto/text.h"
#include "tests/test.h"

#define ZERO_WIDTH "\xe2\x80\x8b"
#define TAKE(kind, ...) take((struct run_event){ .type = EVENT_##kind, __VA_ARGS__ })

static char *text;
static size_t length;
static struct screen screen;
static struct board board;
static struct commentary commentary;
static struct github *github;

static void open_screen(void)
{
    screen.out = open_memstream(&text, &length);
    commentary = (struct commentary){ .screen = &screen, .progress = true };
}

static void close_screen(void)
{
    fclose(screen.out);
    free(text);
    github_drop(&github);
    board_drop(&board);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(open_screen, close_screen);
}

/* What has been printed since the last call. */
static const char *shown(void)
{
    fputc('\0', screen.out);
    fflush(screen.out);
    rewind(screen.out);
    return text;
}

static void take(struct run_event event)
{
    event.run = event.run ? event.run : "0123456789";
    struct board_run *run = board_find(&board, &event);
    board_take(run, &event);
    if (github)
        github_take(github, run, &event);
    else
        commentary_take(&commentary, run, &event);
}

static void settle(uint32_t test, const char *name, enum verdict verdict)
{
    TAKE(TESTS_SETTLED, .verdict = verdict, .tests = { &test, 1 }, .names = { &name, 1 });
}

static void start_lanes(const char *run, int lanes, const char *name)
{
    TAKE(RUN_STARTED, .run = run, .suite = "注文.Tests", .at_ms = 1000);
    TAKE(TESTS_PLANNED, .run = run, .count = 40, .expected_ms = 90000, .at_ms = 1000);
    for (int lane = 0; lane < lanes; lane++) {
        TAKE(LANE_STARTED, .run = run, .lane = lane, .purpose = lane == 1 ? PURPOSE_RETRY : PURPOSE_FIRST);
        TAKE(HOST_STARTED, .run = run, .lane = lane, .pid = 4194300 + lane);
        TAKE(MEMORY, .run = run, .lane = lane, .bytes = 250000000);
        TAKE(TEST_STARTED, .run = run, .lane = lane, .test = lane, .name = name,
             .at_ms = 20000 - 1000 * lane);
    }
}

TEST(the_live_view_shows_progress_and_each_lane)
{
    start_lanes(NULL, 2, "Shop.Orders.pays");
    TAKE(TEST_STARTED, .test = 5, .name = "newer", .at_ms = 30000);
    for (int test = 10; test < 20; test++)
        TAKE(TEST_FINISHED, .test = test, .outcome = test < 12 ? OUTCOME_FAILED : OUTCOME_PASSED);
    TAKE(TEST_FINISHED, .test = 10, .outcome = OUTCOME_PASSED);
    settle(10, "flake", VERDICT_FLAKY);
    shown();
    ck_assert_int_eq(live_render(&screen, &board, (struct live_size){ 80, 24 }, 46000), 3);
    const char *rows = shown();
    assert_has(rows, "====--------------- 10/40  1 failing  1 flaky  about 45 s left  45 s elapsed");
    assert_has(rows, "lane 0  Shop.Orders.pays +1                          26 s  pid 4194300   250 MB");
    assert_has(rows, "lane 1  retry Shop.Orders.pays");
}
END_TEST

TEST(a_short_terminal_shows_the_lanes_that_have_waited_longest)
{
    start_lanes(NULL, 12, "a");
    shown();
    ck_assert_int_eq(live_render(&screen, &board, (struct live_size){ 80, 6 }, 46000), 4);
    const char *rows = shown();
    assert_has(rows, "lane 10 ");
    assert_has(rows, "lane 11 ");
    assert_has(rows, "and 10 more lanes");
}
END_TEST

static const char *const awkward_names[] = {
    "Company.Product.IntegrationTests.Orders.WhenPlaced.it_is_paid(sum: 1000000, currency: \"EUR\")",
    "注文.とても長い名前.とても長い名前.テスト(引数: 🐈🐈🐈🐈🐈🐈🐈🐈🐈🐈)",
    "e\xcc\x81\033[31m\n\t\r##[a]",
    "(",
    "",
};

TEST_EACH(no_row_overflows_a_terminal_of_any_size, LENGTH(awkward_names))
{
    ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
    board.interleaved = true;
    start_lanes("first", 3, awkward_names[_i]);
    start_lanes("second", 11, awkward_names[_i]);
    shown();
    for (struct live_size size = { 1, 1 }; size.columns < 140;
         size.columns++, size.rows = size.rows % 30 + 1) {
        int rows = live_render(&screen, &board, size, 4000000), counted = 0;
        AUTO_FREE char *copy = xstrdup(shown());
        for (char *rest = copy + (*copy == '\n'), *row; *copy && (row = strsep(&rest, "\n")); counted++) {
            wchar_t wide[500];
            mbstowcs(wide, row + strlen("\r\033[K"), LENGTH(wide));
            int width = wcswidth(wide, LENGTH(wide));
            ck_assert_msg(width >= 0 && width < size.columns, "%d of %d columns: %s", width, size.columns,
                          row);
        }
        ck_assert(counted == rows && rows < size.rows);
    }
}
END_TEST

TEST(a_failure_is_told_with_all_that_explains_it)
{
    SCOPED(buffer_drop) struct buffer output = { 0 };
    for (int line = 1; line <= 42; line++)
        buffer_printf(&output, "::line %d\r\n", line);
    TAKE(TEST_FINISHED, .name = "A.a\033", .lane = 1, .outcome = OUTCOME_FAILED, .duration_ms = 12,
         .error = "want 1\ngot 2\n", .stack_trace = "at A.a()", .output = output.bytes);
    const char *told = shown();
    assert_has(told, "    FAIL A.a␛ (lane 1, 12 ms)\n         want 1\n         got 2\n         at A.a()\n");
    assert_has(told, "| [2 more lines in the report]\n         | :" ZERO_WIDTH ":line 3\n");
    ck_assert(text_ends(told, "line 42\n"));
}
END_TEST

TEST(a_long_stack_does_not_hide_why_a_host_died)
{
    SCOPED(buffer_drop) struct buffer output = { 0 };
    buffer_printf(&output, "Stack overflow.\n");
    for (int frame = 1; frame <= 100; frame++)
        buffer_printf(&output, "   at F%d()\n", frame);
    TAKE(CRASH, .signal = 6, .output = output.bytes);
    const char *told = shown();
    assert_has(told, "| Stack overflow.\n");
    assert_has(told, "at F8()\n         |    ... and 92 more\n");
}
END_TEST

TEST(a_phase_is_named_only_once_it_has_taken_a_while)
{
    TAKE(PHASE_STARTED, .phase = PHASE_BUILD, .at_ms = 1000);
    ck_assert_int_eq(commentary_tick(&commentary, board.runs.items[0], 1400), 600);
    ck_assert_str_eq(shown(), "");
    commentary_tick(&commentary, board.runs.items[0], 2000);
    commentary_tick(&commentary, board.runs.items[0], 3000);
    ck_assert_str_eq(shown(), "    BUSY building\n");
}
END_TEST

TEST_EACH(an_event_with_every_field_missing_is_survived, N_EVENT_TYPES)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const char *name = event_type_name((enum event_type)_i);
    const char *line = arena_printf(&arena, "{\"type\":\"%s\"}", name ? name : "new");
    struct run_event event;
    struct error err;
    ck_assert_int_eq(event_read(&arena, line, strlen(line), &event, &err), 0);
    take(event);
    github = github_new(&screen, NULL);
    take(event);
    live_render(&screen, &board, (struct live_size){ 80, 24 }, 0);
    assert_lacks(shown(), "(null)");
}
END_TEST

TEST(an_annotation_points_at_the_failing_line_of_the_tests_own_file)
{
    github = github_new(&screen, "/work");
    TAKE(TEST_DISCOVERED, .test = 0, .file = "/work/a,b/T.cs", .line = 7);
    TAKE(TEST_DISCOVERED, .test = 1, .file = "/_/U.cs", .line = 9);
    TAKE(TEST_DISCOVERED, .test = 2, .file = "/elsewhere/V.cs", .line = 1, .quarantined = true);
    TAKE(TEST_FINISHED, .test = 0, .outcome = OUTCOME_FAILED, .error = "100%\r\n::stop-commands::x",
         .stack_trace =
             "at X in /_/src/Assert.cs:line 1\nat Y in /work/Shop.cs:line 2\nat T in /work/a,b/T.cs:line 12");
    settle(0, "T.a::b", VERDICT_FAILED);
    const char *notes = shown();
    assert_has(notes,
               "::error file=a%2Cb/T.cs,line=12,title=Failed%3A T.a%3A%3Ab::100%25%0A:" ZERO_WIDTH ":stop");
    ck_assert_ptr_eq(strchr(notes, '\n'), strrchr(notes, '\n'));
    settle(1, "U.a", VERDICT_FLAKY);
    assert_has(shown(), "::warning file=U.cs,line=9,title=Passed on retry%3A U.a::");
    settle(2, "V.a", VERDICT_FAILED);
    assert_has(shown(), "::warning title=Quarantined%3A V.a::");
}
END_TEST

TEST_EACH(the_tenth_annotation_counts_any_that_do_not_fit, 2)
{
    github = github_new(&screen, "/work");
    for (uint32_t test = 0; test < (_i ? 25 : 10); test++)
        settle(test, test == 9 ? "tenth" : "other", VERDICT_FAILED);
    assert_lacks(shown(), "tenth");
    github_finish(github);
    assert_has(shown(), _i ? "::error title=16 more errors::Failed: tenth%0AFailed: other"
                           : "::error title=Failed%3A tenth::");
}
END_TEST

static const struct {
    enum relay_mode mode;
    const char *in, *out;
} relays[] = {
    { RELAY_EXACT, "::a ##[b]", "::a ##[b]" },
    { RELAY_JSON, "{\"a\":[\"###[b] ##vso[c] #[d]\"]}", "{\"a\":[\"###\\u005bb] ##vso\\u005bc] #[d]\"]}" },
    { RELAY_BROKEN, "a::b\n \xc2\xa0::c\r::d ##[e]",
      "a::b\n \xc2\xa0:" ZERO_WIDTH ":c\r:" ZERO_WIDTH ":d ##" ZERO_WIDTH "[e]" },
};

TEST_EACH(a_marker_is_broken_wherever_the_text_is_split, LENGTH(relays))
{
    const char *in = relays[_i].in;
    for (size_t split = 0; split <= strlen(in); split++) {
        struct relay relay = { .mode = relays[_i].mode };
        relay_write(&relay, screen.out, in, split);
        relay_write(&relay, screen.out, in + split, strlen(in + split));
        ck_assert_str_eq(shown(), relays[_i].out);
    }
}
END_TEST
