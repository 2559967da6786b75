#include "daemon/control/overview.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/control/runners.h"
#include "daemon/store/runs.h"
#include "proto/clock.h"

enum { RECENT_RUNS = 10, SHORT_ID_LENGTH = 8, SUITE_MOST_COLUMNS = 40 };

struct overview {
    struct arena arena;
    string_vec folders;
    VEC(struct run_status) runs;
    size_t ended;
};

static void overview_drop(struct overview *overview)
{
    free(overview->folders.items);
    free(overview->runs.items);
    arena_drop(&overview->arena);
}

static int add_stored(struct overview *overview, const char *folder, struct error *err)
{
    AUTO_CLOSE int fd = run_open(folder, STATUS_FILE);
    if (fd < 0)
        return errno == ENOENT ? 0 : error_set(err, errno, "read the run in %s", folder);
    struct run_status status;
    if ((overview->ended >= RECENT_RUNS && run_holder(fd) < 0) ||
        status_read(&overview->arena, fd, &status, err) < 0)
        return 0;
    status.folder = folder;
    overview->ended += !status_is_live(&status);
    VEC_PUSH(&overview->runs, status);
    return 0;
}

static int live_then_newest(const void *first, const void *second)
{
    const struct run_status *a = first, *b = second;
    if (status_is_live(a) != status_is_live(b))
        return status_is_live(a) ? -1 : 1;
    int older = (a->started_ms < b->started_ms) - (a->started_ms > b->started_ms);
    return status_is_live(a) ? -older : older;
}

static int gather(struct overview *overview, const struct daemon *daemon, struct error *err)
{
    if (runs_list(&overview->arena, daemon->state_folder, RUNS_READY, &overview->folders, err) < 0)
        return -1;
    VEC_EACH (folder, &overview->folders)
        if (add_stored(overview, *folder, err) < 0)
            return -1;
    for (const struct told_run *run = TAILQ_FIRST(&daemon->told_runs); run; run = TAILQ_NEXT(run, link))
        if (!run->recorded)
            VEC_PUSH(&overview->runs, run->status);
    if (overview->runs.count > 1)
        qsort(overview->runs.items, overview->runs.count, sizeof *overview->runs.items, live_then_newest);
    return 0;
}

static void put_text(FILE *out, const char *before, const char *text)
{
    if (!text)
        return;
    fputs(before, out);
    text_put_safe(out, text, TEXT_ONE_LINE, "");
}

static const char *title_of(struct arena *arena, const struct run_status *run)
{
    return arena_printf(arena, "%s%s%s%s%s", run->suite ?: "-", run->framework ? " " : "",
                        run->framework ?: "", run->shard ? " " : "", run->shard ?: "");
}

static void put_counts(FILE *out, const struct run_status *run)
{
    const char *separator = "";
    for (enum verdict verdict = N_VERDICTS - 1; verdict > VERDICT_NONE; verdict--) {
        if (run->verdicts[verdict] <= 0)
            continue;
        fprintf(out, "%s%lld %s", separator, (long long)run->verdicts[verdict], verdict_names[verdict]);
        separator = ", ";
    }
    if (!*separator)
        fputs("none", out);
}

static void put_progress(FILE *out, const struct run_status *run)
{
    if (run->state == RUN_FINISHED)
        put_counts(out, run);
    else if (run->total > 0)
        fprintf(out, "%lld of %lld", (long long)run->done, (long long)run->total);
    else
        put_text(out, "", run->phase && status_is_live(run) ? run->phase : "-");
}

static void put_lane(FILE *out, const struct lane_status *lane, int64_t now_ms)
{
    fprintf(out, "  lane %-3lld", (long long)lane->lane);
    if (lane->pid < 0) {
        fputs("idle\n", out);
        return;
    }
    fprintf(out, "pid %-8lld %8s %8s", (long long)lane->pid,
            lane->bytes < 0 ? "-" : text_bytes(lane->bytes).text,
            text_duration((double)MAX(now_ms - lane->since_ms, 0)).text);
    put_text(out, "  ", lane->test ?: text_equal(lane->purpose, "discovery") ? "(discovering)" : "(no test)");
    fputc('\n', out);
}

static const char *state_word(const struct run_status *run)
{
    if (run->state != RUN_FINISHED)
        return run_state_names[run->state];
    if (run->stop == STOP_CANCELLED || run->stop == STOP_ABORTED)
        return stop_cause_names[run->stop];
    return run->exit_code == EXIT_PASSED ? "passed" : run->exit_code == EXIT_FAILED ? "failed" : "incomplete";
}

static void put_run(FILE *out, const struct run_status *run, const char *title, int width, int64_t now_ms)
{
    bool live = status_is_live(run);
    char id[SHORT_ID_LENGTH + 1];
    snprintf(id, sizeof id, "%s", run->run);
    put_text(out, "", id);
    fprintf(out, "  %-11s", state_word(run));
    put_text(out, "  ", title);
    fprintf(out, "%*s  %8s ago  %8s  ", MAX(width - text_characters(title), 0), "",
            text_duration((double)MAX(now_ms - run->started_ms, 0)).text,
            text_duration((double)MAX((live ? now_ms : run->updated_ms) - run->started_ms, 0)).text);
    put_progress(out, run);
    if (live || run->exit_code != EXIT_PASSED) {
        put_text(out, "\n  ", run->reason);
        put_text(out, "\n  in      ", live ? run->worktree : NULL);
        put_text(out, "\n  record  ", run->folder);
    }
    fputc('\n', out);
    for (size_t i = 0; i < run->lane_count; i++)
        put_lane(out, &run->lanes[i], now_ms);
}

static void put_table(FILE *out, struct overview *overview)
{
    if (overview->runs.count == 0) {
        fputs("No runs yet.\n", out);
        return;
    }
    int width = (int)strlen("SUITE");
    VEC_EACH (run, &overview->runs)
        width = MAX(width, MIN(text_characters(title_of(&overview->arena, run)), SUITE_MOST_COLUMNS));
    fprintf(out, "%-8s  %-11s  %-*s  %12s  %8s  TESTS\n", "RUN", "STATE", width, "SUITE", "STARTED", "TIME");
    int64_t now_ms = clock_now_ms();
    VEC_EACH (run, &overview->runs)
        put_run(out, run, title_of(&overview->arena, run), width, now_ms);
}

static void put_lines(FILE *out, const struct overview *overview)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    VEC_EACH (run, &overview->runs)
        status_write(&writer, run);
    fputs(json_written(&writer, NULL), out);
}

void overview_serve(struct peer *peer, const struct request *request)
{
    SCOPED(overview_drop) struct overview overview = { 0 };
    struct error err;
    if (gather(&overview, peer->daemon, &err) < 0) {
        peer_fail(peer, EXIT_UNKNOWN, &err);
        return;
    }
    AUTO_FREE char *text = NULL;
    size_t length;
    FILE *out = must_have(open_memstream(&text, &length));
    if (request->json)
        put_lines(out, &overview);
    else
        put_table(out, &overview);
    fclose(out);
    peer_say(peer, MESSAGE_OUTPUT, "%s", text);
    peer_finish(peer, EXIT_PASSED);
}
