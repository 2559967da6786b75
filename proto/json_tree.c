#include "proto/json_tree.h"

#include <string.h>
#include <sys/param.h>

struct builder {
    struct arena *arena;
    struct json_reader reader;
    const char *bytes;
    size_t length, counted;
    unsigned line;
    struct json *newest[JSON_MOST_DEPTH + 2]; /* at each depth */
};

static unsigned line_at(struct builder *builder, size_t position)
{
    for (position = MIN(position, builder->length); builder->counted < position; builder->counted++)
        builder->line += builder->bytes[builder->counted] == '\n';
    return builder->line;
}

static int add_node(void *user, const struct json_token *token, struct error *err)
{
    (void)err;
    struct builder *builder = user;
    if (token->kind == JSON_END)
        return 0;
    struct json *node = arena_alloc(builder->arena, 1, sizeof *node);
    *node = (struct json){
        .kind = token->kind,
        .line = line_at(builder, json_position(&builder->reader)),
        .key = *token->key ? arena_strdup(builder->arena, token->key) : "",
        .text = token->text ? arena_strndup(builder->arena, token->text, token->length) : NULL,
        .length = token->length,
        .number = json_token_real(token),
        .truth = token->truth,
    };
    if (token->depth > 0) {
        struct json *parent = builder->newest[token->depth - 1];
        *(parent->first ? &builder->newest[token->depth]->next : &parent->first) = node;
        parent->length++;
    }
    builder->newest[token->depth] = node;
    return 0;
}

int json_parse(struct arena *arena, const char *bytes, size_t length, enum json_origin origin,
               const struct json **ret, struct error *err)
{
    struct builder builder = { .arena = arena, .bytes = bytes, .length = length, .line = 1 };
    builder.reader = (struct json_reader){ .on_token = add_node,
                                           .user = &builder,
                                           .comments = origin == JSON_FROM_PERSON };
    int result = json_feed(&builder.reader, bytes, length, err);
    size_t position = result < 0 ? json_position(&builder.reader) : length;
    /* A last line that is a comment needs its newline. */
    if (result == 0)
        result = json_feed(&builder.reader, "\n", 1, err) < 0 ? -1 : json_finish(&builder.reader, err);
    json_reader_drop(&builder.reader);
    if (result < 0)
        return origin == JSON_FROM_PERSON ? error_wrap(err, "line %u", line_at(&builder, position)) : -1;
    *ret = builder.newest[0];
    return 0;
}

const struct json *json_first(const struct json *node)
{
    return node ? node->first : NULL;
}

const struct json *json_get(const struct json *object, const char *key)
{
    JSON_EACH (member, object)
        if (strcmp(member->key, key) == 0)
            return member;
    return NULL;
}

static const struct json *member_of_kind(const struct json *object, const char *key, enum json_kind kind)
{
    const struct json *member = json_get(object, key);
    return member && member->kind == kind ? member : NULL;
}

const char *json_get_string(const struct json *object, const char *key)
{
    const struct json *member = member_of_kind(object, key, JSON_STRING);
    return member ? member->text : NULL;
}

double json_get_real(const struct json *object, const char *key, double otherwise)
{
    const struct json *member = member_of_kind(object, key, JSON_NUMBER);
    return member ? member->number : otherwise;
}

int64_t json_get_int(const struct json *object, const char *key, int64_t otherwise)
{
    const struct json *member = member_of_kind(object, key, JSON_NUMBER);
    if (!member)
        return otherwise;
    return json_token_int(
        &(struct json_token){ .kind = JSON_NUMBER, .text = member->text, .length = member->length });
}

bool json_get_bool(const struct json *object, const char *key)
{
    const struct json *member = member_of_kind(object, key, JSON_BOOL);
    return member && member->truth;
}
