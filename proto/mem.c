#include "proto/mem.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { ARENA_FIRST_BYTES = 1024, ARENA_MOST_BYTES = 256 * 1024, ARENA_ALIGNMENT = 8, EXIT_NO_MEMORY = 2 };

struct arena_block {
    struct arena_block *older;
    size_t used, size;
    char bytes[];
};

void *must_have(void *block)
{
    if (!block) {
        fprintf(stderr, "%s: out of memory\n", program_invocation_short_name);
        _exit(EXIT_NO_MEMORY);
    }
    return block;
}

void mem_drop(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}

void descriptor_drop(const int *fd)
{
    if (*fd < 0)
        return;
    int saved = errno;
    close(*fd);
    errno = saved;
}

void *xcalloc(size_t count, size_t size)
{
    return must_have(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *block, size_t count, size_t size)
{
    return must_have(reallocarray(block, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return must_have(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return must_have(strndup(text, length));
}

char *xvasprintf(const char *format, va_list arguments)
{
    char *text;
    return must_have(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return text;
}

void *vec_reserve(void *items, size_t wanted, size_t *capacity, size_t size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, MAX(*capacity + *capacity / 2, 4));
    return xreallocarray(items, *capacity, size);
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t length)
{
    buffer->bytes = vec_reserve(buffer->bytes, buffer->length + length + 1, &buffer->capacity, 1);
    if (length > 0)
        memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_add(buffer, text, strlen(text));
    free(text);
}

void buffer_clear(struct buffer *buffer)
{
    buffer->length = 0;
    if (buffer->bytes)
        buffer->bytes[0] = '\0';
}

const char *buffer_text(const struct buffer *buffer)
{
    return buffer->bytes ?: "";
}

void buffer_drop(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){ 0 };
}

static char *arena_take(struct arena *arena, size_t bytes, size_t alignment)
{
    struct arena_block *block = arena->newest;
    size_t start = block ? (block->used + alignment - 1) & ~(alignment - 1) : 0;
    if (!block || start + bytes > block->size) {
        size_t size = MAX(bytes, block ? MIN(block->size * 2, ARENA_MOST_BYTES) : ARENA_FIRST_BYTES);
        block = must_have(malloc(sizeof *block + size));
        *block = (struct arena_block){ .older = arena->newest, .size = size };
        arena->newest = block;
        start = 0;
    }
    block->used = start + bytes;
    return block->bytes + start;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    return memset(arena_take(arena, count * size, ARENA_ALIGNMENT), 0, count * size);
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_take(arena, length + 1, 1);
    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, strlen(text)) : NULL;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = xvasprintf(format, arguments);
    va_end(arguments);
    char *copy = arena_strndup(arena, text, strlen(text));
    free(text);
    return copy;
}

static void free_blocks(struct arena_block *block)
{
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena)
{
    if (!arena->newest)
        return;
    free_blocks(MOVE(arena->newest->older));
    arena->newest->used = 0;
}

void arena_drop(struct arena *arena)
{
    free_blocks(MOVE(arena->newest));
}
