/* daemon/store/ledger.h: filling a ledger, from history or from collected results.
 * What cannot be read is left out with a warning, since a ledger never fails a build. */
#pragma once
#include "daemon/result/ledger.h"

struct ledger_warnings {
    void (*say)(void *user, const char *text);
    void *user;
};

void ledger_from_history(struct ledger *ledger, const char *state_folder, const char *repository,
                         struct ledger_warnings warnings);
/* Every events.ndjson under the folders. A run that is there twice, or as shards and again merged, counts
 * once. */
void ledger_from_folders(struct ledger *ledger, struct string_list folders, struct ledger_warnings warnings);
