/* daemon/run/command_run.c: `run` and `sweep`. The command's runs go one after another. */
#include "daemon/run/commands.h"
#include "daemon/run/phases.h"
#include "daemon/run/targets.h"

/* Nobody would hear of a detached run that has no journal. */
static int detach(struct session *session, const struct stream *stream, struct error *err)
{
    if (stream->journal_problem)
        return error_set(err, 0, "cannot detach without a journal: %s", stream->journal_problem);
    session_send(session, MESSAGE_DETACHED, stream->run_id);
    session_answer(session, EXIT_PASSED);
    return 0;
}

static enum exit_code run_all(struct targets *targets, struct stream *first)
{
    struct session *session = targets->session;
    string_vec out_folders = { 0 };
    SCOPED(score_drop) struct score score = { .worst = EXIT_PASSED };
    for (struct stream *next = first; next;) {
        struct run_spec spec = targets_next(targets);
        SCOPED(run_drop) struct run *run = run_new(session, &spec, next);
        phases_perform(run, &out_folders);
        targets->selected_any = targets->selected_any || run->selected_any;
        /* A cancel that came too late for this run is recorded in the next, so that the last is not green. */
        bool cancelled = session->cancelled && run->stopping;
        /* A watcher of a detached command goes on to the next run, so that must exist before this
         * one ends. */
        next = targets_remain(targets) && !cancelled ? stream_new(session) : NULL;
        phases_finish(run, next ? next->run_id : NULL, &score);
    }
    free(out_folders.items);
    if (!targets_remain(targets))
        return score.worst;
    session_warn(session, "The remaining suites were not run: %s", session->cancel_reason);
    return EXIT_UNKNOWN;
}

enum exit_code command_run(struct session *session)
{
    SCOPED(targets_drop) struct targets targets = { 0 };
    struct error err;
    if (targets_open(&targets, session, &err) < 0)
        return session_fail(session, EXIT_USAGE, &err);
    SCOPED(stream_drop) struct stream *first = stream_new(session);
    if (session->request.detach && detach(session, first, &err) < 0)
        return session_fail(session, EXIT_UNKNOWN, &err);
    return run_all(&targets, MOVE(first));
}
