#include "daemon/store/history.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include "daemon/store/history_debts.h"
#include "daemon/store/history_figures.h"
#include "proto/clock.h"
#include "proto/file.h"
#include "proto/text.h"

enum { LOCK_PATIENCE_MS = 10 * 1000, LOCK_PAUSE_MS = 2 };

struct history *history_load(const char *state_folder, const struct history_key *key)
{
    AUTO_FREE char *path = history_path(state_folder, key);
    struct history *history = history_read(path);
    struct book *book = &history->book;
    book->suite = arena_strdup(&book->arena, key->suite);
    book->framework = arena_strdup(&book->arena, key->framework);
    history->worktree = arena_strdup(&book->arena, key->worktree ?: "");
    history->program = arena_strdup(&book->arena, key->program ?: "");
    return history;
}

struct history_figures history_figures(const struct history *history)
{
    return history->figures;
}

bool history_knows_worktree(const struct history *history)
{
    VEC_EACH (account, &history->accounts)
        if (text_equal(account->worktree, history->worktree))
            return true;
    return false;
}

static void mark_debts(const struct history *history, struct suite *suite, enum debt_kind least)
{
    SCOPED(digest_drop) struct digest digest = digest_of_selection(suite);
    AUTO_FREE enum debt_kind *owed = debts_of(history, &digest);
    SCOPED(key_map_drop) struct key_map marked = { 0 };
    for (size_t at = 0; at < digest.tests.count; at++)
        if (owed[at] >= least)
            key_map_add(&marked, digest.tests.items[at].key, 0);
    VEC_EACH (test, &suite->tests)
        test->failed_last = key_map_get(&marked, digest_key(test->name)) != MAP_ABSENT;
}

void history_mark_failures(const struct history *history, struct suite *suite)
{
    if (debts_include(history, DEBT_NOT_RUN) || debts_include(history, DEBT_FAILED))
        mark_debts(history, suite, DEBT_NOT_RUN);
}

void history_estimate(const struct history *history, struct suite *suite)
{
    if (debts_include(history, DEBT_NOT_RUN))
        mark_debts(history, suite, DEBT_FAILED);
    VEC_EACH (test, &suite->tests) {
        const struct book_test *known = book_test(&history->book, digest_key(test->name));
        if (known && test->expected_ms < 0)
            test->expected_ms = known->ms;
    }
}

/* The lock's holder may have been stopped, and a run does not wait for ever on its history. */
static int lock(int fd, const char *folder, struct error *err)
{
    int64_t deadline_ms = clock_monotonic_ms() + LOCK_PATIENCE_MS;
    while (flock(fd, LOCK_EX | LOCK_NB) < 0) {
        if (errno != EWOULDBLOCK || clock_monotonic_ms() > deadline_ms)
            return error_set(err, errno, "lock %s", folder);
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    return 0;
}

/* Reads afresh under the lock, since another daemon's run may have ended during this one. */
static int update(const char *state_folder, const struct history_key *key, const struct digest *digest,
                  bool false_start, struct error *err)
{
    AUTO_FREE char *folder = history_folder(state_folder, key->repository);
    AUTO_FREE char *path = history_path(state_folder, key);
    if (folder_make(folder, 0700, err) < 0)
        return -1;
    AUTO_CLOSE int folder_fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder_fd < 0)
        return error_set(err, errno, "open %s", folder);
    if (lock(folder_fd, folder, err) < 0)
        return -1;
    SCOPED(history_drop) struct history *history = history_load(state_folder, key);
    if (history->from_later_version)
        return error_set(err, 0, "%s is from a later version of Bobcat; remove it to start afresh", path);
    /* A damaged file stands for debts that are unknown, until a run has found the tests to charge them to. */
    if (history->damaged && digest->tests.count == 0)
        return 0;
    if (false_start)
        debts_note_false_start(history);
    else if (digest->selected > 0 || history->damaged)
        debts_update(history, digest);
    if (digest->result) {
        figures_update(history, digest);
        book_add(&history->book, digest);
        book_forget(&history->book);
    }
    return history_write(history, path, err);
}

int history_begin(const char *state_folder, const struct history_key *key, const struct suite *suite,
                  struct error *err)
{
    SCOPED(digest_drop) struct digest digest = digest_of_selection(suite);
    return update(state_folder, key, &digest, false, err);
}

int history_add(const char *state_folder, const struct history_key *key, const struct result *result,
                bool only_failed, struct error *err)
{
    SCOPED(digest_drop) struct digest digest = digest_of_result(result);
    bool false_start = result->stop != STOP_NONE && !result->planned && !only_failed && key->program;
    return update(state_folder, key, &digest, false_start, err);
}
