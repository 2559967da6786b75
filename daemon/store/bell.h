/* daemon/store/bell.h: a call soon after a file changes. It does not say which, so the owner looks again.
 * Changes that come close together ring once. It also rings once a second, because inotify can run out, and
 * tells of a closed file just before that file's locks are gone. */
#pragma once
#include <event2/event.h>
#include <sys/inotify.h>

#include "proto/mem.h"

struct bell;

/* Silent until bell_set. `on_ring` may silence the bell, but not drop it. */
struct bell *bell_new(struct event_base *base, void (*on_ring)(void *user), void *user);
/* `changes` are inotify's. It lasts as long as the file does. */
void bell_attach(struct bell *bell, const char *path, uint32_t changes);
/* A silent bell wakes nobody. */
void bell_set(struct bell *bell, bool ringing);
void bell_drop(struct bell **bell);
