/* A durations file. */
#include <math.h>

#include "daemon/store/durations.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    (void)arena;
    SCOPED(suite_drop) struct suite suite = { 0 };
    fuzz_suite(&suite);
    struct error err;
    int known = durations_apply(fuzz_file(bytes, length), "Shop", NULL, &suite, &err);
    VEC_EACH (test, &suite.tests)
        assert(isfinite(test->expected_ms) && (known > 0 || test->expected_ms < 0));
}
