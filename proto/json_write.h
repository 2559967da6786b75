/* proto/json_write.h: writing JSON through yajl. Strings are cleaned on the way, so the output is always
 * valid. Every call takes the member's key, or null inside an array and at the top. */
#pragma once
#include <stdio.h>
#include <yajl/yajl_gen.h>

#include "proto/mem.h"

/* Zeroed, it gathers text for json_written. With `file` set, it passes the text on as it grows. */
struct json_writer {
    FILE *file;
    bool indented;
    yajl_gen generator;
};

void json_open_object(struct json_writer *writer, const char *key);
void json_close_object(struct json_writer *writer);
void json_open_array(struct json_writer *writer, const char *key);
void json_close_array(struct json_writer *writer);

void json_put_null(struct json_writer *writer, const char *key);
void json_put_bool(struct json_writer *writer, const char *key, bool value);
void json_put_int(struct json_writer *writer, const char *key, int64_t value);
/* To three decimals. */
void json_put_real(struct json_writer *writer, const char *key, double value);
/* A negative measure was not taken, and is written as null. */
void json_put_measure(struct json_writer *writer, const char *key, double value);
/* A null `text` is written as null. */
void json_put_string(struct json_writer *writer, const char *key, const char *text);
void json_put_strings(struct json_writer *writer, const char *key, const char *const *texts, size_t count);
/* Not cleaned: for paths and environment values, which must arrive byte for byte. */
void json_put_bytes(struct json_writer *writer, const char *key, const char *bytes, size_t length);

/* Ends the top-level value with a newline, and makes way for another. */
void json_end_line(struct json_writer *writer);
/* What has gathered, followed by a NUL; valid until the next call on the writer. `ret_length` may be null. */
const char *json_written(struct json_writer *writer, size_t *ret_length);
void json_writer_clear(struct json_writer *writer);
void json_writer_drop(struct json_writer *writer);
