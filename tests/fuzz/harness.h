/* tests/fuzz/harness.h: each other file here feeds one parser. libFuzzer drives it under `make fuzz`, and
 * `make test` replays corpus/NAME/ through it. A fault is a crash, a sanitizer's report or a
 * broken assert. */
#pragma once
#include <assert.h>
#include <string.h>

#include "daemon/suite/suite.h"
#include "proto/text.h"

/* `bytes` has no terminator. The arena ends with the input. */
void fuzz(const char *bytes, size_t length, struct arena *arena);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A path that reads as these bytes, until the next call. */
const char *fuzz_file(const char *bytes, size_t length);
/* Two tests, Shop.Cart.adds and Shop.Cart.pays. */
void fuzz_suite(struct suite *suite);
void assert_clean(const char *text);
