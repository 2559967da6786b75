#include "proto/lines.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { READ_BYTES = 64 * 1024 };

ssize_t lines_read(struct lines *lines, int fd)
{
    struct buffer *held = &lines->held;
    if (lines->start > 0) {
        held->length -= lines->start;
        lines->searched -= lines->start;
        memmove(held->bytes, held->bytes + lines->start, held->length);
        lines->start = 0;
    }
    if (lines->most > 0 && held->length > lines->most) {
        errno = EMSGSIZE;
        return -1;
    }
    size_t wanted = lines->most > 0 ? MIN(READ_BYTES, lines->most + 1 - held->length) : READ_BYTES;
    held->bytes = vec_reserve(held->bytes, held->length + wanted, &held->capacity, 1);
    ssize_t got = TEMP_FAILURE_RETRY(read(fd, held->bytes + held->length, wanted));
    if (got <= 0)
        return got;
    held->length += (size_t)got;
    if (lines->most > 0 && held->length > lines->most && !memchr(held->bytes, '\n', held->length)) {
        errno = EMSGSIZE;
        return -1;
    }
    return got;
}

char *lines_next(struct lines *lines, size_t *ret_length)
{
    struct buffer *held = &lines->held;
    if (lines->searched == held->length)
        return NULL;
    char *end = memchr(held->bytes + lines->searched, '\n', held->length - lines->searched);
    if (!end) {
        lines->searched = held->length;
        return NULL;
    }
    char *line = held->bytes + lines->start;
    *end = '\0';
    *ret_length = (size_t)(end - line);
    lines->start = lines->searched = (size_t)(end + 1 - held->bytes);
    return line;
}

const char *lines_rest(const struct lines *lines, size_t *ret_length)
{
    *ret_length = lines->held.length - lines->start;
    return *ret_length > 0 ? lines->held.bytes + lines->start : "";
}

void lines_drop(struct lines *lines)
{
    buffer_drop(&lines->held);
    lines->start = lines->searched = 0;
}
