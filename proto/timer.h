/* proto/timer.h: libevent's timers, in milliseconds. */
#pragma once
#include <event2/event.h>

/* Also moves a timer that is pending. A negative time is no time. */
void timer_start(struct event *timer, int64_t ms);
void timer_drop(struct event **timer);
