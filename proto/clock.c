#include "proto/clock.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

enum {
    SECONDS_LENGTH = sizeof "2027-01-04T09:30:00" - 1,
    STAMP_LENGTH = SECONDS_LENGTH + sizeof ".250Z" - 1
};

/* Events come by the thousand within a second, and the calendar is slow. */
static struct {
    time_t second;
    struct short_text stamp;
} latest = { .second = -1 };

static int64_t read_ms(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t clock_monotonic_ms(void)
{
    return read_ms(CLOCK_MONOTONIC);
}

int64_t clock_now_ms(void)
{
    static int64_t offset_ms;
    if (offset_ms == 0)
        offset_ms = read_ms(CLOCK_REALTIME) - clock_monotonic_ms();
    return clock_monotonic_ms() + offset_ms;
}

struct timeval clock_timeval(int64_t ms)
{
    ms = MAX(ms, 0);
    return (struct timeval){ .tv_sec = ms / 1000, .tv_usec = ms % 1000 * 1000 };
}

static void remember(time_t second)
{
    struct tm parts = { 0 };
    gmtime_r(&second, &parts);
    latest.second = second;
    strftime(latest.stamp.text, sizeof latest.stamp.text, "%Y-%m-%dT%H:%M:%S.000Z", &parts);
}

struct short_text clock_format(int64_t at_ms)
{
    at_ms = MAX(at_ms, 0);
    if (at_ms / 1000 != latest.second)
        remember(at_ms / 1000);
    struct short_text out = latest.stamp;
    for (size_t digit = 3; digit > 0; digit--, at_ms /= 10)
        out.text[SECONDS_LENGTH + digit] = (char)('0' + at_ms % 10);
    return out;
}

int64_t clock_parse(const char *text, size_t length)
{
    if (length != STAMP_LENGTH)
        return -1;
    if (latest.second < 0 || memcmp(text, latest.stamp.text, SECONDS_LENGTH) != 0) {
        char seconds[SECONDS_LENGTH + 1] = { 0 };
        struct tm parts = { 0 };
        if (!strptime(memcpy(seconds, text, SECONDS_LENGTH), "%Y-%m-%dT%H:%M:%S", &parts))
            return -1;
        remember(timegm(&parts));
    }
    int64_t at_ms = latest.second;
    for (size_t digit = SECONDS_LENGTH + 1; digit < STAMP_LENGTH - 1; digit++) {
        if (!isdigit((unsigned char)text[digit]))
            return -1;
        at_ms = at_ms * 10 + (text[digit] - '0');
    }
    return MAX(at_ms, -1);
}
