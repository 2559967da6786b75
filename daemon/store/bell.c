#include "daemon/store/bell.h"

#include <unistd.h>

#include "proto/timer.h"

enum { REST_MS = 25, AT_LEAST_EVERY_MS = 1000 };

struct bell {
    int fd;
    struct event *changed, *rested;
    bool ringing;
    void (*on_ring)(void *user);
    void *user;
};

static void on_changed(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct bell *bell = user;
    char changes[4096];
    while (read(bell->fd, changes, sizeof changes) > 0)
        continue;
    timer_start(bell->rested, REST_MS);
    bell->on_ring(bell->user);
}

static void on_rested(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    const struct bell *bell = user;
    timer_start(bell->changed, AT_LEAST_EVERY_MS);
}

struct bell *bell_new(struct event_base *base, void (*on_ring)(void *user), void *user)
{
    struct bell *bell = xcalloc(1, sizeof *bell);
    *bell = (struct bell){ .fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC), .on_ring = on_ring, .user = user };
    bell->changed = must_have(event_new(base, bell->fd, bell->fd < 0 ? 0 : EV_READ, on_changed, bell));
    bell->rested = must_have(evtimer_new(base, on_rested, bell));
    return bell;
}

void bell_attach(struct bell *bell, const char *path, uint32_t changes)
{
    inotify_add_watch(bell->fd, path, changes);
}

void bell_set(struct bell *bell, bool ringing)
{
    if (ringing == bell->ringing)
        return;
    bell->ringing = ringing;
    event_del(bell->rested);
    event_del(bell->changed);
    if (ringing)
        timer_start(bell->changed, AT_LEAST_EVERY_MS);
}

void bell_drop(struct bell **bell)
{
    if (!*bell)
        return;
    event_free((*bell)->changed);
    event_free((*bell)->rested);
    descriptor_drop(&(*bell)->fd);
    free(MOVE(*bell));
}
