#include "daemon/process/output.h"

#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>

#include "proto/file.h"
#include "proto/text.h"

/* Enough for .NET's account of an unhandled exception, whose cause is at the top. */
enum { LAST_LINES = 60, LAST_LINES_BYTES = 12 * 1024 };

struct output output_open(const char *log_path)
{
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC;
    return (struct output){ .log_fd = log_path ? open(log_path, flags, 0666) : -1 };
}

void output_add(struct output *output, const char *bytes, size_t length)
{
    if (output->log_fd >= 0 && output->total < OUTPUT_HEAD_BYTES) {
        size_t fitting = MIN(length, OUTPUT_HEAD_BYTES - output->total);
        file_write_all(output->log_fd, bytes, fitting);
        output->logged += fitting;
    }
    output->total += length;
    struct buffer *tail = &output->tail;
    if (tail->length >= 2 * OUTPUT_TAIL_BYTES) {
        memmove(tail->bytes, tail->bytes + tail->length - OUTPUT_TAIL_BYTES, OUTPUT_TAIL_BYTES);
        tail->length = OUTPUT_TAIL_BYTES;
    }
    buffer_add(tail, bytes, length);
}

void output_flush(struct output *output)
{
    size_t owed = output->total - output->logged;
    if (output->log_fd < 0 || owed == 0)
        return;
    size_t kept = MIN(owed, OUTPUT_TAIL_BYTES);
    if (kept < owed)
        dprintf(output->log_fd, "\n[%s of output was cut here]\n", text_bytes((int64_t)(owed - kept)).text);
    file_write_all(output->log_fd, output->tail.bytes + output->tail.length - kept, kept);
    output->logged = output->total;
}

const char *output_last_lines(const struct output *output, struct arena *arena)
{
    const char *text = buffer_text(&output->tail);
    size_t end = output->tail.length;
    while (end > 0 && isspace((unsigned char)text[end - 1]))
        end--;
    size_t start = end;
    for (unsigned lines = 0; start > 0 && end - start < LAST_LINES_BYTES; start--)
        if (text[start - 1] == '\n' && ++lines == LAST_LINES)
            break;
    bool cut = start > 0 || output->total > output->tail.length;
    while (start < end && (text[start] == '\n' || (cut && (text[start] & 0xC0) == 0x80)))
        start++;
    const char *clean = text_clean(arena, text + start, end - start);
    return cut ? arena_printf(arena, "[earlier output was cut]\n%s", clean) : clean;
}

void output_drop(struct output *output)
{
    output_flush(output);
    descriptor_drop(&output->log_fd);
    buffer_drop(&output->tail);
    output->log_fd = -1;
}
