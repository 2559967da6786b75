/* proto/settings_read.h: the levels of bobcat.json and the flags, read into a draft and made into settings.
 * Every error starts with its place: "FILE:LINE: KEY" or "--FLAG". None holds the value of a variable. */
#pragma once
#include "proto/json_tree.h"
#include "proto/request.h"
#include "proto/settings_table.h"

enum { SETTINGS_MOST_ENTRIES = 1000 };

/* Owns all that is read. Set `err`, and zero the rest. */
struct settings_reader {
    struct arena arena;
    VEC(regex_t *) expressions;
    struct error *err;

    enum setting_level level;
    const char *file;   /* null for the flags */
    const char *folder; /* that paths are relative to */
    const char *key;    /* the way to the value being read, such as "suites.orders.lanes"; or null */
};

void settings_reader_drop(struct settings_reader *reader);

/* VEC_PUSH for a list in an arena. A list that is full moves, and leaves its old items as they were. */
#define ARENA_PUSH(arena, vec, ...)                                                                          \
    ((vec)->items = settings_make_room(arena, (vec)->items, (vec)->count, &(vec)->capacity,                  \
                                       sizeof(__typeof__(*(vec)->items))),                                   \
     (vec)->items[(vec)->count] = (__VA_ARGS__), (void)(vec)->count++)
void *settings_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size);

/* settings_value.c: single values. */

const char *settings_place(struct settings_reader *reader, const struct json *node);
int settings_refuse(struct settings_reader *reader, const struct json *node, const char *format, ...)
    PRINTF(3, 4);
/* The text of a string or a number, or null after an error. */
const char *settings_text(struct settings_reader *reader, const struct json *node);
/* Stores a value of any kind up to SETTING_REGEX in its place in `record`. */
int settings_read_value(struct settings_reader *reader, const struct setting *setting,
                        const struct json *node, void *record);
void settings_set_defaults(const struct setting *table, void *record);

/* settings_read.c: objects and lists. */

/* Refuses what is not an object, has too many members, or has a key twice. */
int settings_check_object(struct settings_reader *reader, const struct json *node);
/* Makes `key` part of the way, and returns the way to go back to. */
const char *settings_enter(struct settings_reader *reader, const char *key);
/* Reads one level of the file. `own_key` is the member that the caller reads. */
int settings_read_level(struct settings_reader *reader, const struct json *object, const char *own_key,
                        struct settings_draft *draft);
int settings_read_flags(struct settings_reader *reader, const struct request *request,
                        struct settings_draft *draft);
/* A copy that further levels can be read into. */
struct settings_draft settings_branch(const struct settings_draft *draft);

/* settings_finish.c: what can be known only once every level is in. */

struct settings_use {
    bool all_resources; /* unless `uses` is given */
    bool idle;          /* the suite is not asked for, so the flags need not suit it */
};

int settings_finish(struct settings_reader *reader, const struct settings_draft *draft,
                    struct settings_use use, struct settings *ret);
