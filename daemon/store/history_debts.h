/* daemon/store/history_debts.h: which tests have yet to pass in a worktree. Only a pass or a skip settles a
 * debt, and one whose test has changed its name, as a row made from a GUID does, passes to the new rows.
 *
 * Executables of one name may be two builds of a suite, or two suites. So each has an account that only its
 * own runs settle, and also answers for the accounts of those that have run in its worktree since it did. */
#pragma once
#include "daemon/store/history_file.h"

bool debts_include(const struct history *history, enum debt_kind kind);
/* What each test of the digest owes. The caller frees it. */
enum debt_kind *debts_of(const struct history *history, const struct digest *digest);
/* Before the digest is added to the book. */
void debts_update(struct history *history, const struct digest *digest);
void debts_note_false_start(struct history *history);
