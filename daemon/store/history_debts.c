#include "daemon/store/history_debts.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/text.h"

/* For the debt of a test that is not discovered, which another branch may bring back. */
enum { RUNS_KEPT = 500 };

/* The worst and the oldest of what a family's absent tests owe. */
struct bequest {
    enum debt_kind kind;
    uint32_t last_seen;
    bool claimed;
};

/* A worktree's debts, set against the tests of one digest. */
struct reckoning {
    debt_vec debts;       /* borrowed */
    enum debt_kind *owed; /* by the digest's tests */
    bool *claimed;        /* by debt: it lives on in `owed` */
};

static debt_vec own_debts(const struct history *history)
{
    VEC_EACH (worktree, &history->worktrees)
        if (text_equal(worktree->path, history->worktree))
            return worktree->debts;
    return (debt_vec){ 0 };
}

bool debts_include(const struct history *history, enum debt_kind kind)
{
    debt_vec debts = own_debts(history);
    VEC_EACH (debt, &debts)
        if (debt->kind == kind)
            return true;
    return history->damaged && kind == DEBT_NOT_RUN;
}

static void claim_by_name(struct reckoning *reckoning, const struct digest *digest)
{
    SCOPED(key_map_drop) struct key_map places = { 0 };
    key_map_reserve(&places, reckoning->debts.count);
    for (uint32_t at = 0; at < reckoning->debts.count; at++)
        key_map_add(&places, reckoning->debts.items[at].key, at);
    for (size_t at = 0; at < digest->tests.count; at++) {
        uint32_t place = key_map_get(&places, digest->tests.items[at].key);
        if (place >= reckoning->debts.count)
            continue;
        reckoning->owed[at] = MIN((enum debt_kind)reckoning->debts.items[place].kind, DEBT_FAILED);
        reckoning->claimed[place] = true;
    }
}

/* The heirs of a test that has gone are those of its family that have appeared since it was last seen. */
static void claim_by_family(struct reckoning *reckoning, const struct book *book, const struct digest *digest)
{
    SCOPED(key_map_drop) struct key_map places = { 0 };
    AUTO_FREE struct bequest *bequests = xcalloc(reckoning->debts.count, sizeof *bequests);
    for (uint32_t at = 0; at < reckoning->debts.count; at++) {
        const struct debt *debt = &reckoning->debts.items[at];
        if (reckoning->claimed[at])
            continue;
        uint32_t place = key_map_add(&places, debt->family, at);
        bequests[place].kind = MAX(bequests[place].kind, MIN((enum debt_kind)debt->kind, DEBT_FAILED));
        bequests[place].last_seen =
            place == at ? debt->last_seen : MIN(bequests[place].last_seen, debt->last_seen);
    }
    for (size_t at = 0; at < digest->tests.count && places.count > 0; at++) {
        uint32_t place = key_map_get(&places, digest->tests.items[at].family);
        const struct book_test *known = book_test(book, digest->tests.items[at].key);
        if (place == MAP_ABSENT || (known && known->first_seen <= bequests[place].last_seen))
            continue;
        reckoning->owed[at] = MAX(reckoning->owed[at], bequests[place].kind);
        bequests[place].claimed = true;
    }
    for (size_t at = 0; at < reckoning->debts.count; at++)
        if (!reckoning->claimed[at])
            reckoning->claimed[at] =
                bequests[key_map_get(&places, reckoning->debts.items[at].family)].claimed;
}

static struct reckoning reckon(const struct history *history, const struct digest *digest)
{
    struct reckoning reckoning = { .debts = own_debts(history) };
    reckoning.owed = xcalloc(digest->tests.count, sizeof *reckoning.owed);
    reckoning.claimed = xcalloc(reckoning.debts.count, sizeof *reckoning.claimed);
    for (size_t at = 0; at < digest->tests.count && history->damaged; at++)
        reckoning.owed[at] = DEBT_NOT_RUN;
    claim_by_name(&reckoning, digest);
    claim_by_family(&reckoning, &history->book, digest);
    return reckoning;
}

enum debt_kind *debts_of(const struct history *history, const struct digest *digest)
{
    struct reckoning reckoning = reckon(history, digest);
    free(reckoning.claimed);
    return reckoning.owed;
}

static enum debt_kind debt_after(enum debt_kind before, enum verdict verdict)
{
    if (verdict == VERDICT_NONE)
        return before;
    if (verdict == VERDICT_NOT_RUN)
        return MAX(before, DEBT_NOT_RUN);
    return verdict > VERDICT_FLAKY ? DEBT_FAILED : DEBT_NONE;
}

/* Takes the debts, and drops those of worktrees that have been removed. */
static void replace_own_debts(struct history *history, debt_vec debts)
{
    size_t kept = 0;
    VEC_EACH (worktree, &history->worktrees) {
        if (text_equal(worktree->path, history->worktree) ||
            (access(worktree->path, F_OK) < 0 && errno == ENOENT))
            free(worktree->debts.items);
        else
            history->worktrees.items[kept++] = *worktree;
    }
    history->worktrees.count = kept;
    if (debts.count > 0)
        VEC_PUSH(&history->worktrees, (struct worktree_debts){ history->worktree, debts });
    else
        free(debts.items);
}

void debts_update(struct history *history, const struct digest *digest)
{
    struct reckoning reckoning = reckon(history, digest);
    uint32_t serial = history->book.serial + (digest->result && digest->tests.count > 0);
    debt_vec debts = { 0 };
    for (size_t at = 0; at < reckoning.debts.count; at++)
        if (!reckoning.claimed[at] && serial - reckoning.debts.items[at].last_seen <= RUNS_KEPT)
            VEC_PUSH(&debts, reckoning.debts.items[at]);
    for (size_t at = 0; at < digest->tests.count; at++) {
        const struct digest_test *test = &digest->tests.items[at];
        enum debt_kind kind = debt_after(reckoning.owed[at], test->verdict);
        if (kind != DEBT_NONE)
            VEC_PUSH(&debts, (struct debt){ test->key, test->family, serial, kind });
    }
    free(reckoning.owed);
    free(reckoning.claimed);
    replace_own_debts(history, debts);
}
