#include <sys/stat.h>

#include "proto/request.h"
#include "tests/test.h"

static int read_text(const char *line, struct request *request, struct error *err)
{
    return request_read(line, strlen(line), request, err);
}

TEST(a_request_arrives_byte_for_byte)
{
    struct error err;
    SCOPED(request_drop)
    struct request sent = { .command = COMMAND_SWEEP, .each = EACH_TEST, .detach = true };
    setenv("ODD", "caf\xe9\n\"", 1);
    umask(027);
    ck_assert_int_eq(request_describe_caller(&sent, &err), 0);
    VEC_PUSH(&sent.operands, "a \xff");
    VEC_PUSH(&sent.flags, (struct flag){ "env", "A=1" });
    VEC_PUSH(&sent.flags, (struct flag){ "lanes", "2" });
    VEC_PUSH(&sent.flags, (struct flag){ "env", "A=2" });
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    request_write(&writer, &sent);

    SCOPED(request_drop) struct request got = { 0 };
    ck_assert_int_eq(read_text(json_written(&writer, NULL), &got, &err), 0);
    ck_assert(got.command == COMMAND_SWEEP && got.each == EACH_TEST && got.detach && !got.json);
    ck_assert_str_eq(got.folder, sent.folder);
    ck_assert_str_eq(got.operands.items[0], "a \xff");
    ck_assert_str_eq(*VEC_LAST(&got.environment), "ODD=caf\xe9\n\"");
    ck_assert_uint_eq(got.flags.count, 3);
    ck_assert_str_eq(got.flags.items[1].value, "A=2");
    ck_assert_uint_eq(got.umask, 027);
    ck_assert_uint_eq(got.limits.count, sent.limits.count);
    for (size_t i = 0; i < got.limits.count; i++)
        ck_assert_mem_eq(&got.limits.items[i].value, &sent.limits.items[i].value, sizeof(struct rlimit));
}
END_TEST

TEST(a_script_may_write_settings_as_json_values)
{
    SCOPED(request_drop) struct request got = { 0 };
    struct error err;
    ck_assert_int_eq(read_text("{\"command\":\"run\",\"type\":\"request\",\"folder\":\"/src\",\"new\":[],"
                               "\"settings\":{\"lanes\":4,\"explicit\":true}}",
                               &got, &err),
                     0);
    ck_assert_str_eq(got.flags.items[0].value, "4");
    ck_assert_str_eq(got.flags.items[1].value, "true");
    ck_assert_uint_eq(got.umask, 022);
}
END_TEST

#define REQUEST(rest) "{\"type\":\"request\",\"command\":" rest "}"

static const char *const mistakes[][2] = {
    { "[", "not valid JSON" },
    { "[]", "expected" },
    { REQUEST("\"fly\""), "unknown command 'fly'" },
    { REQUEST("\"run\""), "'folder'" },
    { REQUEST("\"run\",\"folder\":\"src\""), "absolute" },
    { REQUEST("\"cancel\""), "takes one run" },
    { REQUEST("\"watch\",\"operands\":\"last\""), "must be an array" },
    { REQUEST("\"watch\",\"operands\":[\"a\\u0000b\"]"), "NUL" },
    { REQUEST("\"status\",\"json\":1"), "true or false" },
    { REQUEST("\"status\",\"settings\":{\"env\":{}}"), "'env' takes text" },
    { REQUEST("\"status\",\"limits\":{\"nofile\":[1]}"), "[SOFT, HARD]" },
};

TEST_EACH(a_bad_request_says_what_is_wrong, LENGTH(mistakes))
{
    struct request got;
    struct error err;
    ck_assert_int_eq(read_text(mistakes[_i][0], &got, &err), -1);
    assert_has(err.text, mistakes[_i][1]);
}
END_TEST

TEST(every_message_reads_back)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    for (enum message_type type = MESSAGE_HELLO; type < N_MESSAGE_TYPES; type++) {
        SCOPED(json_writer_drop) struct json_writer writer = { 0 };
        message_write(&writer, &(struct message){ type, "a\nb", 7 });
        size_t length;
        const char *line = json_written(&writer, &length);
        struct message got;
        struct error err;
        ck_assert_int_eq(message_read(&arena, line, length, &got, &err), 0);
        ck_assert_int_eq(got.type, type);
        ck_assert_str_eq(got.text, type == MESSAGE_DONE ? "" : "a\nb");
        ck_assert_int_eq(got.number, type == MESSAGE_DONE || type == MESSAGE_HELLO ? 7 : -1);
    }
}
END_TEST
