#include "proto/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "proto/text.h"

#define DIGITS "0123456789"
#define YEAR_MS (365 * 24 * 3600e3)

enum { MOST_DIGITS = 15, MOST_LETTERS = 40, LEAST_STEM = 4 };

bool spelling_count(const char *text, int64_t least, int64_t most, int64_t *ret)
{
    size_t digits = strspn(text, DIGITS);
    const char *rest = text + digits;
    if (text_starts(rest, ".0"))
        rest += 1 + strspn(rest + 1, "0");
    if (digits == 0 || digits > MOST_DIGITS || *rest)
        return false;
    *ret = strtoll(text, NULL, 10);
    return *ret >= least && *ret <= most;
}

/* One number and its unit. Returns what follows them, or null. */
static const char *add_time(const char *text, double *ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = { { "ms", 1 }, { "s", 1e3 }, { "m", 60e3 }, { "h", 3600e3 } };
    size_t length = strspn(text, DIGITS);
    if (length == 0)
        return NULL;
    if (text[length] == '.' && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, DIGITS);
    const char *unit = text + length + strspn(text + length, " ");
    for (size_t i = 0; i < LENGTH(units); i++) {
        size_t unit_length = strlen(units[i].name);
        if (strncasecmp(unit, units[i].name, unit_length) == 0) {
            *ms += strtod(text, NULL) * units[i].ms;
            return unit + unit_length + strspn(unit + unit_length, " ");
        }
    }
    return NULL;
}

bool spelling_time(const char *text, int64_t *ret_ms)
{
    double ms = 0;
    if (strcasecmp(text, "off") != 0 && strcmp(text, "0") != 0) {
        do
            text = add_time(text, &ms);
        while (text && *text);
    }
    if (!text || ms > YEAR_MS)
        return false;
    /* A time too short to count must not turn into "off". */
    *ret_ms = ms > 0 && ms < 1 ? 1 : (int64_t)(ms + 1e-6);
    return true;
}

int spelling_word(const char *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strcasecmp(words[i], text) == 0)
            return (int)i;
    return -1;
}

void spelling_list(struct buffer *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_printf(out, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " or ", words[i]);
}

/* Without case or separators, so that stallAfter and stall_after are both stall-after. */
static size_t letters_of(const char *word, char letters[MOST_LETTERS])
{
    size_t count = 0;
    for (; *word && count < MOST_LETTERS; word++)
        if (!strchr("-_ ", *word))
            letters[count++] = (char)tolower((unsigned char)*word);
    return count;
}

/* Each insertion, deletion, change, or swap of neighbours counts as one. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t cost[MOST_LETTERS + 1][MOST_LETTERS + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0) {
                least = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
                least = MIN(least, cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = MIN(least, cost[i - 2][j - 2] + 1);
            cost[i][j] = least;
        }
    }
    return cost[a_length][b_length];
}

void guess_offer(struct guess *guess, const char *word)
{
    char typed[MOST_LETTERS], right[MOST_LETTERS];
    size_t typed_length = letters_of(guess->typed, typed), right_length = letters_of(word, right);
    size_t distance = edit_distance(typed, typed_length, right, right_length);
    bool same_stem = MIN(typed_length, right_length) >= LEAST_STEM && memcmp(typed, right, LEAST_STEM) == 0;
    bool near = same_stem || distance <= MAX(1, typed_length / 3);
    if (near && (!guess->best || distance < guess->distance)) {
        guess->best = word;
        guess->distance = distance;
    }
}

const char *guess_hint(struct guess *guess, const char *prefix)
{
    if (!guess->best)
        return "";
    snprintf(guess->hint, sizeof guess->hint, "; did you mean '%s%.100s'?", prefix, guess->best);
    return guess->hint;
}
