#include "daemon/run/commands.h"

#include <sys/param.h>
#include <sys/stat.h>

#include "daemon/report/report.h"
#include "daemon/result/merge.h"
#include "daemon/run/score.h"
#include "daemon/run/step_summary.h"
#include "daemon/store/collected.h"
#include "daemon/store/journal.h"
#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/text.h"
#include "proto/uuid.h"

/* The results of one suite and framework. Those that are merges themselves count only if there is
 * no other. */
struct family {
    const char *suite, *framework;
    struct merge *runs, *merges;
};
typedef VEC(struct family) family_vec;

/* The merged run, on its way to its result and its journal. */
struct merged {
    struct session *session;
    struct merge *merge;
    struct result *result;
    struct short_text id;
    int64_t seq;
    char *folder;
    struct draft journal;
    struct json_writer writer;
    enum exit_code code;
};

static void merged_drop(struct merged *merged)
{
    result_drop(&merged->result);
    json_writer_drop(&merged->writer);
    draft_drop(&merged->journal);
    free(merged->folder);
}

static void families_drop(family_vec *families)
{
    VEC_EACH (family, families) {
        merge_drop(&family->runs);
        merge_drop(&family->merges);
    }
    free(families->items);
}

static struct family *family_of(struct session *session, family_vec *families, const struct run_event *header)
{
    VEC_EACH (family, families)
        if (text_equal(family->suite, header->suite) && text_equal(family->framework, header->framework))
            return family;
    VEC_PUSH(families, (struct family){ .suite = arena_strdup(&session->arena, header->suite),
                                        .framework = arena_strdup(&session->arena, header->framework) });
    return VEC_LAST(families);
}

/* An earlier merge into the same place is about to be replaced, and proves nothing of today's shards. */
static bool is_own_output(const struct session *session, const struct result *result, const char *path)
{
    AUTO_FREE char *folder = report_folder(result, session->request.out);
    AUTO_FREE char *output = path_join(folder, JOURNAL_FILE);
    struct stat a;
    struct stat b;
    return stat(path, &a) == 0 && stat(output, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static enum exit_code add_journal(struct session *session, family_vec *families, const char *path)
{
    struct error err;
    SCOPED(result_drop) struct result *result = NULL;
    if (journal_load(path, &result, &err) < 0)
        return session_fail(session, EXIT_UNKNOWN, &err);
    bool is_merge = result->header.names.count > 0;
    if (is_merge && is_own_output(session, result, path))
        return EXIT_PASSED;
    struct family *family = family_of(session, families, &result->header);
    struct merge **merge = is_merge ? &family->merges : &family->runs;
    if (!*merge)
        *merge = merge_new();
    merge_add(*merge, result, path);
    return EXIT_PASSED;
}

static enum exit_code gather(struct session *session, family_vec *families)
{
    enum exit_code worst = EXIT_PASSED;
    struct error err;
    string_vec paths = { 0 };
    VEC_EACH (folder, &session->request.operands) {
        size_t before = paths.count;
        if (collected_find(*folder, JOURNAL_FILE, &session->arena, &paths, &err) < 0 ||
            (paths.count == before &&
             error_set(&err, 0, "%s holds no " JOURNAL_FILE ": merge takes the folders that --out wrote",
                       *folder) < 0))
            worst = session_fail(session, EXIT_UNKNOWN, &err);
    }
    VEC_EACH (path, &paths) {
        enum exit_code code = add_journal(session, families, *path);
        worst = MAX(worst, code);
    }
    free(paths.items);
    return worst;
}

/* Writing is all that merge is for, so a failure to write is a failure of the command. */
static void fail(struct merged *merged, const struct error *err)
{
    merged->code = session_fail(merged->session, EXIT_UNKNOWN, err);
}

static void open_journal(struct merged *merged)
{
    struct error err;
    merged->folder = report_folder(merged->result, merged->session->request.out);
    AUTO_FREE char *path = path_join(merged->folder, JOURNAL_FILE);
    report_clear(merged->folder);
    if (folder_make(merged->folder, 0777, &err) < 0 || draft_open(&merged->journal, path, &err) < 0)
        fail(merged, &err);
    merged->writer.file = merged->journal.out;
}

static void on_merged_event(void *user, struct run_event *event)
{
    struct merged *merged = user;
    event->run = merged->id.text;
    event->seq = ++merged->seq;
    result_fold(merged->result, event);
    if (event->type == EVENT_RUN_STARTED)
        open_journal(merged);
    if (merged->journal.out)
        event_write(&merged->writer, event);
}

static void on_shard_event(void *user, const struct run_event *event)
{
    merge_event(user, event);
}

static void replay(struct merged *merged)
{
    struct error err;
    merge_begin(merged->merge, on_merged_event, merged);
    for (const char *path; (path = merge_next(merged->merge));)
        if (journal_replay(path, on_shard_event, merged->merge, &err) < 0)
            fail(merged, &err);
    enum exit_code worst = merge_end(merged->merge);
    struct run_event finished = result_finished_event(merged->result);
    finished.exit_code = MAX(finished.exit_code, (int64_t)worst);
    finished.at_ms = merged->result->started_at_ms + merged->result->wall_ms;
    on_merged_event(merged, &finished);
    merged->code = MAX(merged->code, (enum exit_code)finished.exit_code);
}

static void publish(struct merged *merged)
{
    struct session *session = merged->session;
    struct error err;
    if (merged->journal.out && (report_write_all(merged->result, merged->folder, &err) < 0 ||
                                draft_commit(&merged->journal, &err) < 0))
        fail(merged, &err);
    if (step_summary_add(merged->result, &err) < 0)
        session_warn(session, "%s", err.text);
    if (session->request.json)
        report_write_json_line(merged->result, session->out);
    else
        report_summary(merged->result, report_print_line, session->out);
}

static void merge_family(struct session *session, const struct family *family, struct score *score)
{
    SCOPED(merged_drop)
    struct merged merged = { .session = session,
                             .merge = family->runs ?: family->merges,
                             .result = result_new(NULL),
                             .id = uuid_new() };
    replay(&merged);
    if (score->runs > 0 && !session->request.json)
        fputc('\n', session->out);
    publish(&merged);
    score_add(score, merged.result, merged.code);
}

enum exit_code command_merge(struct session *session)
{
    SCOPED(families_drop) family_vec families = { 0 };
    enum exit_code worst = gather(session, &families);
    if (families.count == 0 && worst == EXIT_PASSED) {
        struct error err;
        error_write(&err, 0, "the folders hold nothing but the output of an earlier merge");
        return session_fail(session, EXIT_UNKNOWN, &err);
    }
    SCOPED(score_drop) struct score score = { .worst = worst };
    VEC_EACH (family, &families)
        merge_family(session, family, &score);
    if (!session->request.json)
        score_tell(&score, report_print_line, session->out);
    if (worst != EXIT_PASSED && families.count > 0) {
        fflush(session->out);
        session_send(session, MESSAGE_ERROR, "not every result could be read, so the outcome is unknown");
    }
    return score.worst;
}
