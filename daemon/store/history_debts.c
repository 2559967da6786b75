#include "daemon/store/history_debts.h"

#include <errno.h>
#include <string.h>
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

/* An account's debts, set against the tests of one digest. */
struct reckoning {
    debt_vec debts;       /* borrowed */
    enum debt_kind *owed; /* borrowed; by the digest's tests */
    bool *claimed;        /* by debt: it lives on in `owed` */
};

static bool is_local(const struct history *history, const struct account *account)
{
    return text_equal(account->worktree, history->worktree);
}

static bool is_own(const struct history *history, const struct account *account)
{
    return is_local(history, account) && text_equal(account->program, history->program);
}

/* The executable answers for the local accounts from this one on. */
static size_t first_answered_for(const struct history *history)
{
    for (size_t at = 0; at < history->accounts.count; at++)
        if (is_own(history, &history->accounts.items[at]))
            return at;
    return 0;
}

static bool owes_every_test(const struct history *history)
{
    for (size_t at = first_answered_for(history); at < history->accounts.count; at++)
        if (is_local(history, &history->accounts.items[at]) && history->accounts.items[at].false_start)
            return true;
    return history->damaged;
}

bool debts_include(const struct history *history, enum debt_kind kind)
{
    for (size_t at = first_answered_for(history); at < history->accounts.count; at++) {
        const struct account *account = &history->accounts.items[at];
        VEC_EACH (debt, &account->debts)
            if (debt->kind == kind && is_local(history, account))
                return true;
    }
    return kind == DEBT_NOT_RUN && owes_every_test(history);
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
        enum debt_kind kind = MIN((enum debt_kind)reckoning->debts.items[place].kind, DEBT_FAILED);
        reckoning->owed[at] = MAX(reckoning->owed[at], kind);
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

/* Raises `owed` to what the account owes, and returns which of its debts that took up. The caller frees it.
 */
static bool *reckon(const struct history *history, const struct account *account, const struct digest *digest,
                    enum debt_kind *owed)
{
    struct reckoning reckoning = { .debts = account->debts,
                                   .claimed = xcalloc(account->debts.count, sizeof(bool)) };
    reckoning.owed = owed;
    claim_by_name(&reckoning, digest);
    claim_by_family(&reckoning, &history->book, digest);
    return reckoning.claimed;
}

static enum debt_kind *owed_at_least(const struct digest *digest, enum debt_kind least)
{
    enum debt_kind *owed = xcalloc(digest->tests.count, sizeof *owed);
    for (size_t at = 0; at < digest->tests.count; at++)
        owed[at] = least;
    return owed;
}

enum debt_kind *debts_of(const struct history *history, const struct digest *digest)
{
    enum debt_kind *owed = owed_at_least(digest, owes_every_test(history) ? DEBT_NOT_RUN : DEBT_NONE);
    for (size_t at = first_answered_for(history); at < history->accounts.count; at++)
        if (is_local(history, &history->accounts.items[at]))
            free(reckon(history, &history->accounts.items[at], digest, owed));
    return owed;
}

static enum debt_kind debt_after(enum debt_kind before, enum verdict verdict, const struct digest *digest)
{
    if (verdict == VERDICT_NONE)
        return before;
    if (verdict == VERDICT_NOT_RUN)
        return MAX(before, DEBT_NOT_RUN);
    if (verdict > VERDICT_FLAKY || (verdict == VERDICT_FLAKY && digest->fail_on_flaky))
        return DEBT_FAILED;
    return digest->blameless_fault ? DEBT_NOT_RUN : DEBT_NONE;
}

static bool has_gone(const char *path)
{
    return access(path, F_OK) < 0 && errno == ENOENT;
}

/* `claimed` may be null. */
static void write_off(struct account *account, const bool *claimed, uint32_t serial)
{
    size_t kept = 0;
    for (size_t at = 0; at < account->debts.count; at++)
        if (!(claimed && claimed[at]) && serial - account->debts.items[at].last_seen <= RUNS_KEPT)
            account->debts.items[kept++] = account->debts.items[at];
    account->debts.count = kept;
}

/* Moves the executable's account to the end, and closes those that nothing can come of. */
static struct account *open_account(struct history *history)
{
    struct account own = { .worktree = history->worktree, .program = history->program };
    size_t kept = 0;
    VEC_EACH (account, &history->accounts) {
        if (is_own(history, account) && !own.debts.items)
            own.debts = account->debts;
        else if (has_gone(account->worktree) || (account->debts.count == 0 && has_gone(account->program)))
            free(account->debts.items);
        else
            history->accounts.items[kept++] = *account;
    }
    history->accounts.count = kept;
    VEC_PUSH(&history->accounts, own);
    return VEC_LAST(&history->accounts);
}

void debts_update(struct history *history, const struct digest *digest)
{
    uint32_t serial = history->book.serial + (digest->result != NULL);
    AUTO_FREE enum debt_kind *owed = owed_at_least(digest, history->damaged ? DEBT_NOT_RUN : DEBT_NONE);
    for (size_t at = first_answered_for(history); at < history->accounts.count; at++) {
        struct account *account = &history->accounts.items[at];
        if (!is_local(history, account))
            continue;
        AUTO_FREE bool *claimed = reckon(history, account, digest, owed);
        /* An executable that has gone has moved here, as far as their tests are the same. */
        write_off(account, is_own(history, account) || has_gone(account->program) ? claimed : NULL, serial);
    }
    struct account *own = open_account(history);
    for (size_t at = 0; at < digest->tests.count; at++) {
        const struct digest_test *test = &digest->tests.items[at];
        enum debt_kind kind = debt_after(owed[at], test->verdict, digest);
        if (kind != DEBT_NONE)
            VEC_PUSH(&own->debts, (struct debt){ test->key, test->family, serial, kind });
    }
}

/* The account keeps its place, as it has yet to take up what the later ones owe. */
void debts_note_false_start(struct history *history)
{
    VEC_EACH (account, &history->accounts) {
        if (is_own(history, account)) {
            account->false_start = true;
            return;
        }
    }
    VEC_PUSH(&history->accounts, (struct account){ 0 });
    struct account *first = history->accounts.items;
    memmove(first + 1, first, (history->accounts.count - 1) * sizeof *first);
    *first =
        (struct account){ .worktree = history->worktree, .program = history->program, .false_start = true };
}
