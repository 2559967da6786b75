/* daemon/control/service.h: the daemon's log, and its duties to systemd. Without systemd they
 * cost nothing. */
#pragma once
#include <event2/event.h>
#include <syslog.h>

#include "proto/mem.h"

/* To the journal, with `run_id` (may be null) as a field, when standard error leads there; else to that. */
void service_log(int priority, const char *run_id, const char *format, ...) PRINTF(3, 4);
/* The timer that feeds the watchdog, or null if none is wanted. The caller frees it. */
struct event *service_watchdog(struct event_base *base);
