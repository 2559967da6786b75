/* daemon/process/output.h: what a process printed, in bounded space. Its log gets the start and the end, and
 * says how much was cut between them. A log that cannot be written is no failure. */
#pragma once
#include "proto/mem.h"

enum { OUTPUT_HEAD_BYTES = 4 * 1024 * 1024, OUTPUT_TAIL_BYTES = 128 * 1024 };

struct output {
    int log_fd;
    size_t total, logged;
    struct buffer tail;
};

/* Appends to the log. `log_path` may be null. */
struct output output_open(const char *log_path);
void output_add(struct output *output, const char *bytes, size_t length);
/* Writes what has been held back from the log. */
void output_flush(struct output *output);
/* Clean text without a final newline. */
const char *output_last_lines(const struct output *output, struct arena *arena);
void output_drop(struct output *output);
