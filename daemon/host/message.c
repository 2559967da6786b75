#include "daemon/host/message.h"

#include <string.h>

#include "proto/text.h"

enum place {
    IN_NOTHING,
    IN_UNKNOWN,
    IN_MESSAGE,
    IN_PARAMS,
    IN_CHANGES,
    IN_CHANGE,
    IN_NODE,
    IN_TRAITS,
    IN_TRAIT,
    IN_RESULT,
    IN_CAPABILITIES,
    IN_TESTING,
    IN_ERROR,
};

static const struct {
    enum place from;
    const char *key;
    enum json_kind kind;
    enum place to;
} doors[] = {
    { IN_CHANGES, "", JSON_OBJECT, IN_CHANGE },
    { IN_CHANGE, "node", JSON_OBJECT, IN_NODE },
    { IN_NODE, "traits", JSON_ARRAY, IN_TRAITS },
    { IN_TRAITS, "", JSON_OBJECT, IN_TRAIT },
    { IN_NOTHING, "", JSON_OBJECT, IN_MESSAGE },
    { IN_MESSAGE, "params", JSON_OBJECT, IN_PARAMS },
    { IN_PARAMS, "changes", JSON_ARRAY, IN_CHANGES },
    { IN_MESSAGE, "result", JSON_OBJECT, IN_RESULT },
    { IN_RESULT, "capabilities", JSON_OBJECT, IN_CAPABILITIES },
    { IN_CAPABILITIES, "testing", JSON_OBJECT, IN_TESTING },
    { IN_MESSAGE, "error", JSON_OBJECT, IN_ERROR },
};

/* The commonest first. */
static const struct {
    const char *key;
    size_t offset;
} node_texts[] = {
    { "uid", offsetof(struct node, uid) },
    { "display-name", offsetof(struct node, display) },
    { "execution-state", offsetof(struct node, state) },
    { "location.type", offsetof(struct node, type) },
    { "location.method", offsetof(struct node, method) },
    { "location.file", offsetof(struct node, file) },
    { "location.namespace", offsetof(struct node, type_namespace) },
    { "error.message", offsetof(struct node, error) },
    { "error.stacktrace", offsetof(struct node, stack_trace) },
    { "standardOutput", offsetof(struct node, standard_output) },
    { "standardError", offsetof(struct node, standard_error) },
    { "vstest.TestCase.FullyQualifiedName", offsetof(struct node, full_name) },
    { "vstest.TestCase.StandardOutput", offsetof(struct node, standard_output) },
    { "vstest.TestCase.StandardError", offsetof(struct node, standard_error) },
};

static const char *keep_text(struct arena *arena, const struct json_token *token)
{
    enum { HALF = MESSAGE_TEXT_MOST_BYTES / 2 };
    if (token->kind != JSON_STRING)
        return NULL;
    if (token->length <= MESSAGE_TEXT_MOST_BYTES)
        return text_clean(arena, token->text, token->length);
    size_t head = text_cut(token->text, token->length, HALF);
    size_t tail = text_cut(token->text, token->length, token->length - HALF);
    return arena_printf(arena, "%s\n[%s cut]\n%s", text_clean(arena, token->text, head),
                        text_bytes((int64_t)(tail - head)).text,
                        text_clean(arena, token->text + tail, token->length - tail));
}

static void take_node_member(struct message_reader *reader, const struct json_token *token)
{
    struct node *node = &reader->node;
    if (token->kind == JSON_STRING) {
        for (size_t i = 0; i < LENGTH(node_texts); i++) {
            if (json_token_has_key(token, node_texts[i].key)) {
                *(const char **)((char *)node + node_texts[i].offset) = keep_text(&reader->node_text, token);
                return;
            }
        }
    } else if (token->kind == JSON_NUMBER && json_token_has_key(token, "time.duration-ms")) {
        double ms = json_token_real(token);
        node->duration_ms = ms < 0 ? -1 : ms;
    } else if (json_token_has_key(token, "location.line-start")) {
        int64_t line = json_token_int(token);
        node->line = line > 0 && line <= INT32_MAX ? (int32_t)line : -1;
    } else if (json_token_has_key(token, "retry.is-superseded")) {
        node->superseded = token->truth;
    }
}

static void take_trait(struct message_reader *reader, const struct json_token *token)
{
    const char *value = keep_text(&reader->node_text, token);
    VEC_PUSH(&reader->node.traits,
             (struct trait){ arena_strdup(&reader->node_text, token->key), value ?: "" });
}

static void take_message_member(struct message_reader *reader, enum place place,
                                const struct json_token *token)
{
    struct message *message = &reader->message;
    if (place == IN_MESSAGE && json_token_has_key(token, "id"))
        message->id = json_token_int(token);
    else if (place == IN_MESSAGE && json_token_has_key(token, "method"))
        message->method = keep_text(&reader->message_text, token);
    else if (place == IN_MESSAGE && json_token_has_key(token, "error") && token->kind != JSON_NULL)
        message->error = "";
    else if (place == IN_PARAMS && json_token_has_key(token, "level"))
        message->log_level = keep_text(&reader->message_text, token);
    else if (place == IN_PARAMS && json_token_has_key(token, "message"))
        message->log_text = keep_text(&reader->message_text, token);
    else if (place == IN_ERROR && json_token_has_key(token, "message") && token->kind == JSON_STRING)
        message->error = keep_text(&reader->message_text, token);
    else if (place == IN_RESULT && json_token_has_key(token, "processId"))
        message->pid = json_token_int(token);
    else if (place == IN_TESTING && json_token_has_key(token, "supportsDiscovery"))
        message->serves_requests = token->truth;
}

static void enter(struct message_reader *reader, const struct json_token *token)
{
    enum place from = reader->places[token->depth], to = IN_UNKNOWN;
    for (size_t i = 0; i < LENGTH(doors) && to == IN_UNKNOWN; i++)
        if (doors[i].from == from && doors[i].kind == token->kind && json_token_has_key(token, doors[i].key))
            to = doors[i].to;
    reader->places[token->depth + 1] = (uint8_t)to;
    if (to == IN_CHANGE) {
        arena_reset(&reader->node_text);
        reader->node.traits.count = 0;
        reader->node = (struct node){ .duration_ms = -1, .line = -1, .traits = reader->node.traits };
    }
}

static int finish_node(struct message_reader *reader, struct error *err)
{
    struct node *node = &reader->node;
    if (!node->uid)
        return error_set(err, 0, "a test has no uid");
    if (!node->display)
        node->display = node->uid;
    /* One without a state only groups others. */
    return node->state ? reader->on_node(reader->user, node, err) : 0;
}

int message_take(struct message_reader *reader, const struct json_token *token, struct error *err)
{
    if (token->kind == JSON_END)
        return reader->places[token->depth + 1] == IN_CHANGE ? finish_node(reader, err) : 0;
    if (token->depth == 0 && token->kind != JSON_OBJECT)
        return error_set(err, 0, "a message is not a JSON object");
    enum place place = reader->places[token->depth];
    if (place == IN_NODE)
        take_node_member(reader, token);
    else if (place == IN_TRAIT)
        take_trait(reader, token);
    else if (place == IN_CHANGE && json_token_has_key(token, "parent"))
        reader->node.parent = keep_text(&reader->node_text, token);
    else
        take_message_member(reader, place, token);
    if (token->kind == JSON_OBJECT || token->kind == JSON_ARRAY)
        enter(reader, token);
    return 0;
}

void message_clear(struct message_reader *reader)
{
    arena_reset(&reader->message_text);
    reader->message = (struct message){ 0 };
}

void message_reader_drop(struct message_reader *reader)
{
    arena_drop(&reader->message_text);
    arena_drop(&reader->node_text);
    free(reader->node.traits.items);
}
