/* proto/mem.h: allocation that cannot fail, ownership by scope, growing arrays and arenas.
 * Running out of memory ends the process; keepers and the journal make that safe. */
#pragma once
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

/* A drop function takes the address of the variable, and accepts a null one. */
#define SCOPED(drop) __attribute__((cleanup(drop), unused))
#define AUTO_FREE SCOPED(mem_drop)
#define AUTO_CLOSE SCOPED(descriptor_drop)
#define MOVE(pointer)                                                                                        \
    ({                                                                                                       \
        __auto_type moved_ = (pointer);                                                                      \
        (pointer) = NULL;                                                                                    \
        moved_;                                                                                              \
    })

void mem_drop(void *pointer_to_pointer);
void descriptor_drop(const int *fd);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *block, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF(1, 0) __attribute__((returns_nonnull));
/* For what a library allocated: returns `block`, or ends the process if it is null. */
void *must_have(void *block) __attribute__((returns_nonnull));

/* A growing array, empty when zeroed. A push may move the items. */
#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        __typeof__(type) *items;                                                                             \
        size_t count, capacity;                                                                              \
    }
#define VEC_PUSH(vec, ...)                                                                                   \
    ((vec)->items =                                                                                          \
         vec_reserve((vec)->items, (vec)->count + 1, &(vec)->capacity, sizeof(__typeof__(*(vec)->items))),   \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
#define VEC_LAST(vec) (&(vec)->items[(vec)->count - 1])
/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name being declared. */
#define VEC_EACH(item, vec)                                                                                  \
    for (__auto_type item = (vec)->items; item && item < (vec)->items + (vec)->count; item++)
/* NOLINTEND(bugprone-macro-parentheses) */

void *vec_reserve(void *items, size_t wanted, size_t *capacity, size_t size) __attribute__((returns_nonnull));

/* Strings that something else owns, usually an arena. */
typedef VEC(const char *) string_vec;
typedef VEC(uint32_t) id_vec;

/* Bytes, followed by a NUL once anything has been added. Empty when zeroed. */
struct buffer {
    char *bytes;
    size_t length, capacity;
};

void buffer_add(struct buffer *buffer, const char *bytes, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF(2, 3);
void buffer_clear(struct buffer *buffer);
/* Never null. */
const char *buffer_text(const struct buffer *buffer);
void buffer_drop(struct buffer *buffer);

/* Many small things that all end together. Empty when zeroed; nothing in it ever moves. */
struct arena {
    struct arena_block *newest;
};

/* Zeroed, and aligned for pointers and doubles. */
void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* A null `text` gives null. */
char *arena_strdup(struct arena *arena, const char *text);
char *arena_strndup(struct arena *arena, const char *text, size_t length) __attribute__((returns_nonnull));
char *arena_printf(struct arena *arena, const char *format, ...) PRINTF(2, 3)
    __attribute__((returns_nonnull));
/* Forgets the contents, and keeps one block for what comes next. */
void arena_reset(struct arena *arena);
void arena_drop(struct arena *arena);
