/* JSON in and out, events, and lines. */
#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/event.h"
#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/lines.h"
#include "tests/test.h"

TEST(numbers_are_written_short)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    json_open_array(&writer, NULL);
    static const double reals[] = { 0, 0.05, 0.0004, 1.5, 100, -2.125, 1e300 };
    for (size_t i = 0; i < LENGTH(reals); i++)
        json_put_real(&writer, NULL, reals[i]);
    json_put_int(&writer, NULL, INT64_MIN);
    json_put_measure(&writer, NULL, -1);
    json_close_array(&writer);
    ck_assert_str_eq(json_written(&writer, NULL), "[0,0.05,0,1.5,100,-2.125,null,-9223372036854775808,null]");
}

static int parse_nested(size_t depth, struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    char *text = arena_alloc(&arena, depth, 2);
    memset(text, '[', depth);
    memset(text + depth, ']', depth);
    const struct json *root;
    return json_parse(&arena, text, depth * 2, JSON_FROM_PROGRAM, &root, err);
}

TEST(depth_is_limited)
{
    struct error err;
    ck_assert_int_eq(parse_nested(JSON_MOST_DEPTH, &err), 0);
    ck_assert_int_eq(parse_nested(JSON_MOST_DEPTH + 1, &err), -1);
    assert_has(err.text, "64 deep");
}

TEST(a_tree_knows_its_lines)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const char *text = "{\n// why\n\"a\": [1, {\"b\": 2.5}],\n\"c\": \"x\"} // end";
    const struct json *root;
    struct error err;
    ck_assert_int_eq(json_parse(&arena, text, strlen(text), JSON_FROM_PERSON, &root, &err), 0);
    ck_assert_uint_eq(json_get(root, "c")->line, 4);
    ck_assert_double_eq(json_get_real(json_first(json_get(root, "a"))->next, "b", 0), 2.5);
    ck_assert_int_eq(json_parse(&arena, text, strlen(text), JSON_FROM_PROGRAM, &root, &err), -1);
    ck_assert_int_eq(json_parse(&arena, "{\n\n,}", 5, JSON_FROM_PERSON, &root, &err), -1);
    assert_has(err.text, "line 3: ");
}

TEST(an_event_reads_back)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    event_write(&writer, &(struct run_event){ .type = EVENT_TESTS_SETTLED,
                                              .run = "r",
                                              .seq = 9,
                                              .at_ms = 1250,
                                              .pass = UNMEASURED,
                                              .verdict = VERDICT_FLAKY,
                                              .tests = { (const uint32_t[]){ 4, 7 }, 2 },
                                              .names = { (const char *const[]){ "a\xff" }, 1 } });
    size_t length;
    const char *line = json_written(&writer, &length);
    ck_assert_str_eq(
        line, "{\"type\":\"tests_settled\",\"run\":\"r\",\"seq\":9,\"at\":\"1970-01-01T00:00:01.250Z\","
              "\"pass\":null,\"verdict\":\"flaky\",\"tests\":[4,7],\"names\":[\"a\xef\xbf\xbd\"]}\n");
    struct run_event event;
    struct error err;
    ck_assert_int_eq(event_read(&arena, line, length, &event, &err), 0);
    ck_assert(event.type == EVENT_TESTS_SETTLED && event.verdict == VERDICT_FLAKY && !event.reason);
    ck_assert(event.at_ms == 1250 && event.pass == UNMEASURED && event.names.count == 1);
    ck_assert(event.tests.count == 2 && event.tests.items[1] == 7);
}

TEST(unknown_types_and_keys_are_ignored)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct run_event event;
    struct error err;
    const char *line = "{\"type\":\"later\",\"seq\":3,\"lane\":1}";
    ck_assert_int_eq(event_read(&arena, line, strlen(line), &event, &err), 0);
    ck_assert(event.type == EVENT_UNKNOWN && event.seq == 3);
    line = "{\"type\":\"memory\",\"later\":{\"lane\":[5]},\"lane\":1}";
    ck_assert_int_eq(event_read(&arena, line, strlen(line), &event, &err), 0);
    ck_assert(event.lane == 1 && event.bytes == UNMEASURED);
}

TEST(a_line_may_reach_the_limit_but_not_pass_it)
{
    AUTO_CLOSE int fd = memfd_create("lines", 0);
    const char *text = "ab\n12345678\n123456789\n";
    ck_assert_int_eq(file_write_all(fd, text, strlen(text)), 0);
    lseek(fd, 0, SEEK_SET);
    SCOPED(lines_drop) struct lines lines = { .most = 8 };
    SCOPED(buffer_drop) struct buffer seen = { 0 };
    size_t length;
    ssize_t got;
    while ((got = lines_read(&lines, fd)) > 0)
        for (const char *line; (line = lines_next(&lines, &length));)
            buffer_printf(&seen, "%s|", line);
    ck_assert(got == -1 && errno == EMSGSIZE);
    ck_assert_str_eq(buffer_text(&seen), "ab|12345678|");
}
