/* daemon/report/xml.h: writing XML, fast enough for a line per test. */
#pragma once
#include <stdint.h>
#include <stdio.h>

/* Markup, as it is. */
#define xml_raw(out, markup) fputs_unlocked(markup, out)

/* Anything, as harmless text: what XML forbids becomes its picture or U+FFFD. Null writes nothing. */
void xml_text(FILE *out, const char *text);
/* ` key="value"`. */
void xml_attribute(FILE *out, const char *key, const char *value);
void xml_count(FILE *out, const char *key, int64_t count);
/* `<name>text</name>`, unless the text is null or empty. */
void xml_element(FILE *out, const char *name, const char *text);
/* With leading zeros up to `width`. */
void xml_digits(FILE *out, uint64_t number, int width);
