/* daemon/suite/select.h: filters applied to tests. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/settings.h"

bool test_matches(const struct test *test, const struct filter *filter);

/* Excludes what the filters, `explicit` and `failed` leave out, and sets quarantined, splittable, isolated
 * (also from the trait Isolated=true) and exclusive. `failed` reads failed_last, so history comes first.
 * Returns how many tests are left. */
size_t suite_select(struct suite *suite, const struct settings *settings);
