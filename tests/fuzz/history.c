/* A history file, whatever its checksum, through all that a run asks of it and does to it. */
#include "daemon/store/history_debts.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    (void)arena;
    SCOPED(history_drop) struct history *history = history_read_unchecked(fuzz_file(bytes, length));
    const struct account *first = history->accounts.count > 0 ? history->accounts.items : NULL;
    history->worktree = first ? first->worktree : "/";
    history->program = first && length % 2 ? first->program : "/";
    SCOPED(suite_drop) struct suite suite = { 0 };
    fuzz_suite(&suite);
    history_mark_failures(history, &suite);
    history_estimate(history, &suite);
    VEC_EACH (test, &suite.tests)
        assert(test->expected_ms >= UNMEASURED);
    SCOPED(digest_drop) struct digest digest = digest_of_selection(&suite);
    debts_note_false_start(history);
    debts_update(history, &digest);
    book_forget(&history->book);
}
