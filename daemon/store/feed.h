/* daemon/store/feed.h: what is still to be sent to one reader, in order. Stretches of a journal are sent from
 * the file, so a slow reader costs no memory. Callbacks come from the event loop. */
#pragma once
#include <event2/event.h>
#include <sys/types.h>

#include "proto/request.h"

struct feed;

enum feed_state { FEED_DRAINED, FEED_BROKEN };
typedef void feed_fn(void *user, enum feed_state state);

/* Borrows `socket`, and makes it non-blocking. `on_change` may drop the feed. A broken feed discards what it
 * is given. */
struct feed *feed_new(struct event_base *base, int socket, feed_fn *on_change, void *user);
void feed_add_bytes(struct feed *feed, const char *bytes, size_t length);
void feed_add_message(struct feed *feed, const struct message *message);
void feed_add_event(struct feed *feed, const struct run_event *event);
/* The bytes of a file from `from` up to `to`. The feed keeps a descriptor of its own. */
void feed_add_file(struct feed *feed, int fd, off_t from, off_t to);
/* Bytes waiting in memory. */
size_t feed_backlog(const struct feed *feed);
/* Nothing is waiting, or nothing can be sent any more. */
bool feed_idle(const struct feed *feed);
void feed_drop(struct feed **feed);
