/* proto/clock.h: time, in milliseconds, and its written form. */
#pragma once
#include <sys/time.h>

#include "proto/text.h"

#define CLOCK_NEVER INT64_MAX

int64_t clock_monotonic_ms(void);
/* Since 1970, and steady: the wall clock is read once, and the monotonic clock advances it. */
int64_t clock_now_ms(void);
/* For libevent's timers. A negative time is no time. */
struct timeval clock_timeval(int64_t ms);

/* "2027-01-04T09:30:00.250Z". */
struct short_text clock_format(int64_t at_ms);
/* Reads only what clock_format writes; anything else is -1. */
int64_t clock_parse(const char *text, size_t length);
