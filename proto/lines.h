/* proto/lines.h: newline-delimited messages from a descriptor, in time linear in their length. */
#pragma once
#include <sys/types.h>

#include "proto/error.h"

enum { LINE_MOST_BYTES = 16 * 1024 * 1024 };

/* Set `most` (0 is no limit) and zero the rest. */
struct lines {
    size_t most;
    struct buffer held;
    size_t start, searched;
};

/* One read(2), with its result and its errno. EMSGSIZE means that a line is over the limit. */
ssize_t lines_read(struct lines *lines, int fd);
/* The next whole line, with a NUL in place of its newline, or null. Valid until the next lines_read. */
char *lines_next(struct lines *lines, size_t *ret_length);
/* What has been read and not yet returned as a line. */
const char *lines_rest(const struct lines *lines, size_t *ret_length);
void lines_drop(struct lines *lines);
