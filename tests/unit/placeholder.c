#include "proto/placeholder.h"
#include "tests/test.h"

static int redis_port(void *user, const char *resource, unsigned port, unsigned lane, struct error *err)
{
    (void)user;
    return strcmp(resource, "redis") == 0 ? (int)(port + lane) : error_set(err, 0, "no such resource");
}

static const struct placeholder_values values = { .lane = 2, .port = redis_port };

static const char *const fillings[][2] = {
    { "", "" },
    { "db_{lane}_{lane}", "db_2_2" },
    { "127.0.0.1:{redis.port.6379}", "127.0.0.1:6381" },
    { "{{lane}}", "{lane}" },
    { "{{{lane}}}", "{2}" },
    { "{\"lane\": 1} {} {", "{\"lane\": 1} {} {" },
};

TEST_EACH(placeholders_are_filled, LENGTH(fillings))
{
    SCOPED(buffer_drop) struct buffer out = { 0 };
    struct error err;
    ck_assert_int_eq(placeholder_fill(&out, fillings[_i][0], &values, &err), 0);
    ck_assert_str_eq(buffer_text(&out), fillings[_i][1]);
}
END_TEST

static const char *const mistakes[][2] = {
    { "secret{Lane}", "unknown placeholder {Lane}" },
    { "secret{redis.port.0}", "unknown placeholder" },
    { "secret{redis.port.65536}", "unknown placeholder" },
    { "secret{.port.1}", "unknown placeholder" },
    { "secret{rabbit.port.1}", "{rabbit.port.1}: no such resource" },
    { "{\"secret\": {\"a\": 1}}", "double every brace" },
};

TEST_EACH(a_mistake_is_named_without_the_value, LENGTH(mistakes))
{
    SCOPED(buffer_drop) struct buffer out = { 0 };
    struct error err;
    ck_assert_int_eq(placeholder_fill(&out, mistakes[_i][0], &values, &err), -1);
    assert_has(err.text, mistakes[_i][1]);
    assert_lacks(err.text, "secret");
}
END_TEST
