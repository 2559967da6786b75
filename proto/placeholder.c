#include "proto/placeholder.h"

#include <string.h>

#include "proto/spelling.h"
#include "proto/text.h"

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

static int fill_word(struct buffer *out, const char *start, size_t length,
                     const struct placeholder_values *values, struct error *err)
{
    AUTO_FREE char *word = xstrndup(start, length);
    if (text_equal(word, "lane")) {
        buffer_printf(out, "%u", values->lane);
        return 0;
    }
    char *dot = strchr(word, '.');
    int64_t port;
    if (!dot || dot == word || !text_starts(dot, ".port.") ||
        !spelling_count(dot + strlen(".port."), 1, UINT16_MAX, &port))
        return error_set(err, 0,
                         "unknown placeholder {%.64s}; there are {lane} and {RESOURCE.port.N}, and {{ and }} "
                         "are braces",
                         word);
    *dot = '\0';
    int published = values->port(values->user, word, (unsigned)port, values->lane, err);
    if (published < 0)
        return error_wrap(err, "{%.64s.port.%u}", word, (unsigned)port);
    buffer_printf(out, "%d", published);
    return 0;
}

int placeholder_fill(struct buffer *out, const char *text, const struct placeholder_values *values,
                     struct error *err)
{
    bool lone_brace = false;
    for (;;) {
        size_t plain = strcspn(text, "{}");
        buffer_add(out, text, plain);
        text += plain;
        if (!*text)
            return 0;
        size_t word = *text == '{' ? strspn(text + 1, WORD_CHARACTERS) : 0;
        if (word > 0 && text[1 + word] == '}') {
            if (fill_word(out, text + 1, word, values, err) < 0)
                return -1;
            text += word + 2;
            continue;
        }
        /* Nested JSON would otherwise lose its last brace without a word. */
        if (lone_brace && text_starts(text, "}}"))
            return error_set(err, 0, "a single { is followed by }}, which is one brace; double every brace");
        bool doubled = text[1] == text[0];
        lone_brace = lone_brace || (*text == '{' && !doubled);
        buffer_add(out, text, 1);
        text += 1 + doubled;
    }
}
