/* daemon/control/overview.h: the answer to `status`: the live runs, and then the latest of the others. */
#pragma once
#include "daemon/control/peer.h"

void overview_serve(struct peer *peer, const struct request *request);
