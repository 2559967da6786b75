/* daemon/control/requests.h: who answers which request. */
#pragma once
#include "daemon/control/peer.h"

peer_request_fn requests_serve;
/* Refuses new work, and asks the runs to end. */
void requests_stop(struct daemon *daemon);
