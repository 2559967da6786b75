/* daemon/resource/claim.h: a run's hold on the containers that it makes. It is a locked file, so that whoever
 * can take the lock knows that the run is dead, whichever daemon it belonged to. */
#pragma once
#include "proto/error.h"

#define CLAIM_RUN_LABEL "bobcat.run"

struct claim;

int claim_take(const char *state_folder, const char *run_id, char *const *environment, struct claim **ret,
               struct error *err);
/* With containers left, the file stays for resources_reclaim. */
void claim_release(struct claim **claim, bool containers_left);
