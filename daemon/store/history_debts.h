/* daemon/store/history_debts.h: which tests have yet to pass in a worktree. Only a pass or a skip settles a
 * debt, and one whose test has changed its name, as a row made from a GUID does, passes to the new rows. */
#pragma once
#include "daemon/store/history_file.h"

bool debts_include(const struct history *history, enum debt_kind kind);
/* What each test of the digest owes in history->worktree. The caller frees it. */
enum debt_kind *debts_of(const struct history *history, const struct digest *digest);
/* Before the digest is added to the book. */
void debts_update(struct history *history, const struct digest *digest);
