#include "daemon/control/service.h"

#define SD_JOURNAL_SUPPRESS_LOCATION
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <systemd/sd-journal.h>
#include <unistd.h>

#include "proto/text.h"
#include "proto/timer.h"

/* The variable is inherited, so it counts only if it names this very stream. */
static bool stderr_is_journal(void)
{
    struct stat stream;
    if (fstat(STDERR_FILENO, &stream) < 0)
        return false;
    AUTO_FREE char *name = xasprintf("%ju:%ju", (uintmax_t)stream.st_dev, (uintmax_t)stream.st_ino);
    return text_equal(getenv("JOURNAL_STREAM"), name);
}

void service_log(int priority, const char *run_id, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (stderr_is_journal()) {
        sd_journal_send("MESSAGE=%s", text, "PRIORITY=%d", priority, "SYSLOG_IDENTIFIER=bobcatd",
                        run_id ? "BOBCAT_RUN_ID=%s" : NULL, run_id, NULL);
        return;
    }
    fputs("bobcatd: ", stderr);
    text_put_safe(stderr, text, TEXT_ONE_LINE, "");
    fputc('\n', stderr);
}

static void feed_watchdog(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what, (void)user;
    sd_notify(false, "WATCHDOG=1");
}

struct event *service_watchdog(struct event_base *base)
{
    uint64_t limit_us;
    if (sd_watchdog_enabled(false, &limit_us) <= 0)
        return NULL;
    struct event *timer = must_have(event_new(base, -1, EV_PERSIST, feed_watchdog, NULL));
    timer_start(timer, (int64_t)(limit_us / 2000) + 1);
    return timer;
}
