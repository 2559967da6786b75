/* proto/json_read.h: reading JSON through yajl, a token at a time, for whatever grows with the suite.
 * Depth is limited. Strings come as they were sent: pass them through text_clean before keeping them
 * as text. */
#pragma once
#include <string.h>
#include <yajl/yajl_parse.h>

#include "proto/error.h"

enum { JSON_MOST_DEPTH = 64 };

enum json_kind { JSON_NULL, JSON_BOOL, JSON_NUMBER, JSON_STRING, JSON_OBJECT, JSON_ARRAY, JSON_END };

struct json_token {
    enum json_kind kind;
    unsigned depth;   /* 0 for the top value; JSON_END has the depth of what it closes */
    const char *key;  /* cleaned; "" in an array, at the top and for JSON_END */
    const char *text; /* of a string or number; not terminated */
    size_t length;
    bool truth;
};

/* Returns 0, or -1 with `err` set to stop reading. */
typedef int json_token_fn(void *user, const struct json_token *token, struct error *err);

/* Set the first three and zero the rest. */
struct json_reader {
    json_token_fn *on_token;
    void *user;
    bool comments;

    yajl_handle parser;
    unsigned depth;
    struct buffer key;
    struct error *err;
};

/* yajl rescans a token that spans calls, so feed a long string in pieces that grow with it. */
int json_feed(struct json_reader *reader, const char *bytes, size_t length, struct error *err);
/* Fails unless exactly one whole value was fed. Either way, the reader is ready for another. */
int json_finish(struct json_reader *reader, struct error *err);
/* How far into the latest json_feed the parser is, during a callback or after a failure. */
size_t json_position(const struct json_reader *reader);
void json_reader_drop(struct json_reader *reader);

/* One whole value at once. */
int json_read(const char *bytes, size_t length, json_token_fn *on_token, void *user, struct error *err);

/* Zero unless the token is a number; always finite. The integer saturates, and drops a fraction. */
double json_token_real(const struct json_token *token);
int64_t json_token_int(const struct json_token *token);
bool json_token_is(const struct json_token *token, const char *text);

/* Inline, because every token of a suite's results meets it several times. */
static inline bool json_token_has_key(const struct json_token *token, const char *key)
{
    return token->key[0] == key[0] && strcmp(token->key, key) == 0;
}
