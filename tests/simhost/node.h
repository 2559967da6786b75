/* tests/simhost/node.h: a test as the wire shows it. */
#pragma once
#include "tests/simhost/wire.h"

void node_write(struct json_writer *out, const struct result *update);
/* Null for a uid of no test in this process. */
struct test *node_test_of(const char *uid);
