#include "daemon/monitor/monitor.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/monitor/wire.h"
#include "proto/clock.h"
#include "proto/timer.h"

#define DEFAULT_URL "http://localhost:5525"
enum { HEARTBEAT_MS = 10 * 1000, FLUSH_MS = 200, LAST_WORD_MS = 50, TURNS_TO_SEND = 4 };

struct monitor {
    struct event_base *base;
    struct event *heartbeat;
    struct wire wire;
};

static bool is_switched_off(void)
{
    const char *value = getenv("BOBCAT_MONITOR");
    return value &&
           (strcmp(value, "0") == 0 || strcasecmp(value, "off") == 0 || strcasecmp(value, "false") == 0);
}

static void on_heartbeat(evutil_socket_t fd, short what, void *user)
{
    struct monitor *monitor = user;
    (void)fd, (void)what;
    wire_heartbeat(&monitor->wire, clock_now_ms());
}

static void add_consoles(struct monitor *monitor)
{
    const char *given = getenv("BOBCAT_MONITOR_URL");
    AUTO_FREE char *urls = xstrdup(given && *given ? given : DEFAULT_URL);
    char *rest = urls;
    for (const char *url; (url = strsep(&rest, ",; \t\r\n"));) {
        struct console *console = console_new(monitor->base, url);
        if (console)
            VEC_PUSH(&monitor->wire.consoles, console);
    }
}

struct monitor *monitor_new(struct event_base *base, monitor_uid_fn *uid_of, void *user)
{
    if (is_switched_off())
        return NULL;
    struct monitor *monitor = xcalloc(1, sizeof *monitor);
    const char *tag = getenv("BOBCAT_RUN_TAG");
    monitor->base = base;
    monitor->wire = (struct wire){ .uid_of = uid_of, .user = user };
    monitor->wire.tag = arena_strdup(&monitor->wire.arena, tag && *tag ? tag : NULL);
    add_consoles(monitor);
    monitor->heartbeat = must_have(event_new(base, -1, EV_PERSIST, on_heartbeat, monitor));
    timer_start(monitor->heartbeat, HEARTBEAT_MS);
    return monitor;
}

static bool any_console(const struct monitor *monitor, bool (*is)(const struct console *))
{
    VEC_EACH (console, &monitor->wire.consoles)
        if (is(*console))
            return true;
    return false;
}

void monitor_publish(struct monitor *monitor, const struct run_event *event)
{
    if (monitor && any_console(monitor, console_is_heard))
        wire_tell(&monitor->wire, event);
}

static void on_deadline(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    *(bool *)user = true;
}

static void wait_for_consoles(struct monitor *monitor, int64_t most_ms)
{
    bool late = false;
    struct event *deadline = must_have(evtimer_new(monitor->base, on_deadline, &late));
    timer_start(deadline, most_ms);
    while (!late && any_console(monitor, console_is_busy))
        late |= event_base_loop(monitor->base, EVLOOP_ONCE) != 0;
    event_free(deadline);
    /* On a loaded machine the time may have gone to other processes, so what needs no waiting is
     * still done. */
    for (int turn = 0; turn < TURNS_TO_SEND && any_console(monitor, console_is_busy); turn++)
        event_base_loop(monitor->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

void monitor_flush(struct monitor *monitor)
{
    if (!monitor)
        return;
    event_del(monitor->heartbeat);
    int64_t patience_ms = 0;
    VEC_EACH (console, &monitor->wire.consoles)
        if (console_is_busy(*console))
            patience_ms = MAX(patience_ms, FLUSH_MS - console_silence_ms(*console));
    wait_for_consoles(monitor, patience_ms);
    /* A slow console loses progress, but is still sent how the run ended. */
    VEC_EACH (console, &monitor->wire.consoles)
        console_hurry(*console);
    wait_for_consoles(monitor, LAST_WORD_MS);
}

void monitor_drop(struct monitor **monitor)
{
    if (!*monitor)
        return;
    event_free((*monitor)->heartbeat);
    wire_drop(&(*monitor)->wire);
    free(MOVE(*monitor));
}
