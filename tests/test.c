#include "tests/test.h"

#include <errno.h>

#include "proto/mem.h"

/* Only a hung test reaches this, however busy the machine. */
enum { TEST_TIMEOUT_S = 180, MESSAGE_BYTES = 64 * 1024 };

struct registered {
    const TTest *test;
    int repeats;
};

struct fixture {
    void (*before)(void);
    void (*after)(void);
};

static VEC(struct registered) tests;
static VEC(struct fixture) fixtures;

void test_register(const TTest *test, int repeats)
{
    VEC_PUSH(&tests, (struct registered){ test, repeats });
}

void test_fixture(void (*before)(void), void (*after)(void))
{
    VEC_PUSH(&fixtures, (struct fixture){ before, after });
}

int main(void)
{
    Suite *suite = suite_create(program_invocation_short_name);
    VEC_EACH (entry, &tests) {
        TCase *one = tcase_create(entry->test->name);
        tcase_set_timeout(one, TEST_TIMEOUT_S);
        VEC_EACH (fixture, &fixtures)
            tcase_add_checked_fixture(one, fixture->before, fixture->after);
        tcase_add_loop_test(one, entry->test, 0, entry->repeats);
        suite_add_tcase(suite, one);
    }
    check_set_max_msg_size(MESSAGE_BYTES);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_failed(runner) == 0 && srunner_ntests_run(runner) > 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
