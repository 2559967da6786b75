#include "daemon/report/escaped.h"

#include <string.h>

#include "proto/mem.h"

struct escaped {
    FILE *out;
    const char *characters;
};

static size_t plain_length(const char *bytes, size_t length, const char *characters)
{
    for (; *characters; characters++) {
        const char *found = memchr(bytes, *characters, length);
        if (found)
            length = (size_t)(found - bytes);
    }
    return length;
}

static ssize_t escaped_write(void *cookie, const char *bytes, size_t length)
{
    /* A window keeps the search for a character that is absent from being repeated over the whole buffer. */
    enum { WINDOW_BYTES = 1024 };
    const struct escaped *escaped = cookie;
    for (size_t at = 0; at < length;) {
        size_t window = length - at < WINDOW_BYTES ? length - at : WINDOW_BYTES;
        size_t plain = plain_length(bytes + at, window, escaped->characters);
        fwrite_unlocked(bytes + at, 1, plain, escaped->out);
        at += plain;
        if (plain < window)
            fprintf(escaped->out, "\\u%04x", (unsigned)bytes[at++]);
    }
    return (ssize_t)length;
}

static int escaped_close(void *cookie)
{
    free(cookie);
    return 0;
}

FILE *escaped_open(FILE *out, const char *characters)
{
    struct escaped *escaped = xcalloc(1, sizeof *escaped);
    *escaped = (struct escaped){ out, characters };
    return must_have(
        fopencookie(escaped, "w", (cookie_io_functions_t){ .write = escaped_write, .close = escaped_close }));
}
