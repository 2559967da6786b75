#include "proto/text.h"

#include <inttypes.h>
#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

size_t text_decode(const char *bytes, size_t length, uint32_t *ret)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    const unsigned char *at = (const unsigned char *)bytes;
    *ret = at[0];
    if (at[0] < 0x80)
        return 1;
    *ret = TEXT_INVALID;
    size_t size = at[0] >= 0xf0 ? 4 : at[0] >= 0xe0 ? 3 : 2;
    if (at[0] < 0xc2 || at[0] > 0xf4 || size > length)
        return 1;
    uint32_t point = at[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 1;
        point = point << 6 | (at[i] & 0x3fU);
    }
    if (point < least[size] || point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff))
        return 1;
    *ret = point;
    return size;
}

/* Eight bytes that are all ASCII and none of them NUL: nearly all text, so worth a test of its own. */
static bool plain_word(const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return ((word | (word - 0x0101010101010101U)) & 0x8080808080808080U) == 0;
}

size_t text_valid_length(const char *bytes, size_t length)
{
    size_t at = 0;
    while (at < length) {
        if (length - at >= sizeof(uint64_t) && plain_word(bytes + at)) {
            at += sizeof(uint64_t);
            continue;
        }
        while (at < length && (signed char)bytes[at] > 0)
            at++;
        uint32_t point = 0;
        size_t size = at < length ? text_decode(bytes + at, length - at, &point) : 0;
        if (point == TEXT_INVALID || point == 0)
            break;
        at += size;
    }
    return at;
}

void text_add_clean(struct buffer *buffer, const char *bytes, size_t length)
{
    for (;;) {
        size_t valid = text_valid_length(bytes, length);
        buffer_add(buffer, bytes, valid);
        if (valid == length)
            return;
        buffer_add(buffer, REPLACEMENT, strlen(REPLACEMENT));
        bytes += valid + 1;
        length -= valid + 1;
    }
}

char *text_clean(struct arena *arena, const char *bytes, size_t length)
{
    if (text_valid_length(bytes, length) == length)
        return arena_strndup(arena, bytes, length);
    SCOPED(buffer_drop) struct buffer clean = { 0 };
    text_add_clean(&clean, bytes, length);
    return arena_strndup(arena, clean.bytes, clean.length);
}

size_t text_cut(const char *text, size_t length, size_t most)
{
    if (length <= most)
        return length;
    while (most > 0 && ((unsigned char)text[most] & 0xc0) == 0x80)
        most--;
    return most;
}

/* Returns how many bytes it took. A CI runner skips any Unicode space before it looks for `::`, so
 * `line_blank` holds until a visible ASCII character has been written. */
static size_t put_character(FILE *out, const char *at, size_t left, bool line_blank)
{
    uint32_t point;
    size_t size = text_decode(at, left, &point);
    if (point < ' ' || point == 0x7f) {
        fputs_unlocked("\xe2\x90", out);
        putc_unlocked(point == 0x7f ? 0xa1 : (int)(0x80 + point), out);
    } else if (point == TEXT_INVALID || (point >= 0x80 && point < 0xa0)) {
        fputs_unlocked(REPLACEMENT, out);
    } else {
        fwrite_unlocked(at, 1, size, out);
    }
    if ((line_blank && text_starts(at, "::")) || text_starts(at, "##[") || text_starts(at, "##vso["))
        fputs_unlocked(ZERO_WIDTH_SPACE, out);
    return size;
}

static size_t plain_length(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] < 0x7f && text[length] != '#')
        length++;
    return length;
}

void text_put_safe(FILE *out, const char *text, enum text_lines lines, const char *indent)
{
    const char *end = text + strlen(text);
    bool line_start = true;
    bool line_blank = true;
    while (text < end) {
        if (text_starts(text, "\r\n"))
            text++;
        if (*text == '\n' && lines == TEXT_KEEP_LINES) {
            putc_unlocked(*text++, out);
            line_start = line_blank = true;
            continue;
        }
        if (line_start && lines == TEXT_KEEP_LINES)
            fputs_unlocked(indent, out);
        line_start = false;
        if (*text == '\n' || *text == '\t') {
            putc_unlocked(lines == TEXT_KEEP_LINES ? '\t' : ' ', out);
            text++;
            continue;
        }
        size_t plain = line_blank ? 0 : plain_length(text);
        bool visible = *text > ' ' && *text < 0x7f;
        fwrite_unlocked(text, 1, plain, out);
        text += plain > 0 ? plain : put_character(out, text, (size_t)(end - text), line_blank);
        line_blank = line_blank && !visible;
    }
}

char *text_safe(const char *text, enum text_lines lines)
{
    char *safe = NULL;
    size_t length;
    FILE *stream = must_have(open_memstream(&safe, &length));
    text_put_safe(stream, text, lines, "");
    fclose(stream);
    return must_have(safe);
}

int text_characters(const char *text)
{
    int count = 0;
    uint32_t point;
    for (const char *end = strchr(text, '\0'); text < end; count++)
        text += text_decode(text, (size_t)(end - text), &point);
    return count;
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text);
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

int text_index(const char *const *names, size_t count, const char *word)
{
    for (size_t i = 0; i < count; i++)
        if (names[i] && strcmp(names[i], word) == 0)
            return (int)i;
    return -1;
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

void text_add_names(struct buffer *buffer, const char *lead, const char *const *names, size_t count,
                    size_t most)
{
    for (size_t i = 0; i < count && i < most; i++)
        buffer_printf(buffer, "%s%s", i == 0 ? lead : ", ", names[i]);
    if (count > most)
        buffer_printf(buffer, " and %zu more", count - most);
}

struct short_text text_duration(double ms)
{
    struct short_text out;
    int64_t seconds = ms < 1e15 ? (int64_t)(ms / 1000 + 0.5) : 0;
    if (ms < 999.5)
        snprintf(out.text, sizeof out.text, "%.0f ms", ms);
    else if (ms < 59950)
        snprintf(out.text, sizeof out.text, "%.1f s", ms / 1000);
    else if (seconds < 3600)
        snprintf(out.text, sizeof out.text, "%dm %02ds", (int)(seconds / 60), (int)(seconds % 60));
    else
        snprintf(out.text, sizeof out.text, "%" PRId64 "h %02dm", seconds / 3600, (int)(seconds / 60 % 60));
    return out;
}

struct short_text text_bytes(int64_t bytes)
{
    static const char *const units[] = { "B", "kB", "MB", "GB", "TB" };
    struct short_text out;
    double amount = (double)bytes;
    size_t unit = 0;
    for (; (amount >= 999.5 || amount <= -999.5) && unit + 1 < LENGTH(units); unit++)
        amount /= 1000;
    snprintf(out.text, sizeof out.text, "%.*f %s", unit > 0 && amount < 10, amount, units[unit]);
    return out;
}

struct short_text text_exit(int64_t exit_code, int64_t signal)
{
    struct short_text out;
    const char *name = signal > 0 ? sigabbrev_np((int)signal) : NULL;
    if (name)
        snprintf(out.text, sizeof out.text, "SIG%s", name);
    else if (signal > 0)
        snprintf(out.text, sizeof out.text, "signal %" PRId64, signal);
    else if (exit_code >= 0)
        snprintf(out.text, sizeof out.text, "exit status %" PRId64, exit_code);
    else
        snprintf(out.text, sizeof out.text, "an unknown exit status");
    return out;
}

struct short_text text_host(int64_t lane, int64_t pid)
{
    struct short_text host;
    if (pid > 0)
        snprintf(host.text, sizeof host.text, "lane %d, pid %d", (int)lane, (int)pid);
    else
        snprintf(host.text, sizeof host.text, "lane %d", (int)lane);
    return host;
}
