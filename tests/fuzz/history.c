/* The body of a history file, behind a preamble whose checksum fits. */
#include "daemon/store/history_file.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    (void)arena;
    static const char magic[] = "bobcat history\n";
    uint64_t preamble[] = { HISTORY_FORMAT, hash_bytes(0, bytes, length) };
    SCOPED(buffer_drop) struct buffer file = { 0 };
    buffer_add(&file, magic, sizeof magic);
    buffer_add(&file, (const char *)preamble, sizeof preamble);
    buffer_add(&file, bytes, length);
    SCOPED(history_drop) struct history *history = history_read(fuzz_file(file.bytes, file.length));
    history->worktree = "/w";
    SCOPED(suite_drop) struct suite suite = { 0 };
    fuzz_suite(&suite);
    history_mark_failures(history, &suite);
    history_estimate(history, &suite);
    VEC_EACH (test, &suite.tests)
        assert(test->expected_ms >= UNMEASURED);
}
