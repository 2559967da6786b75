#include "daemon/run/commands.h"

#include "daemon/report/ledger.h"
#include "daemon/store/ledger.h"

static void on_warning(void *session, const char *text)
{
    session_warn(session, "%s", text);
}

enum exit_code command_ledger(struct session *session)
{
    const struct request *request = &session->request;
    enum format format = request->json ? FORMAT_JSON : request->format;
    if (format != FORMAT_TEXT && format != FORMAT_MARKDOWN && format != FORMAT_JSON) {
        struct error err;
        error_write(&err, 0, "the ledger comes as text, markdown or json, not %s", format_names[format]);
        return session_fail(session, EXIT_USAGE, &err);
    }
    struct ledger_warnings warnings = { on_warning, session };
    SCOPED(ledger_drop) struct ledger ledger = { 0 };
    SCOPED(ledger_drop) struct ledger baseline = { 0 };
    if (request->from.count > 0)
        ledger_from_folders(&ledger, (struct string_list){ request->from.items, request->from.count },
                            warnings);
    else
        ledger_from_history(&ledger, session->state_folder, session->repository.root, warnings);
    if (request->baseline)
        ledger_from_folders(&baseline, (struct string_list){ &request->baseline, 1 }, warnings);
    /* Against a baseline that is missing, as on a first build, every flake would look new. */
    ledger_write(&ledger, baseline.books.count > 0 ? &baseline : NULL, format, session->out);
    return EXIT_PASSED;
}
