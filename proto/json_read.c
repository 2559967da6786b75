#include "proto/json_read.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "proto/text.h"

static int deliver(struct json_reader *reader, struct json_token token)
{
    token.depth = reader->depth;
    token.key = reader->key.length > 0 ? reader->key.bytes : "";
    reader->key.length = 0;
    return reader->on_token(reader->user, &token, reader->err) == 0;
}

static int on_null(void *reader)
{
    return deliver(reader, (struct json_token){ .kind = JSON_NULL });
}

static int on_bool(void *reader, int truth)
{
    return deliver(reader, (struct json_token){ .kind = JSON_BOOL, .truth = truth });
}

static int on_number(void *reader, const char *text, size_t length)
{
    return deliver(reader, (struct json_token){ .kind = JSON_NUMBER, .text = text, .length = length });
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return deliver(reader,
                   (struct json_token){ .kind = JSON_STRING, .text = (const char *)text, .length = length });
}

static int on_key(void *user, const unsigned char *text, size_t length)
{
    struct json_reader *reader = user;
    text_add_clean(&reader->key, (const char *)text, length);
    return 1;
}

static int descend(struct json_reader *reader, enum json_kind kind)
{
    if (reader->depth == JSON_MOST_DEPTH) {
        error_write(reader->err, 0, "JSON is nested more than %d deep", JSON_MOST_DEPTH);
        return 0;
    }
    int go_on = deliver(reader, (struct json_token){ .kind = kind });
    reader->depth++;
    return go_on;
}

static int on_object(void *reader)
{
    return descend(reader, JSON_OBJECT);
}

static int on_array(void *reader)
{
    return descend(reader, JSON_ARRAY);
}

static int on_end(void *user)
{
    struct json_reader *reader = user;
    reader->depth--;
    return deliver(reader, (struct json_token){ .kind = JSON_END });
}

static const yajl_callbacks callbacks = {
    .yajl_null = on_null,
    .yajl_boolean = on_bool,
    .yajl_number = on_number,
    .yajl_string = on_string,
    .yajl_start_map = on_object,
    .yajl_map_key = on_key,
    .yajl_end_map = on_end,
    .yajl_start_array = on_array,
    .yajl_end_array = on_end,
};

static yajl_handle parser_of(struct json_reader *reader, struct error *err)
{
    reader->err = err;
    if (!reader->parser) {
        reader->parser = must_have(yajl_alloc(&callbacks, NULL, reader));
        yajl_config(reader->parser, yajl_allow_comments, (int)reader->comments);
        /* yajl's own check lets surrogates through, and refuses what text_clean can mend. */
        yajl_config(reader->parser, yajl_dont_validate_strings, 1);
    }
    return reader->parser;
}

static int outcome(const struct json_reader *reader, yajl_status status)
{
    if (status != yajl_status_error)
        return status == yajl_status_ok ? 0 : -1;
    unsigned char *complaint = must_have(yajl_get_error(reader->parser, 0, NULL, 0));
    const char *cause = strstr((const char *)complaint, ": ");
    cause = cause ? cause + 2 : (const char *)complaint;
    error_write(reader->err, 0, "not valid JSON: %.*s", (int)strcspn(cause, "\n"), cause);
    yajl_free_error(reader->parser, complaint);
    return -1;
}

int json_feed(struct json_reader *reader, const char *bytes, size_t length, struct error *err)
{
    return outcome(reader, yajl_parse(parser_of(reader, err), (const unsigned char *)bytes, length));
}

int json_finish(struct json_reader *reader, struct error *err)
{
    int result = outcome(reader, yajl_complete_parse(parser_of(reader, err)));
    json_reader_drop(reader);
    return result;
}

size_t json_position(const struct json_reader *reader)
{
    return reader->parser ? yajl_get_bytes_consumed(reader->parser) : 0;
}

void json_reader_drop(struct json_reader *reader)
{
    if (reader->parser)
        yajl_free(MOVE(reader->parser));
    reader->depth = 0;
    buffer_drop(&reader->key);
}

int json_read(const char *bytes, size_t length, json_token_fn *on_token, void *user, struct error *err)
{
    SCOPED(json_reader_drop) struct json_reader reader = { .on_token = on_token, .user = user };
    return json_feed(&reader, bytes, length, err) < 0 ? -1 : json_finish(&reader, err);
}

/* Plain decimals of up to 15 digits are exact in a double, and several times quicker than strtod. */
static bool read_plain(const struct json_token *token, double *ret)
{
    double digits = 0;
    double scale = 0;
    if (token->length > 15)
        return false;
    for (const char *at = token->text; at < token->text + token->length; at++) {
        if (*at == '.') {
            scale = 1;
            continue;
        }
        if (!isdigit((unsigned char)*at))
            return false;
        digits = digits * 10 + (*at - '0');
        scale *= 10;
    }
    *ret = scale > 0 ? digits / scale : digits;
    return true;
}

double json_token_real(const struct json_token *token)
{
    double value = 0;
    if (token->kind != JSON_NUMBER || read_plain(token, &value))
        return value;
    AUTO_FREE char *text = xstrndup(token->text, token->length);
    value = strtod(text, NULL);
    return isfinite(value) ? value : copysign(1e300, value);
}

int64_t json_token_int(const struct json_token *token)
{
    double value = json_token_real(token);
    return value >= 0x1p63 ? INT64_MAX : (int64_t)MAX(value, -0x1p63);
}

bool json_token_is(const struct json_token *token, const char *text)
{
    return token->kind == JSON_STRING && token->length == strlen(text) &&
           memcmp(token->text, text, token->length) == 0;
}
