#include "proto/event.h"

#include <string.h>
#include <sys/param.h>

#include "proto/clock.h"
#include "proto/event_types.h"

const char *event_type_name(enum event_type type)
{
    return event_shapes[type].name;
}

static void write_ids(struct json_writer *writer, const char *key, const struct id_list *ids)
{
    json_open_array(writer, key);
    for (size_t i = 0; i < ids->count; i++)
        json_put_int(writer, NULL, ids->items[i]);
    json_close_array(writer);
}

static void write_strings(struct json_writer *writer, const char *key, const struct string_list *strings)
{
    json_put_strings(writer, key, strings->items, strings->count);
}

static void write_field(struct json_writer *writer, const struct event_field *field, const void *value)
{
    const char *text = NULL;
    switch (field->kind) {
    case FIELD_INT:
        json_put_measure(writer, field->key, (double)*(const int64_t *)value);
        break;
    case FIELD_REAL:
        json_put_measure(writer, field->key, *(const double *)value);
        break;
    case FIELD_BOOL:
        if (*(const bool *)value)
            json_put_bool(writer, field->key, true);
        break;
    case FIELD_STRING:
        text = *(const char *const *)value;
        break;
    case FIELD_WORD:
        text = field->words[*(const unsigned *)value];
        break;
    case FIELD_IDS:
        write_ids(writer, field->key, value);
        break;
    case FIELD_STRINGS:
        write_strings(writer, field->key, value);
        break;
    }
    if (text)
        json_put_string(writer, field->key, text);
}

void event_write(struct json_writer *writer, const struct run_event *event)
{
    const struct event_shape *shape = &event_shapes[event->type];
    json_open_object(writer, NULL);
    json_put_string(writer, "type", shape->name);
    json_put_string(writer, "run", event->run);
    json_put_int(writer, "seq", event->seq);
    json_put_string(writer, "at", clock_format(event->at_ms).text);
    for (const struct event_field *field = shape->fields; field->key; field++)
        write_field(writer, field, (const char *)event + field->offset);
    json_close_object(writer);
    json_end_line(writer);
}

enum event_type event_peek(const char *line, size_t length)
{
    static const char opening[] = "{\"type\":\"";
    size_t skip = strlen(opening);
    const char *end =
        length > skip && memcmp(line, opening, skip) == 0 ? memchr(line + skip, '"', length - skip) : NULL;
    if (!end)
        return EVENT_UNKNOWN;
    size_t name_length = (size_t)(end - line) - skip;
    for (enum event_type type = EVENT_UNKNOWN + 1; type < N_EVENT_TYPES; type++) {
        const char *name = event_shapes[type].name;
        if (name[0] == line[skip] && strlen(name) == name_length &&
            memcmp(name, line + skip, name_length) == 0)
            return type;
    }
    return EVENT_UNKNOWN;
}

struct reading {
    struct arena *arena;
    struct run_event *event;
    const struct event_field *list; /* the one that is open */
    id_vec ids;
    string_vec strings;
};

static void *value_of(struct run_event *event, const struct event_field *field)
{
    return (char *)event + field->offset;
}

static void *copy_items(struct arena *arena, const void *items, size_t count, size_t size)
{
    return count > 0 ? memcpy(arena_alloc(arena, count, size), items, count * size) : NULL;
}

static void close_list(struct reading *reading)
{
    const struct event_field *field = MOVE(reading->list);
    const id_vec *ids = &reading->ids;
    const string_vec *strings = &reading->strings;
    if (field->kind == FIELD_IDS)
        *(struct id_list *)value_of(reading->event, field) =
            (struct id_list){ copy_items(reading->arena, ids->items, ids->count, sizeof(uint32_t)),
                              ids->count };
    else
        *(struct string_list *)value_of(reading->event, field) =
            (struct string_list){ copy_items(reading->arena, strings->items, strings->count, sizeof(char *)),
                                  strings->count };
    reading->ids.count = reading->strings.count = 0;
}

static void read_item(struct reading *reading, const struct json_token *token)
{
    if (token->kind == JSON_STRING)
        VEC_PUSH(&reading->strings, text_clean(reading->arena, token->text, token->length));
    else if (token->kind == JSON_NUMBER)
        VEC_PUSH(&reading->ids, (uint32_t)MIN((uint64_t)json_token_int(token), UINT32_MAX));
}

static void read_field(struct reading *reading, const struct event_field *field,
                       const struct json_token *token)
{
    void *value = value_of(reading->event, field);
    if (field->kind == FIELD_INT && token->kind == JSON_NUMBER)
        *(int64_t *)value = json_token_int(token);
    else if (field->kind == FIELD_REAL && token->kind == JSON_NUMBER)
        *(double *)value = json_token_real(token);
    else if (field->kind == FIELD_BOOL)
        *(bool *)value = token->truth;
    else if (field->kind == FIELD_STRING && token->kind == JSON_STRING)
        *(const char **)value = text_clean(reading->arena, token->text, token->length);
    else if ((field->kind == FIELD_IDS || field->kind == FIELD_STRINGS) && token->kind == JSON_ARRAY)
        reading->list = field;
    for (unsigned word = 0; word < field->word_count; word++)
        if (field->words[word] && json_token_is(token, field->words[word]))
            *(unsigned *)value = word;
}

static void read_member(struct reading *reading, const struct json_token *token)
{
    struct run_event *event = reading->event;
    if (json_token_has_key(token, "run") && token->kind == JSON_STRING) {
        event->run = text_clean(reading->arena, token->text, token->length);
    } else if (json_token_has_key(token, "seq")) {
        event->seq = json_token_int(token);
    } else if (json_token_has_key(token, "at")) {
        event->at_ms = clock_parse(token->text, token->length);
    } else {
        const struct event_field *field = event_shapes[event->type].fields;
        while (field && field->key && !json_token_has_key(token, field->key))
            field++;
        if (field && field->key)
            read_field(reading, field, token);
    }
}

static int on_token(void *user, const struct json_token *token, struct error *err)
{
    struct reading *reading = user;
    if (token->depth == 0 && token->kind != JSON_OBJECT && token->kind != JSON_END)
        return error_set(err, 0, "an event must be a JSON object");
    if (reading->list && token->depth == 1)
        close_list(reading);
    else if (reading->list && token->depth == 2)
        read_item(reading, token);
    else if (token->depth == 1)
        read_member(reading, token);
    return 0;
}

int event_read(struct arena *arena, const char *line, size_t length, struct run_event *ret, struct error *err)
{
    *ret = (struct run_event){ .type = event_peek(line, length) };
    for (const struct event_field *field = event_shapes[ret->type].fields; field && field->key; field++) {
        if (field->kind == FIELD_INT)
            *(int64_t *)value_of(ret, field) = UNMEASURED;
        else if (field->kind == FIELD_REAL)
            *(double *)value_of(ret, field) = UNMEASURED;
    }
    struct reading reading = { .arena = arena, .event = ret };
    int result = json_read(line, length, on_token, &reading, err);
    free(reading.ids.items);
    free(reading.strings.items);
    return result;
}
