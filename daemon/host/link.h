/* daemon/host/link.h: the JSON-RPC conversation with one host, a request at a time.
 * It greets whoever connects, since a controller process may come before the host that serves requests. */
#pragma once
#include <event2/event.h>
#include <sys/types.h>

#include "daemon/host/message.h"

struct link;

/* None of these may drop the link. */
struct link_callbacks {
    void (*ready)(void *user, pid_t pid);
    int (*node)(void *user, struct node *node, struct error *err);
    /* A warning or an error. */
    void (*logged)(void *user, const char *text);
    /* `error` is null on success. */
    void (*answered)(void *user, const char *error);
    /* Nothing more will come. `nonsense` is null if the host merely hung up. */
    void (*lost)(void *user, const char *nonsense);
};

enum link_request { LINK_DISCOVER, LINK_RUN };

int link_open(struct event_base *base, const struct link_callbacks *callbacks, void *user, struct link **ret,
              struct error *err);
unsigned link_port(const struct link *link);
/* Once ready. With no uids, the request is for every test. */
void link_ask(struct link *link, enum link_request request, const string_vec *uids);
void link_say_exit(struct link *link);
/* Delivers what has arrived: the news that a process has ended can overtake its last words. */
void link_drain(struct link *link);
void link_drop(struct link **link);
