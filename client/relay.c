#include "client/relay.h"

#include <string.h>

#include "proto/text.h"

static bool follows(const struct relay *relay, const char *text)
{
    return memcmp(relay->recent + sizeof relay->recent - strlen(text), text, strlen(text)) == 0;
}

static void remember(struct relay *relay, const char *bytes, size_t length)
{
    size_t size = sizeof relay->recent, added = length < size ? length : size;
    memmove(relay->recent, relay->recent + added, size - added);
    memcpy(relay->recent + size - added, bytes + length - added, added);
}

static bool bracket_is_marker(const struct relay *relay)
{
    return follows(relay, "##") || follows(relay, "##vso");
}

/* A # can only be inside a string, and so is the bracket after it. No line of JSON starts with a colon. */
static void write_json(struct relay *relay, FILE *out, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        const char *bracket = memchr(bytes, '[', (size_t)(end - bytes));
        size_t plain = (size_t)((bracket ?: end) - bytes);
        fwrite_unlocked(bytes, 1, plain, out);
        remember(relay, bytes, plain);
        if (!bracket)
            return;
        fputs_unlocked(bracket_is_marker(relay) ? "\\u005b" : "[", out);
        remember(relay, bracket, 1);
        bytes = bracket + 1;
    }
}

/* A runner skips any Unicode space before `::`, so only visible ASCII begins a line. */
static void write_broken(struct relay *relay, FILE *out, const char *bytes, size_t length)
{
    for (const char *at = bytes; at < bytes + length; at++) {
        if ((*at == ':' && relay->leading_colon) || (*at == '[' && bracket_is_marker(relay)))
            fputs_unlocked(ZERO_WIDTH_SPACE, out);
        putc_unlocked(*at, out);
        remember(relay, at, 1);
        relay->leading_colon = *at == ':' && !relay->line_begun;
        relay->line_begun = *at != '\n' && *at != '\r' && (relay->line_begun || (*at > ' ' && *at < 0x7f));
    }
}

void relay_write(struct relay *relay, FILE *out, const char *bytes, size_t length)
{
    if (relay->mode == RELAY_JSON)
        write_json(relay, out, bytes, length);
    else if (relay->mode == RELAY_BROKEN)
        write_broken(relay, out, bytes, length);
    else
        fwrite_unlocked(bytes, 1, length, out);
}
