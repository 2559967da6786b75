/* proto/spelling.h: reading what a person typed, and guessing what they meant. */
#pragma once
#include "proto/mem.h"

#define NO_BREAK_SPACE "\xc2\xa0"

/* A whole number within the bounds, as "4" or "4.0". */
bool spelling_count(const char *text, int64_t least, int64_t most, int64_t *ret);
/* "500ms", "1.5s", "5m", "1h" or "1m30s", of at most a year. "off" and "0" are 0. */
bool spelling_time(const char *text, int64_t *ret_ms);
/* The position of `text` among `words`, ignoring case; or -1. */
int spelling_word(const char *text, const char *const *words, size_t count);
/* Appends "a, b or c". */
void spelling_list(struct buffer *out, const char *const *words, size_t count);

/* Set `typed`, zero the rest, and offer every word that would have been right. */
struct guess {
    const char *typed;
    const char *best; /* null while nothing is near enough */
    size_t distance;
    char hint[160];
};

void guess_offer(struct guess *guess, const char *word);
/* "; did you mean 'PREFIXword'?", or "". */
const char *guess_hint(struct guess *guess, const char *prefix);
