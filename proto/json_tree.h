/* proto/json_tree.h: a small JSON document as a tree that knows its line numbers.
 * Every accessor takes a null node, so a path can be followed without a check at each step. */
#pragma once
#include "proto/json_read.h"

struct json {
    enum json_kind kind;
    unsigned line;
    const char *key;  /* "" unless a member of an object */
    const char *text; /* of a string or a number, as sent, with a NUL after it; else null */
    size_t length;    /* of the text, which may hold NULs; or the number of children */
    double number;
    bool truth;
    struct json *first, *next;
};

/* What people type may have comments, and its errors start with "line N: ". */
enum json_origin { JSON_FROM_PROGRAM, JSON_FROM_PERSON };

int json_parse(struct arena *arena, const char *bytes, size_t length, enum json_origin origin,
               const struct json **ret, struct error *err);

/* NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name being declared. */
#define JSON_EACH(child, node) for (const struct json *child = json_first(node); child; child = child->next)
/* NOLINTEND(bugprone-macro-parentheses) */

const struct json *json_first(const struct json *node);
const struct json *json_get(const struct json *object, const char *key);
/* A member that is absent, or of another kind, gives null, `otherwise` or false. */
const char *json_get_string(const struct json *object, const char *key);
double json_get_real(const struct json *object, const char *key, double otherwise);
int64_t json_get_int(const struct json *object, const char *key, int64_t otherwise);
bool json_get_bool(const struct json *object, const char *key);
