#include "daemon/control/requests.h"

#include "daemon/control/overview.h"
#include "daemon/control/runners.h"
#include "daemon/control/watch.h"
#include "proto/places.h"

void requests_stop(struct daemon *daemon)
{
    runners_stop(daemon);
    daemon->stopping = true;
    daemon_changed(daemon);
}

static void shutdown_serve(struct peer *peer, const struct request *request)
{
    (void)request;
    peer->stage = PEER_AWAITING;
    if (!peer->daemon->stopping)
        requests_stop(peer->daemon);
    daemon_changed(peer->daemon);
}

/* The others go to a runner. */
static void (*const served_here[N_COMMANDS])(struct peer *peer, const struct request *request) = {
    [COMMAND_WATCH] = watch_serve,
    [COMMAND_STATUS] = overview_serve,
    [COMMAND_CANCEL] = cancel_serve,
    [COMMAND_SHUTDOWN] = shutdown_serve,
};

static int check_can_serve(const struct daemon *daemon, enum command command, struct error *err)
{
    if (command == COMMAND_SHUTDOWN)
        return 0;
    if (daemon->stopping && !served_here[command])
        return error_set(err, 0, "the daemon is shutting down, and started nothing; try again");
    return places_prepare_state(daemon->state_folder, err);
}

void requests_serve(struct peer *peer, const struct request *request, const char *line, size_t length)
{
    struct error err;
    bool allowed = check_can_serve(peer->daemon, request->command, &err) == 0;
    if (allowed && served_here[request->command])
        served_here[request->command](peer, request);
    else if (allowed && runners_start(peer, line, length, &err) == 0)
        peer_drop(peer);
    else
        peer_fail(peer, EXIT_UNKNOWN, &err);
}
