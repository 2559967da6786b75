#include "daemon/run/commands.h"

#include "daemon/report/report.h"
#include "daemon/store/journal.h"

/* The exit code says whether there is a report, and the report says how its run went. */
enum exit_code command_report(struct session *session)
{
    const struct request *request = &session->request;
    const char *which = request->operands.count > 0 ? request->operands.items[0] : "last";
    struct error err;
    AUTO_FREE char *id = NULL;
    if (runs_find(session->state_folder, which, session->repository.worktree, &id, &err) < 0)
        return session_fail(session, EXIT_USAGE, &err);
    SCOPED(result_drop) struct result *result = NULL;
    if (runs_load(session->state_folder, id, &result, &err) < 0)
        return session_fail(session, EXIT_UNKNOWN, &err);
    if (request->json)
        report_write_json_line(result, session->out);
    else
        report_write(result, request->format, session->out);
    return EXIT_PASSED;
}
