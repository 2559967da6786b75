#include "proto/json_write.h"

#include <assert.h>
#include <string.h>

#include "proto/text.h"

enum { PASS_ON_BYTES = 64 * 1024, NUMBER_BYTES = 32 };

/* yajl refuses only calls made in the wrong order, which is a bug in the caller. */
static void generated(yajl_gen_status status)
{
    assert(status == yajl_gen_status_ok);
    (void)status;
}

static void put_text(yajl_gen generator, const char *text)
{
    size_t length = strlen(text);
    if (text_valid_length(text, length) == length) {
        generated(yajl_gen_string(generator, (const unsigned char *)text, length));
        return;
    }
    SCOPED(buffer_drop) struct buffer clean = { 0 };
    text_add_clean(&clean, text, length);
    generated(yajl_gen_string(generator, (const unsigned char *)clean.bytes, clean.length));
}

static yajl_gen member(struct json_writer *writer, const char *key)
{
    if (!writer->generator) {
        writer->generator = must_have(yajl_gen_alloc(NULL));
        yajl_gen_config(writer->generator, yajl_gen_beautify, (int)writer->indented);
        yajl_gen_config(writer->generator, yajl_gen_indent_string, "  ");
    }
    if (key)
        put_text(writer->generator, key);
    return writer->generator;
}

static void pass_on(struct json_writer *writer, size_t least)
{
    if (!writer->file)
        return;
    size_t length;
    const char *text = json_written(writer, &length);
    if (length >= least) {
        fwrite(text, 1, length, writer->file);
        json_writer_clear(writer);
    }
}

void json_open_object(struct json_writer *writer, const char *key)
{
    generated(yajl_gen_map_open(member(writer, key)));
}

void json_close_object(struct json_writer *writer)
{
    generated(yajl_gen_map_close(writer->generator));
    pass_on(writer, PASS_ON_BYTES);
}

void json_open_array(struct json_writer *writer, const char *key)
{
    generated(yajl_gen_array_open(member(writer, key)));
}

void json_close_array(struct json_writer *writer)
{
    generated(yajl_gen_array_close(writer->generator));
    pass_on(writer, PASS_ON_BYTES);
}

void json_put_null(struct json_writer *writer, const char *key)
{
    generated(yajl_gen_null(member(writer, key)));
}

void json_put_bool(struct json_writer *writer, const char *key, bool value)
{
    generated(yajl_gen_bool(member(writer, key), value));
}

/* By hand, because printf would be a third of the cost of an event. */
static void put_fixed(struct json_writer *writer, const char *key, int64_t scaled, int decimals)
{
    char digits[NUMBER_BYTES];
    char *at = digits + sizeof digits;
    uint64_t left = scaled < 0 ? -(uint64_t)scaled : (uint64_t)scaled;
    for (; decimals > 0 && left % 10 == 0; decimals--)
        left /= 10;
    do {
        *--at = (char)('0' + left % 10);
        left /= 10;
        if (--decimals == 0)
            *--at = '.';
    } while (left > 0 || decimals >= 0);
    if (scaled < 0)
        *--at = '-';
    generated(yajl_gen_number(member(writer, key), at, (size_t)(digits + sizeof digits - at)));
}

void json_put_int(struct json_writer *writer, const char *key, int64_t value)
{
    put_fixed(writer, key, value, 0);
}

void json_put_real(struct json_writer *writer, const char *key, double value)
{
    if (value > -9e15 && value < 9e15)
        put_fixed(writer, key, (int64_t)(value * 1000 + (value < 0 ? -0.5 : 0.5)), 3);
    else
        json_put_null(writer, key);
}

void json_put_measure(struct json_writer *writer, const char *key, double value)
{
    if (value < 0)
        json_put_null(writer, key);
    else
        json_put_real(writer, key, value);
}

void json_put_string(struct json_writer *writer, const char *key, const char *text)
{
    if (text)
        put_text(member(writer, key), text);
    else
        json_put_null(writer, key);
}

void json_put_bytes(struct json_writer *writer, const char *key, const char *bytes, size_t length)
{
    generated(yajl_gen_string(member(writer, key), (const unsigned char *)bytes, length));
}

void json_put_strings(struct json_writer *writer, const char *key, const char *const *texts, size_t count)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < count; i++)
        json_put_string(writer, NULL, texts[i]);
    json_close_array(writer);
}

void json_end_line(struct json_writer *writer)
{
    yajl_gen_reset(writer->generator, writer->indented ? NULL : "\n");
    pass_on(writer, 0);
}

const char *json_written(struct json_writer *writer, size_t *ret_length)
{
    const unsigned char *text = NULL;
    size_t length = 0;
    if (writer->generator)
        generated(yajl_gen_get_buf(writer->generator, &text, &length));
    if (ret_length)
        *ret_length = length;
    return text ? (const char *)text : "";
}

void json_writer_clear(struct json_writer *writer)
{
    if (writer->generator)
        yajl_gen_clear(writer->generator);
}

void json_writer_drop(struct json_writer *writer)
{
    if (writer->generator)
        yajl_gen_free(MOVE(writer->generator));
}
