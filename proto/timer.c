#include "proto/timer.h"

#include "proto/clock.h"

void timer_start(struct event *timer, int64_t ms)
{
    struct timeval delay = clock_timeval(ms);
    event_add(timer, &delay);
}

void timer_drop(struct event **timer)
{
    if (*timer)
        event_free(MOVE(*timer));
}
