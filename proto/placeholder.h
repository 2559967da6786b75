/* proto/placeholder.h: `{lane}` and `{RESOURCE.port.N}` in a value; `{{` and `}}` are braces. */
#pragma once
#include "proto/error.h"

struct placeholder_values {
    unsigned lane;
    /* Returns the host port that publishes the resource's `port` for this lane, or -1 with `err` set. */
    int (*port)(void *user, const char *resource, unsigned port, unsigned lane, struct error *err);
    void *user;
};

/* Appends the filled text. An error names the placeholder, and never the rest of the value. */
int placeholder_fill(struct buffer *out, const char *text, const struct placeholder_values *values,
                     struct error *err);
