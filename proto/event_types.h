/* proto/event_types.h: the keys of each type of event, for the writer and the reader in event.c. */
#pragma once
#include "proto/event.h"

enum field_kind { FIELD_INT, FIELD_REAL, FIELD_BOOL, FIELD_STRING, FIELD_WORD, FIELD_IDS, FIELD_STRINGS };

struct event_field {
    const char *key;
    enum field_kind kind;
    size_t offset; /* in struct run_event */
    const char *const *words;
    size_t word_count;
};

struct event_shape {
    const char *name;
    const struct event_field *fields; /* ends with a null key */
};

extern const struct event_shape event_shapes[N_EVENT_TYPES];
