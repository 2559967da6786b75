/* The summary's lines on trouble that is not a test's verdict. */
#include "daemon/report/summary.h"

#include <inttypes.h>
#include <string.h>

#include "proto/text.h"

static void add_first_line(struct summary *summary, const char *lead, const char *text)
{
    int length;
    const char *line = result_first_line(text, &length);
    if (length > 0)
        buffer_printf(&summary->text, "%s%.*s", lead, length, line);
}

/* Refusals in the same words, as a spent budget gives, are one line. */
static void refusals(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    size_t lines = 0;
    for (size_t first = 0, end = 0; first < result->refusals.count; first = end) {
        const struct result_refusal *refusal = &result->refusals.items[first];
        while (end < result->refusals.count && result->refusals.items[end].reason == refusal->reason)
            end++;
        if (!summary_has_room(summary, &lines))
            continue;
        buffer_printf(&summary->text, "Not retried: %s", sheet_name(summary->sheet, refusal->test));
        if (end - first > 1)
            buffer_printf(&summary->text, " and %zu more", end - first - 1);
        add_first_line(summary, ": ", refusal->reason);
        summary_end_line(summary, LEVEL_WARNING);
    }
    summary_rest(summary, LEVEL_WARNING, lines, "refusals");
}

static void stalls(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    size_t count = 0;
    VEC_EACH (stall, &sheet->result->stalls) {
        if (!summary_has_room(summary, &count))
            continue;
        buffer_printf(&summary->text, stall->killed ? "[STALL-KILLED] " : "[STALL] ");
        phrase_stall(&summary->text, sheet, stall);
        if (stall->killed && stall->test != NO_ID && sheet->verdicts[stall->test] == VERDICT_PASSED)
            buffer_printf(&summary->text, "; it then passed alone");
        summary_end_line(summary, LEVEL_WARNING);
    }
    summary_rest(summary, LEVEL_WARNING, count, "stalls");
}

/* By crash: the deaths that its line stands for, or 0 if it has none. A test that is retried kills its host
 * again, under a new number, and that is the same line. */
static size_t *count_deaths(const struct result *result)
{
    size_t *deaths = xcalloc(result->crashes.count, sizeof *deaths);
    struct map by_culprit[2] = { 0 };
    for (uint32_t id = 0; id < result->crashes.count; id++) {
        const struct result_crash *crash = &result->crashes.items[id];
        uint32_t line = key_map_get(&result->first_deaths, (uint64_t)crash->number);
        if (crash->cause == CRASH_PINNED && crash->blamed.count == 1)
            line = map_add(&by_culprit[crash->tolerated], crash->blamed.items[0], line);
        deaths[line]++;
    }
    map_drop(&by_culprit[false]);
    map_drop(&by_culprit[true]);
    return deaths;
}

static void crashes(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    AUTO_FREE size_t *all_deaths = count_deaths(result);
    size_t count = 0;
    VEC_EACH (crash, &result->crashes) {
        size_t deaths = all_deaths[crash - result->crashes.items];
        if (deaths == 0 || !summary_has_room(summary, &count))
            continue;
        buffer_printf(&summary->text, "[CRASH] ");
        phrase_crash(&summary->text, crash);
        if (deaths > 1)
            buffer_printf(&summary->text, "; %zu hosts died in all", deaths);
        summary_end_line(summary, crash->tolerated ? LEVEL_WARNING : LEVEL_ERROR);
    }
    summary_rest(summary, LEVEL_WARNING, count, "crashes");
}

static void incidents(struct summary *summary, const incident_vec *all, const char *tag)
{
    VEC_EACH (incident, all) {
        buffer_printf(&summary->text, "[%s] %s", tag, incident->resource);
        if (incident->lane >= 0)
            buffer_printf(&summary->text, " of lane %" PRId64, incident->lane);
        add_first_line(summary, ": ", incident->reason);
        summary_end_line(summary, LEVEL_WARNING);
    }
}

static void strays(struct summary *summary)
{
    size_t count = 0;
    VEC_EACH (stray, &summary->sheet->result->strays) {
        if (!summary_has_room(summary, &count))
            continue;
        buffer_printf(&summary->text, "[ERROR] %s (outside any test)", stray->name);
        add_first_line(summary, ": ", stray->failure->error);
        summary_end_line(summary, LEVEL_ERROR);
    }
    summary_rest(summary, LEVEL_ERROR, count, "errors outside any test");
}

/* A message that is also the reason for the stop is said there. */
static void notices(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    size_t warnings = 0;
    VEC_EACH (notice, &result->notices) {
        bool error = notice->level == LEVEL_ERROR;
        if (text_equal(notice->message, result->stop_reason) ||
            (!error && !summary_has_room(summary, &warnings)))
            continue;
        add_first_line(summary, error ? "Error: " : "Warning: ", notice->message);
        summary_end_line(summary, notice->level);
    }
    summary_rest(summary, LEVEL_WARNING, warnings, "warnings");
}

static void flights(struct summary *summary, const flight_vec *all, enum level level)
{
    size_t count = 0;
    VEC_EACH (flight, all) {
        if (!summary_has_room(summary, &count))
            continue;
        buffer_printf(&summary->text, "  in flight: ");
        phrase_flight(&summary->text, summary->sheet, flight);
        summary_end_line(summary, level);
    }
    summary_rest(summary, level, count, "in flight");
}

static void stop(struct summary *summary)
{
    static const char *const leads[N_STOP_CAUSES] = {
        [STOP_MAX_FAILURES] = "Stopped: ",
        [STOP_CANCELLED] = "Cancelled: ",
        [STOP_ABORTED] = "Aborted: ",
        [STOP_INTERRUPTED] = "Interrupted: ",
    };
    const struct result *result = summary->sheet->result;
    const char *lead = leads[result->stop];
    for (const char *line = result->stop_reason; *line; line += strspn(line, "\r\n"), lead = "  ") {
        size_t length = strcspn(line, "\r\n");
        buffer_printf(&summary->text, "%s%.*s", lead, (int)length, line);
        summary_end_line(summary, LEVEL_ERROR);
        line += length;
    }
    if (result->stop != STOP_MAX_FAILURES)
        flights(summary, &result->stopped_in_flight, LEVEL_ERROR);
}

static void still_running(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    buffer_printf(&summary->text, "Still running: %" PRId64 " of %" PRId64 " done", result->done,
                  result->total);
    add_first_line(summary, "; ", result->waiting_message);
    summary_end_line(summary, LEVEL_WARNING);
    flight_vec now = { 0 };
    result_in_flight(result, &now);
    flights(summary, &now, LEVEL_WARNING);
    free(now.items);
}

void summary_incidents(struct summary *summary)
{
    const struct sheet *sheet = summary->sheet;
    refusals(summary);
    strays(summary);
    stalls(summary);
    crashes(summary);
    incidents(summary, &sheet->result->outages, "DOWN");
    incidents(summary, &sheet->result->restarts, "RESTARTED");
    notices(summary);
    if (sheet->result->stop != STOP_NONE)
        stop(summary);
    else if (sheet->totals.running)
        still_running(summary);
    if (!sheet->explained) {
        buffer_printf(&summary->text, "Error: %s", sheet->problems.items[0].message);
        summary_end_line(summary, LEVEL_ERROR);
    }
}
