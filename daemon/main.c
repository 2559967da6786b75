/* bobcatd: one program in four roles. The daemon starts the others. */
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>

#include "daemon/control/server.h"
#include "daemon/process/process.h"
#include "daemon/run/runner.h"
#include "proto/clock.h"

enum { ON_DEMAND_IDLE_MS = 60 * 1000, IDLE_MOST_SECONDS = 365 * 24 * 3600 };

static const char help[] =
    "Usage: bobcatd [--idle-exit SECONDS]\n"
    "\n"
    "Supervises .NET test suites for bobcatctl, in the foreground.\n"
    "bobcatctl starts a daemon by itself when none is listening.\n"
    "\n"
    "  --idle-exit SECONDS  exit after this long with no run and no client\n"
    "  --help               show this\n"
    "  --version            show the version\n"
    "\n"
    "BOBCAT_SOCKET and BOBCAT_STATE_DIR move the socket and the state. See bobcatd(8).\n";

static int fail(enum exit_code code, const struct error *err)
{
    fputs("bobcatd: ", stderr);
    text_put_safe(stderr, err->text, TEXT_ONE_LINE, "");
    fputs(code == EXIT_USAGE ? "; see bobcatd --help\n" : "\n", stderr);
    return (int)code;
}

static int serve(enum server_mode mode, int64_t idle_ms)
{
    struct error err;
    return server_run(mode, idle_ms, &err) < 0 ? fail(EXIT_UNKNOWN, &err) : 0;
}

static int serve_until_idle(const char *text)
{
    char *end;
    double seconds = strtod(text, &end);
    if (end != text && *end == '\0' && seconds >= 0 && seconds <= IDLE_MOST_SECONDS)
        return serve(SERVER_FOREGROUND, (int64_t)(seconds * 1000));
    struct error err;
    error_write(&err, 0, "--idle-exit needs a number of seconds, not '%s'", text);
    return fail(EXIT_USAGE, &err);
}

int main(int argc, char **argv)
{
    const char *option = argc > 1 ? argv[1] : "";
    if (strcmp(option, "--keeper") == 0)
        return keeper_main(argc, argv);
    /* A reader that has gone and a file at its size limit are errors to handle, not reasons to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    /* Roles start from /proc/self/exe, which ps would show as "exe". */
    prctl(PR_SET_NAME, "bobcatd");

    if (argc == 1)
        return serve(SERVER_FOREGROUND, CLOCK_NEVER);
    if (argc == 2 && strcmp(option, "--on-demand") == 0)
        return serve(SERVER_ON_DEMAND, ON_DEMAND_IDLE_MS);
    if (argc == 2 && strcmp(option, "--private") == 0)
        return serve(SERVER_PRIVATE, CLOCK_NEVER);
    if (argc <= 3 && strcmp(option, "--idle-exit") == 0)
        return serve_until_idle(argc == 3 ? argv[2] : "");
    if (argc == 3 && strcmp(option, "--runner") == 0)
        return runner_main(argv[2]);
    if (argc == 3 && strcmp(option, "--reclaim") == 0)
        return reclaim_main(argv[2]);
    if (strcmp(option, "--help") == 0 || strcmp(option, "-h") == 0)
        return fputs(help, stdout) < 0;
    if (strcmp(option, "--version") == 0)
        return puts("bobcatd " BOBCAT_VERSION) < 0;
    struct error err;
    error_write(&err, 0, "unexpected argument '%s'", argv[argc - 1]);
    return fail(EXIT_USAGE, &err);
}
