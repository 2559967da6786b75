/* Filters. Whatever the input, it can also be escaped into a filter that parses. */
#include "daemon/suite/select.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    SCOPED(suite_drop) struct suite suite = { 0 };
    fuzz_suite(&suite);
    const char *text = arena_strndup(arena, bytes, length);
    const struct filter *filter;
    struct error err;
    if (filter_parse(arena, text, &filter, &err) == 0)
        VEC_EACH (test, &suite.tests)
            test_matches(test, filter);
    SCOPED(buffer_drop) struct buffer escaped = { 0 };
    buffer_printf(&escaped, "Name=no such ");
    filter_escape(&escaped, text_clean(arena, bytes, length));
    if (filter_parse(arena, escaped.bytes, &filter, &err) < 0 || test_matches(suite.tests.items, filter))
        abort();
}
