#include "daemon/report/xml.h"

#include <string.h>

#include "proto/text.h"

static bool is_plain(char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '<' && byte != '>' && byte != '&' && byte != '"' &&
           byte != '#' && byte != ':';
}

/* A reader turns a line break in an attribute into a space, unless it is a reference. A report may be printed
 * where a CI runner looks for its commands, so those are broken by a reference too. */
static size_t put_special(FILE *out, const char *text, bool in_attribute)
{
    uint32_t point;
    size_t size = text_decode(text, strnlen(text, 4), &point);
    if (point == '<' || point == '>' || point == '&' || point == '"')
        xml_raw(out, point == '<' ? "&lt;" : point == '>' ? "&gt;" : point == '&' ? "&amp;" : "&quot;");
    else if (text_starts(text, "::") || text_starts(text, "##"))
        xml_raw(out, point == ':' ? "&#58;" : "&#35;");
    else if (point == '\r' || (in_attribute && (point == '\n' || point == '\t')))
        xml_raw(out, point == '\r' ? "&#13;" : point == '\n' ? "&#10;" : "&#9;");
    else if ((point < ' ' && point != '\n' && point != '\t') || point == 0x7f)
        fprintf(out, "\xe2\x90%c", point == 0x7f ? 0xa1 : 0x80 + point);
    else if (point == TEXT_INVALID || (point >= 0x80 && point < 0xa0) || point == 0xfffe || point == 0xffff)
        xml_raw(out, "\xef\xbf\xbd");
    else
        fwrite_unlocked(text, 1, size, out);
    return size;
}

static void put_escaped(FILE *out, const char *text, bool in_attribute)
{
    while (text && *text) {
        size_t plain = 0;
        while (is_plain(text[plain]))
            plain++;
        fwrite_unlocked(text, 1, plain, out);
        text += plain;
        if (*text)
            text += put_special(out, text, in_attribute);
    }
}

void xml_text(FILE *out, const char *text)
{
    put_escaped(out, text, false);
}

static void open_attribute(FILE *out, const char *key)
{
    putc_unlocked(' ', out);
    xml_raw(out, key);
    putc_unlocked('=', out);
    putc_unlocked('"', out);
}

void xml_attribute(FILE *out, const char *key, const char *value)
{
    open_attribute(out, key);
    put_escaped(out, value, true);
    putc_unlocked('"', out);
}

void xml_count(FILE *out, const char *key, int64_t count)
{
    open_attribute(out, key);
    xml_digits(out, (uint64_t)count, 1);
    putc_unlocked('"', out);
}

void xml_element(FILE *out, const char *name, const char *text)
{
    if (!text || !*text)
        return;
    fprintf(out, "<%s>", name);
    xml_text(out, text);
    fprintf(out, "</%s>", name);
}

void xml_digits(FILE *out, uint64_t number, int width)
{
    if (number >= 10 || width > 1)
        xml_digits(out, number / 10, width - 1);
    putc_unlocked((int)('0' + number % 10), out);
}
