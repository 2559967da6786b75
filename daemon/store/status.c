#include "daemon/store/status.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/runs.h"
#include "proto/clock.h"
#include "proto/json_tree.h"

enum { TEXT_MOST_BYTES = 500, STATUS_MOST_BYTES = 1024 * 1024, READ_TRIES = 5 };

const char *const run_state_names[N_RUN_STATES] = { "starting", "waiting",  "running",
                                                    "stopping", "finished", "interrupted" };

static const char *const count_keys[N_VERDICTS] = {
    [VERDICT_NOT_RUN] = "notRun", [VERDICT_SKIPPED] = "skipped", [VERDICT_PASSED] = "passed",
    [VERDICT_FLAKY] = "flaky",    [VERDICT_FAILED] = "failed",   [VERDICT_INDETERMINATE] = "indeterminate",
};

struct run_status status_new(const char *run_id, const char *folder, const char *worktree)
{
    int64_t now_ms = clock_now_ms();
    return (struct run_status){ .run = run_id,
                                .folder = folder,
                                .worktree = worktree,
                                .started_ms = now_ms,
                                .updated_ms = now_ms,
                                .exit_code = UNMEASURED,
                                .bytes = UNMEASURED };
}

bool status_is_live(const struct run_status *status)
{
    return status->state < RUN_FINISHED;
}

/* Its first line. */
static const char *keep(struct arena *arena, const char *text)
{
    return text ? arena_strndup(arena, text, text_cut(text, strcspn(text, "\n"), TEXT_MOST_BYTES)) : NULL;
}

static struct lane_status describe_lane(const struct result *result, size_t number)
{
    struct lane_status lane = { (int64_t)number, UNMEASURED, UNMEASURED, .since_ms = UNMEASURED };
    if (result->lanes.items[number].host == NO_ID)
        return lane;
    const struct result_host *host = &result->hosts.items[result->lanes.items[number].host];
    lane.pid = host->pid;
    lane.bytes = host->bytes;
    lane.purpose = purpose_names[host->purpose];
    lane.since_ms = result->started_at_ms + host->started_ms;
    return lane;
}

static void update_lanes(struct run_status *status, struct arena *arena, const struct result *result)
{
    status->lane_count = result->finished ? 0 : result->lanes.count;
    status->lanes = arena_alloc(arena, status->lane_count + 1, sizeof *status->lanes);
    for (size_t i = 0; i < status->lane_count; i++)
        status->lanes[i] = describe_lane(result, i);
    flight_vec flights = { 0 };
    result_in_flight(result, &flights);
    VEC_EACH (flight, &flights) {
        if (flight->test == NO_ID || (size_t)flight->lane >= status->lane_count ||
            status->lanes[flight->lane].test)
            continue;
        status->lanes[flight->lane].test = keep(arena, result->suite->tests.items[flight->test].name);
        status->lanes[flight->lane].since_ms = result->started_at_ms + flight->since_ms;
    }
    free(flights.items);
}

static enum run_state state_of(const struct result *result)
{
    if (result->finished)
        return result->stop == STOP_INTERRUPTED ? RUN_INTERRUPTED : RUN_FINISHED;
    if (result->stop != STOP_NONE)
        return RUN_STOPPING;
    return result->waiting_message ? RUN_WAITING : RUN_RUNNING;
}

void status_update(struct run_status *status, struct arena *arena, const struct result *result)
{
    status->state = state_of(result);
    status->stop = result->stop;
    status->suite = keep(arena, result->header.suite);
    status->framework = keep(arena, result->header.framework);
    status->shard = keep(arena, result->header.shard);
    status->phase = result->has_phase && !result->finished ? phase_names[result->phase] : NULL;
    status->reason =
        keep(arena, status->state == RUN_WAITING ? result->waiting_message : result->stop_reason);
    status->next = keep(arena, result->next);
    status->updated_ms = clock_now_ms();
    status->done = result->done;
    status->total = result->total;
    update_lanes(status, arena, result);
    if (result->finished) {
        struct run_event finished = result_finished_event(result);
        status->exit_code = result->recorded_exit_code;
        memcpy(status->verdicts, finished.verdicts, sizeof status->verdicts);
    }
}

static void put_time(struct json_writer *writer, const char *key, int64_t at_ms)
{
    json_put_string(writer, key, at_ms < 0 ? NULL : clock_format(at_ms).text);
}

static void write_lane(struct json_writer *writer, const struct lane_status *lane)
{
    json_open_object(writer, NULL);
    json_put_int(writer, "lane", lane->lane);
    json_put_measure(writer, "pid", (double)lane->pid);
    json_put_measure(writer, "bytes", (double)lane->bytes);
    json_put_string(writer, "purpose", lane->purpose);
    json_put_string(writer, "test", lane->test);
    put_time(writer, "since", lane->since_ms);
    json_close_object(writer);
}

static void write_counts(struct json_writer *writer, const struct run_status *status)
{
    if (status->state != RUN_FINISHED) {
        json_put_null(writer, "counts");
        return;
    }
    json_open_object(writer, "counts");
    for (enum verdict verdict = VERDICT_NOT_RUN; verdict < N_VERDICTS; verdict++)
        json_put_int(writer, count_keys[verdict], status->verdicts[verdict]);
    json_close_object(writer);
}

void status_write(struct json_writer *writer, const struct run_status *status)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "type", "run_status");
    json_put_int(writer, "format", STATUS_FORMAT);
    json_put_string(writer, "run", status->run);
    json_put_string(writer, "state", run_state_names[status->state]);
    json_put_string(writer, "suite", status->suite);
    json_put_string(writer, "framework", status->framework);
    json_put_string(writer, "shard", status->shard);
    json_put_string(writer, "worktree", status->worktree);
    json_put_string(writer, "folder", status->folder);
    put_time(writer, "startedAt", status->started_ms);
    put_time(writer, "updatedAt", status->updated_ms);
    json_put_string(writer, "phase", status->phase);
    json_put_string(writer, "stopped", stop_cause_names[status->stop]);
    json_put_string(writer, "reason", status->reason);
    json_put_int(writer, "done", status->done);
    json_put_int(writer, "total", status->total);
    json_put_measure(writer, "exitCode", (double)status->exit_code);
    write_counts(writer, status);
    json_put_string(writer, "next", status->next);
    json_put_measure(writer, "bytes", (double)status->bytes);
    json_open_array(writer, "lanes");
    for (size_t i = 0; i < status->lane_count; i++)
        write_lane(writer, &status->lanes[i]);
    json_close_array(writer);
    json_close_object(writer);
    json_end_line(writer);
}

static int get_word(const struct json *object, const char *key, const char *const *names, size_t count)
{
    const char *word = json_get_string(object, key);
    return word ? text_index(names, count, word) : -1;
}

static int64_t get_time(const struct json *object, const char *key)
{
    const char *text = json_get_string(object, key);
    return text ? clock_parse(text, strlen(text)) : UNMEASURED;
}

static void read_lanes(struct arena *arena, const struct json *lanes, struct run_status *status)
{
    status->lanes = arena_alloc(arena, lanes ? lanes->length + 1 : 1, sizeof *status->lanes);
    JSON_EACH (lane, lanes)
        status->lanes[status->lane_count++] = (struct lane_status){
            .lane = json_get_int(lane, "lane", UNMEASURED),
            .pid = json_get_int(lane, "pid", UNMEASURED),
            .bytes = json_get_int(lane, "bytes", UNMEASURED),
            .purpose = json_get_string(lane, "purpose"),
            .test = json_get_string(lane, "test"),
            .since_ms = get_time(lane, "since"),
        };
}

static struct run_status read_fields(const struct json *line)
{
    struct run_status status = {
        .run = json_get_string(line, "run"),
        .folder = json_get_string(line, "folder"),
        .worktree = json_get_string(line, "worktree"),
        .suite = json_get_string(line, "suite"),
        .framework = json_get_string(line, "framework"),
        .shard = json_get_string(line, "shard"),
        .phase = json_get_string(line, "phase"),
        .reason = json_get_string(line, "reason"),
        .next = json_get_string(line, "next"),
        .started_ms = get_time(line, "startedAt"),
        .updated_ms = get_time(line, "updatedAt"),
        .done = json_get_int(line, "done", 0),
        .total = json_get_int(line, "total", 0),
        .exit_code = json_get_int(line, "exitCode", UNMEASURED),
        .bytes = json_get_int(line, "bytes", UNMEASURED),
    };
    for (enum verdict verdict = VERDICT_NOT_RUN; verdict < N_VERDICTS; verdict++)
        status.verdicts[verdict] = json_get_int(json_get(line, "counts"), count_keys[verdict], 0);
    return status;
}

static const struct json *read_line(struct arena *arena, int fd, struct error *err)
{
    struct stat file;
    size_t size = fstat(fd, &file) == 0 && file.st_size < STATUS_MOST_BYTES ? (size_t)file.st_size : 0;
    AUTO_FREE char *text = xcalloc(size + 1, 1);
    const struct json *line;
    if (pread(fd, text, size, 0) < 0 ||
        json_parse(arena, text, strcspn(text, "\n"), JSON_FROM_PROGRAM, &line, err) < 0)
        return NULL;
    return line;
}

int status_read(struct arena *arena, int fd, struct run_status *ret, struct error *err)
{
    /* Asked first, so that a run which finishes meanwhile is not taken for interrupted. */
    bool held = run_holder(fd) >= 0;
    const struct json *line = read_line(arena, fd, err);
    /* A read can meet a write half way. */
    for (int tries = 1; !line && held && tries < READ_TRIES; tries++)
        line = read_line(arena, fd, err);
    int64_t format = json_get_int(line, "format", STATUS_FORMAT);
    if (format != STATUS_FORMAT)
        return error_set(err, 0, "it is stored in format %lld, and this version reads format %d",
                         (long long)format, STATUS_FORMAT);
    int state = get_word(line, "state", run_state_names, N_RUN_STATES);
    if (state < 0 || !json_get_string(line, "run"))
        return error_set(err, 0, "its status file is damaged");
    *ret = read_fields(line);
    ret->stop = (enum stop_cause)MAX(get_word(line, "stopped", stop_cause_names, N_STOP_CAUSES), STOP_NONE);
    ret->state = held || state == RUN_FINISHED ? (enum run_state)state : RUN_INTERRUPTED;
    if (ret->state == RUN_INTERRUPTED)
        ret->exit_code = EXIT_UNKNOWN;
    if (status_is_live(ret))
        read_lanes(arena, json_get(line, "lanes"), ret);
    return 0;
}

int status_load(struct arena *arena, const char *folder, struct run_status *ret, struct error *err)
{
    AUTO_CLOSE int fd = run_open(folder, STATUS_FILE);
    if (fd < 0)
        return error_set(err, errno, "read the run in %s", folder);
    if (status_read(arena, fd, ret, err) < 0)
        return error_wrap(err, "read the run in %s", folder);
    ret->folder = folder;
    return 0;
}
