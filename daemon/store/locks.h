/* daemon/store/locks.h: turns between runs, first come first served. They are file locks, so they hold across
 * daemons and end with their process. They need nothing written, so they hold on a full or read-only disk. */
#pragma once
#include <event2/event.h>

#include "proto/event.h"

struct locks;

struct locks_spec {
    const char *state_folder, *run_id, *suite;
    struct string_list names; /* any text; all are granted together, so runs cannot deadlock */
    /* From locks_request or the event loop, each time the run in front changes. If that run could not leave
     * its name, both are "unknown". */
    void (*on_wait)(void *user, const char *name, const char *holder_id, const char *holder_suite);
    void *user;
};

/* Joins the queue. What the spec points to must outlive the locks. */
int locks_request(struct event_base *base, const struct locks_spec *spec, struct locks **ret,
                  struct error *err);
/* If not at once, this becomes true during a turn of the event loop. */
bool locks_held(const struct locks *locks);
void locks_drop(struct locks **locks);
