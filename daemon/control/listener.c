#include "daemon/control/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/control/requests.h"
#include "proto/timer.h"

enum { ACCEPTS_PER_TURN = 32, REST_MS = 100 };

struct listener {
    struct daemon *daemon;
    int socket;
    int spare; /* given up for a moment, to tell a client that the descriptors have run out */
    char *path;
    struct stat file;
    struct event *readable, *rested;
};

static bool refuse_one(struct listener *listener)
{
    descriptor_drop(&listener->spare);
    int socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
    if (socket >= 0)
        peer_refuse(socket, "the daemon has too many files open; close some watchers, or raise its limit");
    int cause = errno;
    listener->spare = open("/dev/null", O_RDONLY | O_CLOEXEC);
    errno = cause;
    return socket >= 0;
}

/* False, with errno, when no connection could be taken. */
static bool accept_one(struct listener *listener)
{
    int socket = accept4(listener->socket, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return (errno == EMFILE || errno == ENFILE) && refuse_one(listener);
    peer_accept(listener->daemon, socket, requests_serve);
    return true;
}

static void on_readable(evutil_socket_t socket, short what, void *user)
{
    (void)socket, (void)what;
    struct listener *listener = user;
    for (int accepted = 0; accepted < ACCEPTS_PER_TURN; accepted++) {
        if (accept_one(listener))
            continue;
        /* The connection is still there, and would wake the loop again at once. */
        if (errno != EAGAIN) {
            event_del(listener->readable);
            timer_start(listener->rested, REST_MS);
        }
        return;
    }
}

static void on_rested(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    const struct listener *listener = user;
    event_add(listener->readable, NULL);
}

struct listener *listener_new(struct daemon *daemon, int socket, const char *path)
{
    struct listener *listener = xcalloc(1, sizeof *listener);
    *listener = (struct listener){
        .daemon = daemon,
        .socket = socket,
        .spare = open("/dev/null", O_RDONLY | O_CLOEXEC),
        .path = path ? xstrdup(path) : NULL,
        .readable = must_have(event_new(daemon->base, socket, EV_READ | EV_PERSIST, on_readable, listener)),
        .rested = must_have(evtimer_new(daemon->base, on_rested, listener)),
    };
    if (path)
        lstat(path, &listener->file);
    evutil_make_socket_nonblocking(socket);
    event_add(listener->readable, NULL);
    return listener;
}

/* If the file was removed meanwhile, the name may now be another daemon's. */
static void remove_file(const struct listener *listener)
{
    struct stat now;
    if (lstat(listener->path, &now) == 0 && now.st_dev == listener->file.st_dev &&
        now.st_ino == listener->file.st_ino)
        unlink(listener->path);
}

void listener_drop(struct listener **listener)
{
    struct listener *self = MOVE(*listener);
    if (!self)
        return;
    event_free(self->readable);
    event_free(self->rested);
    if (self->path) {
        remove_file(self);
        /* From here on connect fails, even for a client that had already found the file. */
        shutdown(self->socket, SHUT_RD);
        while (accept_one(self))
            continue;
    }
    descriptor_drop(&self->spare);
    close(self->socket);
    free(self->path);
    free(self);
}
