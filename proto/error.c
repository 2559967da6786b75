#include "proto/error.h"

#include <stdio.h>
#include <string.h>

#include "proto/text.h"

enum { KEPT_HEAD_BYTES = 2500, KEPT_TAIL_BYTES = 1500 };

static void error_join(struct error *err, const char *head, const char *tail)
{
    char *text = xasprintf("%s%s%s", head, tail ? ": " : "", tail ?: "");
    size_t length = strlen(text);
    /* The cause comes last, so what is too long loses its middle. */
    if (length < sizeof err->text)
        snprintf(err->text, sizeof err->text, "%s", text);
    else
        snprintf(err->text, sizeof err->text, "%.*s...%s", (int)text_cut(text, length, KEPT_HEAD_BYTES), text,
                 text + text_cut(text, length, length - KEPT_TAIL_BYTES));
    free(text);
}

void error_write(struct error *err, int errnum, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *head = xvasprintf(format, arguments);
    va_end(arguments);
    error_join(err, head, errnum ? strerror(errnum) : NULL);
    free(head);
}

void error_prefix(struct error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *head = xvasprintf(format, arguments);
    va_end(arguments);
    error_join(err, head, err->text);
    free(head);
}
