/* report.json and durations.json. */
#include "daemon/report/sheet.h"

#include "daemon/report/escaped.h"
#include "proto/clock.h"

enum { REPORT_SCHEMA = 1, MOST_INDENTED_TESTS = 5000 };

static void put_count(struct json_writer *json, const char *key, int64_t count)
{
    if (count < 0)
        json_put_null(json, key);
    else
        json_put_int(json, key, count);
}

static void put_if(struct json_writer *json, const char *key, const char *text)
{
    if (text)
        json_put_string(json, key, text);
}

static void put_place(struct json_writer *json, int64_t lane, int64_t pid)
{
    put_count(json, "lane", lane);
    put_count(json, "pid", pid);
}

static void put_header(struct json_writer *json, const struct sheet *sheet)
{
    const struct result *result = sheet->result;
    const struct run_event *header = &result->header;
    json_put_int(json, "schema", REPORT_SCHEMA);
    json_put_string(json, "run", header->run);
    json_put_string(json, "suite", header->suite);
    json_put_string(json, "framework", header->framework);
    json_put_string(json, "shard", header->shard);
    json_put_string(json, "split", result->split);
    json_put_strings(json, "mergedFrom", header->names.items, header->names.count);
    json_put_string(json, "branch", header->branch);
    json_put_string(json, "commit", header->commit);
    json_put_string(json, "startedAt", clock_format(result->started_at_ms).text);
    put_count(json, "lanes", header->lanes);
    put_count(json, "groups", result->groups);
    json_put_bool(json, "sweep", header->sweep);
    bool undecided = sheet->totals.running && result->stop == STOP_NONE;
    put_count(json, "exitCode", undecided ? UNMEASURED : (int64_t)sheet->totals.exit_code);
    json_put_bool(json, "partial", sheet->totals.partial);
    json_put_string(json, "stopped", stop_cause_names[result->stop]);
    json_put_string(json, "abortReason", result->stop_reason);
}

static void put_retries(struct json_writer *json, const struct sheet *sheet)
{
    const struct result *result = sheet->result;
    json_open_object(json, "retries");
    put_count(json, "allowed", result->header.retries);
    put_count(json, "budget", result->header.retry_budget);
    json_put_int(json, "performed", sheet->totals.retries_performed);
    json_put_int(json, "refused", (int64_t)result->refusals.count);
    json_open_array(json, "refusals");
    VEC_EACH (refusal, &result->refusals) {
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, refusal->test));
        json_put_string(json, "reason", refusal->reason);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void put_counts(struct json_writer *json, const int64_t *verdicts)
{
    json_open_object(json, "counts");
    json_put_int(json, "passed", verdicts[VERDICT_PASSED]);
    json_put_int(json, "flaky", verdicts[VERDICT_FLAKY]);
    json_put_int(json, "failed", verdicts[VERDICT_FAILED]);
    json_put_int(json, "skipped", verdicts[VERDICT_SKIPPED]);
    json_put_int(json, "indeterminate", verdicts[VERDICT_INDETERMINATE]);
    json_put_int(json, "notRun", verdicts[VERDICT_NOT_RUN]);
    json_close_object(json);
}

static void put_failure(struct json_writer *json, const struct result_failure *failure, const char *error)
{
    json_put_string(json, "error", error);
    json_put_string(json, "stackTrace", failure ? failure->stack_trace : NULL);
    put_if(json, "row", failure ? failure->row : NULL);
    put_if(json, "output", failure ? failure->output : NULL);
}

static void put_attempt(struct json_writer *json, const struct sheet *sheet,
                        const struct result_attempt *attempt)
{
    const struct result_batch *batch = sheet_batch(sheet, attempt);
    json_open_object(json, NULL);
    json_put_string(json, "outcome", outcome_names[attempt->outcome] ?: "running");
    put_place(json, batch->lane, batch->pid);
    json_put_measure(json, "durationMs", attempt->duration_ms);
    put_failure(json, attempt->failure, result_attempt_error(attempt));
    if (attempt->failure && attempt->failure->next) {
        json_open_array(json, "moreRows");
        for (const struct result_failure *row = attempt->failure->next; row; row = row->next) {
            json_open_object(json, NULL);
            put_failure(json, row, row->error);
            json_close_object(json);
        }
        json_close_array(json);
    }
    if (attempt->results > 1)
        json_put_int(json, "results", attempt->results);
    if (batch->purpose != PURPOSE_FIRST)
        json_put_string(json, "purpose", purpose_names[batch->purpose]);
    if (batch->pass < sheet->result->passes.count &&
        sheet->result->passes.items[batch->pass].kind != PASS_MAIN)
        json_put_string(json, "pass", pass_kind_names[sheet->result->passes.items[batch->pass].kind]);
    if (attempt->superseded)
        json_put_bool(json, "superseded", true);
    json_close_object(json);
}

static void put_repeat(struct json_writer *json, const struct sheet *sheet, uint32_t id)
{
    SCOPED(error_tally_drop) struct error_tally tally = sheet_tally_errors(sheet, id);
    json_open_object(json, "repeat");
    json_put_int(json, "runs", sheet->result->tests.items[id].runs);
    json_put_int(json, "failures", sheet->result->tests.items[id].failures);
    json_open_array(json, "errors");
    VEC_EACH (error, &tally.errors) {
        json_open_object(json, NULL);
        json_put_string(json, "error", error->line);
        json_put_int(json, "count", error->count);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void put_test(struct json_writer *json, const struct sheet *sheet, uint32_t id)
{
    const struct test *test = &sheet->tests[id];
    json_open_object(json, NULL);
    json_put_string(json, "uid", test->uid);
    json_put_string(json, "name", test->name);
    json_put_string(json, "class", test->class_name);
    json_put_string(json, "verdict", verdict_names[sheet->verdicts[id]]);
    json_put_bool(json, "quarantined", test->quarantined);
    put_if(json, "reason", sheet->result->tests.items[id].reason);
    if (test->file && sheet->verdicts[id] >= VERDICT_FLAKY) {
        json_put_string(json, "file", test->file);
        put_count(json, "line", test->line);
    }
    if (sheet->repeated)
        put_repeat(json, sheet, id);
    json_open_array(json, "attempts");
    RESULT_EACH_ATTEMPT (attempt, sheet->result, id)
        put_attempt(json, sheet, attempt);
    json_close_array(json);
    json_close_object(json);
}

static void put_tests(struct json_writer *json, const struct sheet *sheet)
{
    json_open_array(json, "tests");
    for (uint32_t id = 0; id < sheet->test_count; id++)
        if (sheet->verdicts[id] != VERDICT_NONE)
            put_test(json, sheet, id);
    json_close_array(json);
    json_open_array(json, "excluded");
    for (uint32_t id = 0; id < sheet->test_count; id++) {
        if (sheet->verdicts[id] != VERDICT_NONE)
            continue;
        json_open_object(json, NULL);
        json_put_string(json, "name", sheet->tests[id].name);
        json_put_string(json, "reason", exclusion_names[sheet->tests[id].excluded]);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_flights(struct json_writer *json, const struct sheet *sheet)
{
    const struct result *result = sheet->result;
    bool stopped = result->stop != STOP_NONE;
    flight_vec now = { 0 };
    if (!stopped && sheet->totals.running)
        result_in_flight(result, &now);
    const flight_vec *flights = stopped ? &result->stopped_in_flight : &now;
    json_open_array(json, "inFlight");
    VEC_EACH (flight, flights) {
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, flight->test));
        put_place(json, flight->lane, flight->pid);
        put_count(json, "inFlightMs", (stopped ? result->stopped_ms : result->wall_ms) - flight->since_ms);
        json_close_object(json);
    }
    json_close_array(json);
    free(now.items);
}

static void put_stalls(struct json_writer *json, const struct sheet *sheet)
{
    json_open_array(json, "stalls");
    VEC_EACH (stall, &sheet->result->stalls) {
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, stall->test));
        json_put_string(json, "in", stall_place_names[stall->place]);
        put_place(json, stall->lane, stall->pid);
        json_put_measure(json, "inFlightMs", stall->in_flight_ms);
        json_put_bool(json, "killed", stall->killed);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_crashes(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "crashes");
    VEC_EACH (crash, &result->crashes) {
        json_open_object(json, NULL);
        put_count(json, "crash", crash->number);
        put_place(json, crash->lane, crash->pid);
        put_count(json, "exitCode", crash->exit_code);
        put_count(json, "signal", crash->signal > 0 ? crash->signal : UNMEASURED);
        json_put_bool(json, "outOfMemory", crash->out_of_memory);
        json_put_string(json, "output", crash->output);
        json_put_strings(json, "tests", crash->names.items, crash->names.count);
        json_put_string(json, "cause", crash_cause_names[crash->cause]);
        json_put_strings(json, "blamed", crash->blamed.items, crash->blamed.count);
        json_put_bool(json, "tolerated", crash->tolerated);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_incidents(struct json_writer *json, const char *key, const incident_vec *incidents)
{
    json_open_array(json, key);
    VEC_EACH (incident, incidents) {
        json_open_object(json, NULL);
        json_put_string(json, "resource", incident->resource);
        json_put_string(json, "reason", incident->reason);
        put_count(json, "lane", incident->lane);
        put_if(json, "output", incident->output);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_errors(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "strayErrors");
    VEC_EACH (stray, &result->strays) {
        json_open_object(json, NULL);
        json_put_string(json, "name", stray->name);
        put_place(json, stray->lane, stray->pid);
        put_failure(json, stray->failure, stray->failure->error);
        json_close_object(json);
    }
    json_close_array(json);
    json_open_array(json, "notices");
    VEC_EACH (notice, &result->notices) {
        json_open_object(json, NULL);
        json_put_string(json, "level", level_names[notice->level]);
        json_put_string(json, "message", notice->message);
        put_if(json, "output", notice->output);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_slowest(struct json_writer *json, const struct sheet *sheet)
{
    const struct timing *timing = &sheet->timing;
    json_open_array(json, "slowest");
    for (const struct timing_test *slow = timing->slowest; slow < timing->slowest + timing->slowest_count;
         slow++) {
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, slow->test));
        json_put_real(json, "durationMs", slow->ms);
        json_put_measure(json, "share", timing->own_ms > 0 ? slow->ms / timing->own_ms : UNMEASURED);
        json_close_object(json);
    }
    json_close_array(json);
}

static void put_timing(struct json_writer *json, const struct sheet *sheet)
{
    const struct timing *timing = &sheet->timing;
    json_open_object(json, "timing");
    json_put_measure(json, "wallMs", timing->wall_ms);
    json_put_measure(json, "waitMs", timing->wall_ms - timing->own_ms);
    json_put_measure(json, "testMs", timing->test_ms);
    json_put_measure(json, "floorMs", timing->floor_ms);
    json_put_string(json, "floorGroup", timing->floor_class);
    json_put_measure(json, "efficiency", timing->efficiency);
    json_put_measure(json, "ceiling", timing->ceiling);
    json_put_measure(json, "busyMs", timing->busy_ms);
    json_put_measure(json, "retryMs", timing->retry_ms);
    json_put_int(json, "hosts", (int64_t)sheet->result->batches.count);
    json_put_measure(json, "hostStartMs", timing->start_ms);
    put_count(json, "moreLanes", timing->more_lanes);
    json_put_measure(json, "moreLanesMs", timing->more_lanes_ms);
    json_open_object(json, "phasesMs");
    for (size_t phase = 0; phase < N_PHASES; phase++)
        put_count(json, phase_names[phase], sheet->result->phase_ms[phase] ?: UNMEASURED);
    json_close_object(json);
    put_slowest(json, sheet);
    json_close_object(json);
}

static void put_memory(struct json_writer *json, const struct sheet *sheet)
{
    struct result_growth growths[MEMORY_GROWTHS];
    size_t count = result_largest_growths(sheet->result, growths);
    json_open_object(json, "memory");
    put_count(json, "peakBytes", sheet->result->peak_bytes);
    put_count(json, "peakTotalBytes", sheet->result->peak_total_bytes);
    json_open_array(json, "growth");
    for (size_t i = 0; i < count; i++) {
        const struct result_attempt *attempt = result_attempt(sheet->result, growths[i].attempt);
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, attempt->test));
        json_put_int(json, "bytes", growths[i].bytes);
        put_place(json, sheet_batch(sheet, attempt)->lane, sheet_batch(sheet, attempt)->pid);
        json_close_object(json);
    }
    json_close_array(json);
    json_close_object(json);
}

static void put_findings(struct json_writer *json, const struct sheet *sheet)
{
    json_open_array(json, "findings");
    VEC_EACH (finding, &sheet->result->findings) {
        json_open_object(json, NULL);
        json_put_string(json, "test", sheet_name(sheet, finding->test));
        json_put_string(json, "kind", finding_kind_names[finding->kind]);
        json_put_string(json, "cause", finding->cause);
        json_put_string(json, "reason", finding->reason);
        json_put_string(json, "command", finding->command);
        json_close_object(json);
    }
    json_close_array(json);
}

static void write_report(const struct sheet *sheet, bool indented, FILE *out)
{
    SCOPED(json_writer_drop)
    struct json_writer json = { .file = escaped_open(out, "#"), .indented = indented };
    json_open_object(&json, NULL);
    put_header(&json, sheet);
    put_retries(&json, sheet);
    put_counts(&json, sheet->totals.verdicts);
    put_flights(&json, sheet);
    put_stalls(&json, sheet);
    put_crashes(&json, sheet->result);
    put_incidents(&json, "outages", &sheet->result->outages);
    put_incidents(&json, "restarts", &sheet->result->restarts);
    put_errors(&json, sheet->result);
    put_timing(&json, sheet);
    put_memory(&json, sheet);
    put_findings(&json, sheet);
    put_tests(&json, sheet);
    json_close_object(&json);
    json_end_line(&json);
    fclose(json.file);
}

/* Indenting doubles the size, and nobody reads a long report by eye. */
void write_json(const struct sheet *sheet, FILE *out)
{
    write_report(sheet, sheet->test_count <= MOST_INDENTED_TESTS, out);
}

void report_write_json_line(const struct result *result, FILE *out)
{
    SCOPED(sheet_drop) struct sheet sheet = sheet_make(result);
    write_report(&sheet, false, out);
}

void write_durations(const struct sheet *sheet, FILE *out)
{
    SCOPED(json_writer_drop) struct json_writer json = { .file = out, .indented = true };
    SCOPED(map_drop) struct map named = { 0 };
    json_open_object(&json, NULL);
    for (uint32_t id = 0; id < sheet->test_count; id++) {
        double ms = result_first_duration_ms(sheet->result, id);
        if (ms >= 0 && map_add(&named, sheet->tests[id].name, id) == id)
            json_put_real(&json, sheet->tests[id].name, ms);
    }
    json_close_object(&json);
    json_end_line(&json);
}
