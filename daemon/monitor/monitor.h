/* daemon/monitor/monitor.h: publishes a run to a Bobcat console. A console that is absent, slow or dying
 * costs the run nothing, and is never an error. */
#pragma once
#include <event2/event.h>

#include "proto/event.h"

struct monitor;

/* The uid of a test that has been discovered. */
typedef const char *monitor_uid_fn(void *user, uint32_t test);

/* Reads BOBCAT_MONITOR_URL, BOBCAT_MONITOR and BOBCAT_RUN_TAG. Returns null when publishing is off, and every
 * call below accepts that. */
struct monitor *monitor_new(struct event_base *base, monitor_uid_fn *uid_of, void *user);
/* Every event of the run, in order. */
void monitor_publish(struct monitor *monitor, const struct run_event *event);
/* Once, after the last event: runs the event loop until all has been sent, for a quarter of a second
 * at most. */
void monitor_flush(struct monitor *monitor);
void monitor_drop(struct monitor **monitor);
