/* proto/error.h: a failure's message, which gains context on its way up and is shown once, at the top. */
#pragma once
#include "proto/mem.h"

enum exit_code { EXIT_PASSED = 0, EXIT_FAILED = 1, EXIT_UNKNOWN = 2, EXIT_USAGE = 64, EXIT_SIGNALLED = 128 };

struct error {
    char text[4096];
};

void error_write(struct error *err, int errnum, const char *format, ...) PRINTF(3, 4);
void error_prefix(struct error *err, const char *format, ...) PRINTF(2, 3);

static inline int error_returned(void)
{
    return -1;
}

/* Both yield -1, in a way that the compiler can see. A non-zero `errnum` appends its description. */
#define error_set(err, errnum, ...) (error_write(err, errnum, __VA_ARGS__), error_returned())
/* Puts "CONTEXT: " in front. */
#define error_wrap(err, ...) (error_prefix(err, __VA_ARGS__), error_returned())
