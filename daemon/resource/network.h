/* daemon/resource/network.h: one try at a TCP port or an HTTP address, without blocking. */
#pragma once
#include <event2/event.h>

#include "proto/error.h"

struct network_probe;

struct network_target {
    char host[256];
    unsigned port;
    char request[4096]; /* empty for TCP */
};

int network_parse_tcp(const char *text, struct network_target *ret, struct error *err);
int network_parse_url(const char *text, struct network_target *ret, struct error *err);
bool network_is_address(const char *host);

/* `failure` is null when the port is served. `status` is HTTP's, or 0 for TCP. The probe may be
 * dropped here. */
typedef void network_fn(void *user, const char *failure, unsigned status);

/* `address` is numeric. The one callback comes from the event loop. */
struct network_probe *network_probe_start(struct event_base *base, const char *address,
                                          const struct network_target *target, network_fn *done, void *user);
void network_probe_drop(struct network_probe **probe);
