/* The summary's lines on time and memory. Each is left out unless it is worth reading. */
#include "daemon/report/summary.h"

#include <inttypes.h>

#include "proto/text.h"

enum { LEAST_MS = 500, MOST_SLOWEST = 3, LEAST_GROWTH_BYTES = 10 * 1000 * 1000 };
static const double NOTABLE_SHARE = 0.1;
static const double CAPPING_SHARE = 0.6;

static bool is_notable(const struct timing *timing, double ms)
{
    return ms >= LEAST_MS && ms >= timing->own_ms * NOTABLE_SHARE;
}

static void add_cost(struct summary *summary, const char *name, double ms)
{
    buffer_printf(&summary->text, "%s%s %s", summary->text.length > 0 ? ", " : "  Costs: ", name,
                  text_duration(ms).text);
}

static void costs(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    const struct timing *timing = &summary->sheet->timing;
    for (size_t phase = 0; phase < N_PHASES; phase++)
        if (phase != PHASE_TESTS && is_notable(timing, (double)result->phase_ms[phase]))
            add_cost(summary, phase_names[phase], (double)result->phase_ms[phase]);
    if (is_notable(timing, timing->retry_ms))
        add_cost(summary, "retries", timing->retry_ms);
    if (timing->start_ms >= LEAST_MS && timing->start_ms >= timing->busy_ms * NOTABLE_SHARE) {
        size_t hosts = result->batches.count;
        add_cost(summary, "host start-up", timing->start_ms / (double)hosts);
        if (hosts > 1)
            buffer_printf(&summary->text, " for each of %zu", hosts);
    }
    if (summary->text.length > 0)
        summary_end_line(summary, LEVEL_INFO);
}

static void slowest(struct summary *summary)
{
    const struct timing *timing = &summary->sheet->timing;
    for (size_t i = 0; i < timing->slowest_count && i < MOST_SLOWEST; i++) {
        const struct timing_test *slow = &timing->slowest[i];
        if (!is_notable(timing, slow->ms))
            return;
        buffer_printf(&summary->text, "  %s %7s %3.0f%%  %s", i == 0 ? "Slowest" : "       ",
                      text_duration(slow->ms).text, 100 * slow->ms / timing->own_ms,
                      sheet_name(summary->sheet, slow->test));
        summary_end_line(summary, LEVEL_INFO);
    }
}

void summary_ceiling(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    const struct timing *timing = &summary->sheet->timing;
    if (summary->sheet->totals.partial || timing->floor_ms < 0)
        return;
    if (timing->more_lanes > 0 && timing->own_ms - timing->more_lanes_ms >= LEAST_MS) {
        buffer_printf(&summary->text,
                      "  %" PRId64 " lanes would take about %s, given the cores; the ceiling is %.1fx",
                      timing->more_lanes, text_duration(timing->more_lanes_ms).text, timing->ceiling);
        summary_end_line(summary, LEVEL_INFO);
    } else if (result->header.lanes > 1 && timing->floor_ms >= LEAST_MS &&
               (timing->floor_ms >= timing->span_ms * CAPPING_SHARE ||
                timing->ceiling < (double)result->header.lanes)) {
        buffer_printf(&summary->text, "  One group caps the speed-up at %.1fx: %s", timing->ceiling,
                      timing->floor_class);
        if (timing->floor_classes > 1)
            buffer_printf(&summary->text, " with %u more class%s", timing->floor_classes - 1,
                          timing->floor_classes > 2 ? "es" : "");
        buffer_printf(&summary->text, " takes %s, and more lanes would not help",
                      text_duration(timing->floor_ms).text);
        summary_end_line(summary, LEVEL_INFO);
    }
}

void summary_time(struct summary *summary)
{
    const struct timing *timing = &summary->sheet->timing;
    int64_t lanes = summary->sheet->result->header.lanes;
    if (timing->test_ms < LEAST_MS || timing->efficiency < 0)
        return;
    buffer_printf(&summary->text, "Time: %s of tests in %s on %" PRId64 " lane%s (%.1fx)",
                  text_duration(timing->test_ms).text, text_duration(timing->own_ms).text, lanes,
                  text_plural(lanes), timing->efficiency);
    if (is_notable(timing, timing->wall_ms - timing->own_ms))
        buffer_printf(&summary->text, ", after %s of waiting for another run",
                      text_duration(timing->wall_ms - timing->own_ms).text);
    summary_end_line(summary, LEVEL_INFO);
    costs(summary);
    if (!summary->sheet->result->header.sweep)
        slowest(summary);
    summary_ceiling(summary);
}

void summary_memory(struct summary *summary)
{
    const struct result *result = summary->sheet->result;
    if (result->peak_bytes <= 0 || result->batches.count == 0)
        return;
    buffer_printf(&summary->text, "Memory: peak %s in one host", text_bytes(result->peak_bytes).text);
    if (result->peak_total_bytes > result->peak_bytes)
        buffer_printf(&summary->text, ", %s in all", text_bytes(result->peak_total_bytes).text);
    summary_end_line(summary, LEVEL_INFO);

    struct result_growth growths[MEMORY_GROWTHS];
    size_t count = result_largest_growths(result, growths);
    for (size_t i = 0; i < count && growths[i].bytes >= LEAST_GROWTH_BYTES; i++) {
        buffer_printf(&summary->text, "  grew %s during %s", text_bytes(growths[i].bytes).text,
                      sheet_name(summary->sheet, result->attempts.items[growths[i].attempt].test));
        summary_end_line(summary, LEVEL_INFO);
    }
}
