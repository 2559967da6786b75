/* proto/filter.h: the `dotnet test --filter` language. It knows nothing of tests: the caller
 * supplies values. */
#pragma once
#include "proto/error.h"

struct filter;

/* The error shows the text, and points at the place. The filter lives in `arena`. */
int filter_parse(struct arena *arena, const char *text, const struct filter **ret, struct error *err);
const char *filter_text(const struct filter *filter);

/* Appends every value that `subject` has for `property`. */
typedef void filter_values_fn(const void *subject, const char *property, string_vec *values);
bool filter_holds(const struct filter *filter, filter_values_fn *values, const void *subject);

/* Equality as the language has it: ignoring case, in any script and whatever the locale. */
bool filter_same(const char *a, const char *b);

/* Appends `value` with backslashes, so that a filter reads it back as it is. */
void filter_escape(struct buffer *buffer, const char *value);

typedef VEC(const struct filter *) filter_vec;
