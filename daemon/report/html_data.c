#include "daemon/report/html.h"

#include "daemon/report/escaped.h"

#define PUT_ROW(json, ...)                                                                                   \
    put_row(json, (const double[]){ __VA_ARGS__ }, LENGTH(((const double[]){ __VA_ARGS__ })))

static void put_row(struct json_writer *json, const double *numbers, size_t count)
{
    json_open_array(json, NULL);
    for (size_t i = 0; i < count; i++)
        json_put_real(json, NULL, numbers[i]);
    json_close_array(json);
}

static void put_tests(struct json_writer *json, const struct sheet *sheet)
{
    json_open_array(json, "tests");
    for (uint32_t id = 0; id < sheet->test_count; id++) {
        const struct test *test = &sheet->tests[id];
        const struct result_test *record = &sheet->result->tests.items[id];
        bool trouble = sheet_has_trouble(sheet, id);
        json_open_array(json, NULL);
        json_put_string(json, NULL, test->name);
        json_put_int(json, NULL, sheet->verdicts[id]);
        if (trouble || test->excluded || test->quarantined || record->reason) {
            json_open_object(json, NULL);
            json_put_bool(json, "trouble", trouble);
            json_put_bool(json, "quarantined", test->quarantined);
            json_put_string(json, "reason",
                            test->excluded ? exclusion_names[test->excluded] : record->reason);
            json_put_string(json, "file", trouble ? test->file : NULL);
            json_put_measure(json, "line", test->line);
            json_close_object(json);
        }
        json_close_array(json);
    }
    json_close_array(json);
}

static void put_attempts(struct json_writer *json, const struct sheet *sheet)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    json_open_array(json, "attempts");
    VEC_EACH (attempt, &sheet->result->attempts) {
        json_open_array(json, NULL);
        json_put_int(json, NULL, attempt->test);
        json_put_int(json, NULL, attempt->batch);
        json_put_int(json, NULL, attempt->outcome);
        json_put_int(json, NULL, attempt->started_ms);
        json_put_int(json, NULL, attempt->running ? sheet->result->wall_ms : attempt->ended_ms);
        json_put_real(json, NULL, attempt->duration_ms);
        if (attempt->failure || attempt->outcome > OUTCOME_PASSED) {
            buffer_clear(&text);
            phrase_failure(&text, attempt);
            json_put_string(json, NULL, buffer_text(&text));
            buffer_clear(&text);
            phrase_output(&text, attempt);
            json_put_string(json, NULL, buffer_text(&text));
            json_put_bool(json, NULL, attempt->superseded);
        }
        json_close_array(json);
    }
    json_close_array(json);
}

static double end_of(const struct result *result, int64_t ended_ms)
{
    return (double)(ended_ms < 0 ? result->wall_ms : ended_ms);
}

static void put_lanes(struct json_writer *json, const struct result *result)
{
    json_open_array(json, "phases");
    for (enum phase phase = 0; phase < N_PHASES; phase++)
        if (result->phase_ms[phase] > 0)
            PUT_ROW(json, phase, (double)result->phase_from_ms[phase], (double)result->phase_ms[phase]);
    json_close_array(json);
    json_open_array(json, "batches");
    VEC_EACH (batch, &result->batches)
        PUT_ROW(json, (double)batch->lane, (double)batch->pid, batch->purpose,
                batch->pass < result->passes.count ? result->passes.items[batch->pass].kind : PASS_MAIN,
                (double)batch->started_ms, end_of(result, batch->ended_ms));
    json_close_array(json);
    json_open_array(json, "hosts");
    VEC_EACH (host, &result->hosts)
        PUT_ROW(json, (double)host->lane, (double)host->pid, host->purpose, (double)host->started_ms,
                end_of(result, host->ended_ms), host->start_ms, (double)host->peak_bytes);
    json_close_array(json);
    json_open_array(json, "samples");
    VEC_EACH (sample, &result->samples)
        PUT_ROW(json, sample->host, sample->at_ms, (double)sample->bytes);
    json_close_array(json);
}

static void put_mark(struct json_writer *json, const char *kind, int64_t lane, int64_t at_ms,
                     struct buffer *text, const char *detail)
{
    json_open_object(json, NULL);
    json_put_string(json, "kind", kind);
    json_put_int(json, "lane", lane);
    json_put_int(json, "at", at_ms);
    json_put_string(json, "text", buffer_text(text));
    json_put_string(json, "detail", detail);
    json_close_object(json);
    buffer_clear(text);
}

static void put_incidents(struct json_writer *json, const char *kind, const incident_vec *incidents)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    VEC_EACH (incident, incidents) {
        buffer_printf(&text, "%s: %s", incident->resource, incident->reason ?: kind);
        put_mark(json, kind, incident->lane, incident->at_ms, &text, incident->output);
    }
}

static void put_marks(struct json_writer *json, const struct sheet *sheet)
{
    const struct result *result = sheet->result;
    SCOPED(buffer_drop) struct buffer text = { 0 };
    json_open_array(json, "marks");
    VEC_EACH (stall, &result->stalls) {
        phrase_stall(&text, sheet, stall);
        put_mark(json, stall->killed ? "stall kill" : "stall", stall->lane, stall->at_ms, &text, NULL);
    }
    VEC_EACH (crash, &result->crashes) {
        phrase_crash(&text, crash);
        put_mark(json, "crash", crash->lane, crash->at_ms, &text, crash->again ? NULL : crash->output);
    }
    put_incidents(json, "outage", &result->outages);
    put_incidents(json, "restart", &result->restarts);
    if (result->stop != STOP_NONE) {
        buffer_printf(&text, "%s", result->stop_reason);
        put_mark(json, "stop", NO_LANE, result->stopped_ms, &text, NULL);
    }
    VEC_EACH (stray, &result->strays) {
        buffer_printf(&text, "%s: %s", stray->name, stray->failure->error ?: "an error outside any test");
        put_mark(json, "error", NO_LANE, UNMEASURED, &text, stray->failure->stack_trace);
    }
    VEC_EACH (notice, &result->notices) {
        if (!notice->output)
            continue;
        buffer_printf(&text, "%s", notice->message);
        put_mark(json, level_names[notice->level], NO_LANE, UNMEASURED, &text, notice->output);
    }
    json_close_array(json);
}

static void put_figures(struct json_writer *json, const struct sheet *sheet)
{
    const struct timing *timing = &sheet->timing;
    json_put_int(json, "lanes", sheet->result->header.lanes);
    json_put_real(json, "wallMs", timing->wall_ms);
    json_put_real(json, "ownMs", timing->own_ms);
    json_put_real(json, "testMs", timing->test_ms);
    json_put_real(json, "efficiency", timing->efficiency);
    json_put_real(json, "ceiling", timing->ceiling);
    json_put_real(json, "floorMs", timing->floor_ms);
    json_put_real(json, "startMs", timing->start_ms);
    json_put_real(json, "retryMs", timing->retry_ms);
    json_put_int(json, "retries", sheet->totals.retries_performed);
    json_put_int(json, "peakBytes", sheet->result->peak_bytes);
    json_put_int(json, "peakTotalBytes", sheet->result->peak_total_bytes);
    json_open_array(json, "slowest");
    for (size_t i = 0; i < timing->slowest_count; i++)
        PUT_ROW(json, timing->slowest[i].test, timing->slowest[i].ms);
    json_close_array(json);
    struct result_growth growths[MEMORY_GROWTHS];
    size_t count = result_largest_growths(sheet->result, growths);
    json_open_array(json, "growths");
    for (size_t i = 0; i < count; i++)
        PUT_ROW(json, result_attempt(sheet->result, growths[i].attempt)->test, (double)growths[i].bytes);
    json_close_array(json);
}

void html_put_data(const struct sheet *sheet, FILE *out)
{
    FILE *escaped = escaped_open(out, "<#");
    SCOPED(json_writer_drop) struct json_writer json = { .file = escaped };
    json_open_object(&json, NULL);
    json_put_strings(&json, "verdicts", verdict_names, N_VERDICTS);
    json_put_strings(&json, "outcomes", outcome_names, N_OUTCOMES);
    json_put_strings(&json, "purposes", purpose_names, N_PURPOSES);
    json_put_strings(&json, "passKinds", pass_kind_names, N_PASS_KINDS);
    json_put_strings(&json, "phaseNames", phase_names, N_PHASES);
    put_figures(&json, sheet);
    put_marks(&json, sheet);
    put_lanes(&json, sheet->result);
    put_tests(&json, sheet);
    put_attempts(&json, sheet);
    json_close_object(&json);
    json_end_line(&json);
    fclose(escaped);
}
