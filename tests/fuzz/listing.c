/* xUnit's own listing of its tests. */
#include "daemon/host/listing.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    (void)arena;
    struct program program = { .framework = framework_of("\"xunit.v3.core/") };
    SCOPED(listing_drop) struct listing listing = { .program = &program };
    listing_feed(&listing, bytes, length / 2);
    listing_feed(&listing, bytes + length / 2, length - length / 2);
    listing_finish(&listing, true);
    VEC_EACH (test, &listing.tests.tests)
        assert_clean(test->name);
    arena_drop(&program.scratch);
}
