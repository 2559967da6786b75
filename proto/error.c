#include "proto/error.h"

#include <stdio.h>
#include <string.h>

static void error_join(struct error *err, const char *head, const char *tail)
{
    char *text = xasprintf("%s%s%s", head, tail ? ": " : "", tail ? tail : "");
    snprintf(err->text, sizeof err->text, "%s", text);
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
