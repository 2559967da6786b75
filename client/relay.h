/* client/relay.h: passing on text that is already rendered, so that no CI runner finds a command in it. */
#pragma once
#include <stdio.h>

#include "proto/mem.h"

enum relay_mode {
    RELAY_EXACT,
    RELAY_JSON,   /* a marker's bracket becomes an escape, which changes no value */
    RELAY_BROKEN, /* a marker gets a zero-width space */
};

/* Set the mode, and zero the rest. A marker may be split between calls. */
struct relay {
    enum relay_mode mode;
    char recent[5]; /* the last bytes, the newest last */
    bool line_begun, leading_colon;
};

void relay_write(struct relay *relay, FILE *out, const char *bytes, size_t length);
