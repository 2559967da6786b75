#include "daemon/control/server.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "daemon/control/listener.h"
#include "daemon/control/requests.h"
#include "daemon/control/runners.h"
#include "daemon/control/service.h"
#include "daemon/control/watch.h"
#include "daemon/store/bell.h"
#include "proto/clock.h"
#include "proto/places.h"
#include "proto/timer.h"

/* Once the runs are over, for slow readers and for reclaiming. */
enum { GRACE_MS = 5000 };

static const int handled_signals[] = { SIGCHLD, SIGTERM, SIGINT, SIGHUP };

struct server {
    struct daemon daemon;
    struct listener *listener; /* null once it is leaving */
    int64_t idle_ms;
    struct event *idle, *grace, *watchdog, *signals[LENGTH(handled_signals)];
    size_t announced_runners;
    bool announced_stop;
};

static void announce(struct server *server, size_t runners)
{
    if (server->daemon.stopping && !server->announced_stop) {
        server->announced_stop = true;
        service_log(LOG_INFO, NULL, "shutting down");
        sd_notify(false, "STOPPING=1\nSTATUS=Shutting down");
    }
    if (runners == server->announced_runners || server->daemon.stopping)
        return;
    server->announced_runners = runners;
    if (runners == 0)
        sd_notify(false, "STATUS=Idle");
    else
        sd_notifyf(false, "STATUS=Serving %zu request%s", runners, text_plural((int64_t)runners));
}

static void start_unless_pending(struct event *timer, int64_t ms)
{
    if (ms != CLOCK_NEVER && !evtimer_pending(timer, NULL))
        timer_start(timer, ms);
}

/* With no run left. A connection that has asked for nothing holds nothing up. */
static void finish_stopping(struct server *server)
{
    struct daemon *daemon = &server->daemon;
    watchers_dismiss(daemon);
    for (struct peer *peer = LIST_FIRST(&daemon->peers); peer; peer = LIST_NEXT(peer, link)) {
        if (peer->stage == PEER_AWAITING) {
            peer_finish(peer, EXIT_PASSED);
        } else if (peer->stage != PEER_FINISHED) {
            peer_say(peer, MESSAGE_ERROR, "the daemon was shut down, and started nothing; try again");
            peer_finish(peer, EXIT_UNKNOWN);
        }
    }
}

static void review(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct server *server = user;
    struct daemon *daemon = &server->daemon;
    size_t runners = runners_count(daemon);
    announce(server, runners);
    if (daemon->stopping)
        listener_drop(&server->listener);
    if (daemon->stopping && runners == 0)
        finish_stopping(server);

    bool idle = runners == 0 && LIST_EMPTY(&daemon->peers);
    if (idle)
        malloc_trim(0);
    if (idle && server->listener)
        start_unless_pending(server->idle, server->idle_ms);
    else
        event_del(server->idle);

    if (!server->listener && idle && LIST_EMPTY(&daemon->runners))
        event_base_loopbreak(daemon->base);
    else if (!server->listener && (idle || (daemon->stopping && runners == 0)))
        start_unless_pending(server->grace, GRACE_MS);
}

static void on_idle(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct server *server = user;
    listener_drop(&server->listener);
    daemon_changed(&server->daemon);
}

static void on_grace_over(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    event_base_loopbreak(user);
}

static void on_signal(evutil_socket_t signal, short what, void *user)
{
    (void)what;
    if (signal == SIGCHLD)
        runners_reap(user);
    else
        requests_stop(user);
}

static void server_init(struct server *server)
{
    struct daemon *daemon = &server->daemon;
    struct event_base *base = daemon->base = must_have(event_base_new());
    TAILQ_INIT(&daemon->told_runs);
    daemon->state_folder = places_state();
    daemon->review = must_have(evtimer_new(base, review, server));
    server->idle = must_have(evtimer_new(base, on_idle, server));
    server->grace = must_have(evtimer_new(base, on_grace_over, base));
    server->watchdog = service_watchdog(base);
    for (size_t i = 0; i < LENGTH(handled_signals); i++) {
        server->signals[i] = must_have(evsignal_new(base, handled_signals[i], on_signal, daemon));
        event_add(server->signals[i], NULL);
    }
}

static void server_drop(struct server *server)
{
    struct daemon *daemon = &server->daemon;
    listener_drop(&server->listener);
    for (struct peer *peer = LIST_FIRST(&daemon->peers), *next; peer; peer = next) {
        next = LIST_NEXT(peer, link);
        peer_drop(peer);
    }
    runners_drop(daemon);
    bell_drop(&daemon->bell);
    for (size_t i = 0; i < LENGTH(handled_signals); i++)
        event_free(server->signals[i]);
    timer_drop(&server->watchdog);
    event_free(server->grace);
    event_free(server->idle);
    event_free(daemon->review);
    event_base_free(daemon->base);
    free(daemon->state_folder);
}

static int listen_in_foreground(struct server *server, const char *path, struct error *err)
{
    if (places_prepare_state(server->daemon.state_folder, err) < 0)
        return -1;
    int passed = sd_listen_fds(true);
    if (passed != 0 &&
        (passed != 1 || sd_is_socket_unix(SD_LISTEN_FDS_START, SOCK_STREAM, true, NULL, 0) <= 0))
        return error_set(err, 0, "systemd must pass exactly one listening Unix stream socket");
    int socket = passed ? SD_LISTEN_FDS_START : places_listen(path, err);
    if (socket < 0)
        return -1;
    server->listener = listener_new(&server->daemon, socket, passed ? NULL : path);
    service_log(LOG_INFO, NULL, "version %s is listening on %s, with its state in %s", BOBCAT_VERSION,
                passed ? "systemd's socket" : path, server->daemon.state_folder);
    return 0;
}

static int open_socket(struct server *server, enum server_mode mode, struct error *err)
{
    AUTO_FREE char *path = places_socket();
    if (mode == SERVER_FOREGROUND)
        return listen_in_foreground(server, path, err);
    /* The variable is the client's, and so is the service that it speaks for. */
    unsetenv("NOTIFY_SOCKET");
    if (mode == SERVER_PRIVATE) {
        peer_accept(&server->daemon, DAEMON_SOCKET_FD, requests_serve);
        return 0;
    }
    /* Listening again makes this process, not the client, the peer that others see. */
    if (listen(DAEMON_SOCKET_FD, SOMAXCONN) < 0)
        return error_set(err, errno, "listen on the socket from bobcatctl");
    server->listener = listener_new(&server->daemon, DAEMON_SOCKET_FD, path);
    return 0;
}

/* Each watcher needs a few. Runners take on their client's limits instead. */
static void allow_many_descriptors(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

int server_run(enum server_mode mode, int64_t idle_ms, struct error *err)
{
    if (mode != SERVER_FOREGROUND &&
        sd_is_socket_unix(DAEMON_SOCKET_FD, SOCK_STREAM, mode == SERVER_ON_DEMAND, NULL, 0) <= 0)
        return error_set(err, 0, "only bobcatctl starts the daemon in this way");
    allow_many_descriptors();
    SCOPED(server_drop) struct server server = { .idle_ms = idle_ms };
    server_init(&server);
    if (open_socket(&server, mode, err) < 0)
        return -1;
    if (chdir("/") < 0)
        return error_set(err, errno, "leave the current folder");
    sd_notify(false, "READY=1\nSTATUS=Idle");
    if (places_prepare_state(server.daemon.state_folder, err) == 0)
        runners_reclaim(&server.daemon);
    daemon_changed(&server.daemon);
    return event_base_dispatch(server.daemon.base) < 0 ? error_set(err, errno, "wait for events") : 0;
}
