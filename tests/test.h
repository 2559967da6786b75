/* tests/test.h: each file of tests is one program, and TEST registers a test with its main().
 * BUILD_DIR holds the programs under test and SOURCE_DIR the checkout; both are absolute.
 * CK_RUN_CASE=name runs one test. */
#pragma once
#include <check.h>
#include <string.h>

/* Functions to call inside each test's process, before and after the test. Either may be null. */
void test_fixture(void (*before)(void), void (*after)(void));
void test_register(const TTest *test, int repeats);

/* The body runs with `_i` from 0 to repeats - 1. */
#define TEST_EACH(name, repeats)                                                                             \
    static const TTest *name;                                                                                \
    __attribute__((constructor)) static void name##_register(void)                                           \
    {                                                                                                        \
        test_register(name, (int)(repeats));                                                                 \
    }                                                                                                        \
    START_TEST(name)
#define TEST(name) TEST_EACH(name, 1)

#define assert_has(text, part) ck_assert_msg(strstr(text, part), "no '%s' in:\n%.3000s", part, text)
#define assert_lacks(text, part) ck_assert_msg(!strstr(text, part), "'%s' in:\n%.3000s", part, text)
