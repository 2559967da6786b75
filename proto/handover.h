/* proto/handover.h: how the daemon gives a heavy request to a runner, `bobcatd --runner STATE-FOLDER`.
 * The daemon has answered the hello, and hands over the rest:
 *
 *   RUNNER_REQUEST_FD  a memfd at offset 0, with the request's line and anything that was read after it
 *   RUNNER_CLIENT_FD   the client's socket; the runner answers on it, and ends with `done`
 *   RUNNER_DAEMON_FD   a socket to the daemon. The runner writes run_started and run_finished events to it,
 *                      and `gap` when the journal fails. Its end of file means that the daemon has gone.
 *
 * SIGTERM means that the daemon is shutting down, and SIGUSR1 that someone asked to cancel. */
#pragma once

enum { RUNNER_REQUEST_FD = 0, RUNNER_CLIENT_FD = 3, RUNNER_DAEMON_FD = 4 };
