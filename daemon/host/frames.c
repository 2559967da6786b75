#include "daemon/host/frames.h"

#include <string.h>

#include "proto/text.h"

enum { HEADER_MOST_BYTES = 4096, QUOTED_BYTES = 60 };

static const char LENGTH_FIELD[] = "Content-Length:";

static int pass_token(void *user, const struct json_token *token, struct error *err)
{
    struct frames *frames = user;
    frames->tokenless = 0;
    return frames->on_token(frames->user, token, err);
}

static int bad_header(const struct buffer *header, struct error *err)
{
    SCOPED(buffer_drop) struct buffer shown = { 0 };
    size_t line = strcspn(header->bytes, "\r\n");
    text_add_clean(&shown, header->bytes, line < QUOTED_BYTES ? line : QUOTED_BYTES);
    return error_set(err, 0, "expected a Content-Length header, not '%s'", buffer_text(&shown));
}

static int begin_body(struct frames *frames, struct error *err)
{
    const char *field = strcasestr(frames->held.bytes, LENGTH_FIELD);
    if (!field)
        return bad_header(&frames->held, err);
    const char *digits = field + strlen(LENGTH_FIELD);
    digits += strspn(digits, " \t");
    size_t count = strspn(digits, "0123456789");
    unsigned long long length = strtoull(digits, NULL, 10);
    if (count == 0 || length == 0 || digits[count] != '\r')
        return bad_header(&frames->held, err);
    if (length > FRAME_MOST_BYTES)
        return error_set(err, 0, "a message of %.*s bytes is over the limit of 512 MiB", (int)count, digits);
    frames->body_left = (size_t)length;
    frames->tokenless = 0;
    buffer_clear(&frames->held);
    return 0;
}

/* `line` is a line of the header, or a part of one. */
static int feed_header(struct frames *frames, const char *line, size_t length, struct error *err)
{
    static const char start[] = "Content-";
    struct buffer *header = &frames->held;
    buffer_add(header, line, length);
    size_t known = header->length < strlen(start) ? header->length : strlen(start);
    if (header->length > HEADER_MOST_BYTES || strncasecmp(header->bytes, start, known) != 0)
        return bad_header(header, err);
    return text_ends(header->bytes, "\r\n\r\n") ? begin_body(frames, err) : 0;
}

static int parse(struct frames *frames, const char *bytes, size_t length, struct error *err)
{
    frames->json.on_token = pass_token;
    frames->json.user = frames;
    frames->tokenless += length;
    return json_feed(&frames->json, bytes, length, err);
}

/* yajl scans an unfinished string again at each call, so such calls wait until they can double it. */
static int feed_body(struct frames *frames, const char *bytes, size_t length, struct error *err)
{
    struct buffer *held = &frames->held;
    frames->body_left -= length;
    if (held->length > 0 || length < frames->tokenless) {
        buffer_add(held, bytes, length);
        if (held->length < frames->tokenless && frames->body_left > 0)
            return 0;
        bytes = held->bytes;
        length = held->length;
    }
    if (parse(frames, bytes, length, err) < 0)
        return -1;
    buffer_clear(held);
    if (frames->body_left > 0)
        return 0;
    if (json_finish(&frames->json, err) < 0)
        return -1;
    return frames->on_frame_end(frames->user, err);
}

int frames_feed(struct frames *frames, const char *bytes, size_t length, struct error *err)
{
    while (length > 0) {
        size_t used;
        int status;
        if (frames->body_left > 0) {
            used = length < frames->body_left ? length : frames->body_left;
            status = feed_body(frames, bytes, used, err);
        } else {
            const char *newline = memchr(bytes, '\n', length);
            used = newline ? (size_t)(newline - bytes) + 1 : length;
            status = feed_header(frames, bytes, used, err);
        }
        if (status < 0)
            return -1;
        bytes += used;
        length -= used;
    }
    return 0;
}

void frames_drop(struct frames *frames)
{
    json_reader_drop(&frames->json);
    buffer_drop(&frames->held);
}

static void add_escape(struct buffer *out, uint32_t character)
{
    if (character > 0xFFFF) {
        uint32_t high = (character - 0x10000) >> 10;
        buffer_printf(out, "\\u%04x", 0xD800 + high);
        character = 0xDC00 + (character & 0x3FF);
    }
    buffer_printf(out, "\\u%04x", character);
}

void frame_write(struct buffer *out, const char *json, size_t length)
{
    SCOPED(buffer_drop) struct buffer body = { 0 };
    for (const char *end = json + length; json < end;) {
        const char *plain = json;
        while (json < end && (unsigned char)*json < 0x80)
            json++;
        buffer_add(&body, plain, (size_t)(json - plain));
        if (json < end) {
            uint32_t character;
            json += text_decode(json, (size_t)(end - json), &character);
            add_escape(&body, character == TEXT_INVALID ? 0xFFFD : character);
        }
    }
    buffer_printf(out, "%s %zu\r\n\r\n", LENGTH_FIELD, body.length);
    buffer_add(out, body.bytes, body.length);
}
