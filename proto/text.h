/* proto/text.h: making other people's bytes into text, and numbers into words.
 * Text from outside is cleaned once, where it comes in. From there on it is a valid UTF-8 C string,
 * which may still hold control characters: each output escapes those in its own way. */
#pragma once
#include <stdio.h>

#include "proto/mem.h"

#define TEXT_INVALID UINT32_MAX
#define ZERO_WIDTH_SPACE "\xe2\x80\x8b"

/* Strictly decodes the character at `bytes` and returns its size. A bad byte has size 1, and
 * is TEXT_INVALID. */
size_t text_decode(const char *bytes, size_t length, uint32_t *ret);
/* The length of the longest prefix that is valid UTF-8 without a NUL. */
size_t text_valid_length(const char *bytes, size_t length);
/* Appends `bytes`, with U+FFFD for each NUL and each invalid byte. */
void text_add_clean(struct buffer *buffer, const char *bytes, size_t length);
char *text_clean(struct arena *arena, const char *bytes, size_t length);
/* The longest length up to `most` that does not cut a character. */
size_t text_cut(const char *text, size_t length, size_t most);
/* How many code points; each bad byte counts as one. */
int text_characters(const char *text);

enum text_lines { TEXT_ONE_LINE, TEXT_KEEP_LINES };
/* Writes text that cannot steer a terminal or a CI runner: control characters become their pictures (ESC is
 * U+241B), and a leading `::` and any `##[` or `##vso[` are broken by a zero-width space.
 * With TEXT_KEEP_LINES, every line that is not empty starts with `indent`. */
void text_put_safe(FILE *out, const char *text, enum text_lines lines, const char *indent);
/* The same as a string, without an indent. The caller frees it. */
char *text_safe(const char *text, enum text_lines lines);

bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* Null equals only null. */
bool text_equal(const char *a, const char *b);
/* The position of `word` among `names`, which may hold nulls, or -1. */
int text_index(const char *const *names, size_t count, const char *word);
/* "" for one, else "s". */
const char *text_plural(int64_t count);
/* Appends `lead` and "a, b and 3 more", with at most `most` named; or nothing if there are none. */
void text_add_names(struct buffer *buffer, const char *lead, const char *const *names, size_t count,
                    size_t most);

/* Returned by value, so that `text_duration(ms).text` can be an argument. */
struct short_text {
    char text[40];
};

/* "850 ms", "12.3 s", "4m 05s", "1h 02m". */
struct short_text text_duration(double ms);
/* "512 B", "3.4 MB", "1.2 GB". */
struct short_text text_bytes(int64_t bytes);
/* "exit status 3" or "SIGABRT". */
struct short_text text_exit(int64_t exit_code, int64_t signal);
/* "lane 1, pid 77", or only the lane if the pid is not known. */
struct short_text text_host(int64_t lane, int64_t pid);
