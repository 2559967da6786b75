/* daemon/host/message.h: what a host says, taken from a stream of JSON tokens.
 * Test nodes are handed on one by one, and the rest of a message when it ends. All text is clean. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/json_read.h"

/* The most that is kept of an error, a stack trace or an output. The middle gives way to a notice. */
enum { MESSAGE_TEXT_MOST_BYTES = 64 * 1024 };

/* What the host left out is null, or -1. */
struct node {
    const char *uid, *display, *state, *parent;
    const char *type, *type_namespace, *method, *full_name, *file;
    const char *error, *stack_trace, *standard_output, *standard_error;
    double duration_ms;
    int32_t line;
    bool superseded;
    VEC(struct trait) traits;
};

struct message {
    int64_t id; /* of the request that it answers, else 0 */
    const char *method;
    const char *log_level, *log_text;
    const char *error; /* not null if the request failed */
    int64_t pid;
    bool serves_requests; /* false for a controller, which only watches over the real host */
};

/* Set the first two and zero the rest. */
struct message_reader {
    int (*on_node)(void *user, struct node *node, struct error *err);
    void *user;

    struct message message;
    struct node node;
    struct arena message_text, node_text;
    uint8_t places[JSON_MOST_DEPTH + 1]; /* the enum place that holds the tokens of each depth */
};

int message_take(struct message_reader *reader, const struct json_token *token, struct error *err);
/* Forgets reader->message, to make way for the next. */
void message_clear(struct message_reader *reader);
void message_reader_drop(struct message_reader *reader);
