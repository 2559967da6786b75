/* Placeholders. Text without braces comes through as it is. */
#include "proto/placeholder.h"
#include "tests/fuzz/harness.h"

static int port_of(void *user, const char *resource, unsigned port, unsigned lane, struct error *err)
{
    (void)user;
    return text_equal(resource, "db") ? (int)(port + lane) : error_set(err, 0, "no %s", resource);
}

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    const char *text = arena_strndup(arena, bytes, length);
    SCOPED(buffer_drop) struct buffer filled = { 0 };
    struct error err;
    int result = placeholder_fill(&filled, text, &(struct placeholder_values){ 3, port_of, NULL }, &err);
    if (!strpbrk(text, "{}") && (result < 0 || !text_equal(buffer_text(&filled), text)))
        abort();
}
