#include "daemon/run/runner.h"

#include <unistd.h>

#include "daemon/resource/resource.h"
#include "daemon/run/commands.h"
#include "daemon/store/record.h"

static enum exit_code (*const commands[N_COMMANDS])(struct session *) = {
    [COMMAND_RUN] = command_run,       [COMMAND_SWEEP] = command_run,   [COMMAND_LIST] = command_list,
    [COMMAND_REPORT] = command_report, [COMMAND_MERGE] = command_merge, [COMMAND_LEDGER] = command_ledger,
};

int runner_main(const char *state_folder)
{
    SCOPED(session_drop) struct session session;
    struct error err;
    if (session_open(&session, state_folder, &err) < 0) {
        session_answer(&session, session_fail(&session, EXIT_USAGE, &err));
        return EXIT_SUCCESS;
    }
    enum command command = session.request.command;
    session_answer(&session, commands[command] ? commands[command](&session) : EXIT_USAGE);
    if (commands[command] == command_run) {
        records_prune(state_folder);
        /* Only a client's environment may know the engine that holds its containers. */
        resources_reclaim(session.base, state_folder, environ);
    }
    return EXIT_SUCCESS;
}

int reclaim_main(const char *state_folder)
{
    struct event_base *base = must_have(event_base_new());
    resources_reclaim(base, state_folder, environ);
    event_base_free(base);
    return EXIT_SUCCESS;
}
