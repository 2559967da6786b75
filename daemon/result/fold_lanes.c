/* The fold of lanes, their hosts and their memory. */
#include "daemon/result/fold.h"

#include <sys/param.h>

enum { MOST_SAMPLES = 16384, LEAST_SAMPLE_SPACING_MS = 500 };
#define MOST_HOST_BYTES (INT64_MAX / RESULT_MOST_LANES)

struct result_lane *fold_lane(struct result *result, int64_t number)
{
    if (number < 0 || number >= RESULT_MOST_LANES)
        return NULL;
    while (result->lanes.count <= (size_t)number)
        VEC_PUSH(&result->lanes, (struct result_lane){
                                     .host = NO_ID, .batch = NO_ID, .lone_attempt = NO_ID, .growth = NO_ID });
    return &result->lanes.items[number];
}

static void join(struct result *result, const struct result_lane *lane)
{
    if (!lane->busy || lane->host == NO_ID)
        return;
    struct result_batch *batch = &result->batches.items[lane->batch];
    struct result_host *host = &result->hosts.items[lane->host];
    batch->host = lane->host;
    batch->pid = host->pid;
    host->purpose = batch->purpose;
}

static void end_batch(struct result *result, struct result_lane *lane, int64_t at_ms)
{
    if (lane->batch == NO_ID)
        return;
    fold_land_attempts(result, lane, at_ms);
    if (lane->busy)
        result->batches.items[lane->batch].ended_ms = at_ms;
    lane->busy = false;
}

void fold_lane_started(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane)
        return;
    end_batch(result, lane, fold_time(result, event));
    lane->batch = (uint32_t)result->batches.count;
    lane->busy = true;
    VEC_PUSH(&result->batches, (struct result_batch){ .lane = event->lane,
                                                      .pid = UNMEASURED,
                                                      .pass = (uint32_t)MIN(MAX(event->pass, 0), UINT32_MAX),
                                                      .host = NO_ID,
                                                      .purpose = event->purpose,
                                                      .started_ms = fold_time(result, event),
                                                      .ended_ms = UNMEASURED,
                                                      .first_attempt = (uint32_t)result->attempts.count });
    join(result, lane);
}

struct result_batch *fold_batch(struct result *result, struct result_lane *lane,
                                const struct run_event *event)
{
    if (lane->batch == NO_ID)
        fold_lane_started(result, &(struct run_event){ .at_ms = event->at_ms, .lane = event->lane });
    return &result->batches.items[lane->batch];
}

void fold_lane_finished(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane || lane->batch == NO_ID)
        return;
    result->batches.items[lane->batch].crashed = event->crashed;
    end_batch(result, lane, fold_time(result, event));
}

static void end_host(struct result *result, struct result_lane *lane, int64_t at_ms)
{
    if (lane->host == NO_ID)
        return;
    struct result_host *host = &result->hosts.items[lane->host];
    host->ended_ms = at_ms;
    result->total_bytes -= MAX(host->bytes, 0);
    lane->host = NO_ID;
}

void fold_host_started(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane)
        return;
    end_host(result, lane, fold_time(result, event));
    lane->host = (uint32_t)result->hosts.count;
    lane->lone_attempt = lane->growth = NO_ID;
    lane->crowded = false;
    VEC_PUSH(&result->hosts, (struct result_host){ .lane = event->lane,
                                                   .pid = event->pid,
                                                   .purpose = event->purpose,
                                                   .started_ms = fold_time(result, event),
                                                   .ended_ms = UNMEASURED,
                                                   .start_ms = UNMEASURED,
                                                   .peak_bytes = UNMEASURED,
                                                   .bytes = UNMEASURED,
                                                   .kept_sample_ms = UNMEASURED });
    join(result, lane);
}

static void note_peak(struct result *result, struct result_host *host, int64_t bytes)
{
    if (bytes <= 0)
        return;
    host->peak_bytes = MAX(host->peak_bytes, bytes);
    result->peak_bytes = MAX(result->peak_bytes, bytes);
    result->peak_total_bytes = MAX(result->peak_total_bytes, MAX(result->total_bytes, bytes));
}

void fold_host_exited(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane || lane->host == NO_ID)
        return;
    struct result_host *host = &result->hosts.items[lane->host];
    host->start_ms = MIN(event->start_ms, UINT32_MAX);
    note_peak(result, host, event->bytes);
    end_host(result, lane, fold_time(result, event));
}

void fold_note_activity(struct result_lane *lane, uint32_t attempt)
{
    lane->crowded |= lane->lone_attempt != NO_ID && lane->lone_attempt != attempt;
    lane->lone_attempt = attempt;
}

static void attribute_growth(struct result *result, struct result_lane *lane, int64_t bytes)
{
    if (lane->crowded || lane->lone_attempt == NO_ID)
        return;
    if (lane->growth == NO_ID || result->growths.items[lane->growth].attempt != lane->lone_attempt) {
        lane->growth = (uint32_t)result->growths.count;
        VEC_PUSH(&result->growths, (struct result_growth){ lane->lone_attempt, 0 });
    }
    result->growths.items[lane->growth].bytes += bytes;
}

/* Keeps the samples that a doubled spacing would have kept. */
static void thin_samples(struct result *result)
{
    result->sample_spacing_ms = MIN(MAX(result->sample_spacing_ms * 2, LEAST_SAMPLE_SPACING_MS), UINT32_MAX);
    VEC_EACH (sample, &result->samples)
        result->hosts.items[sample->host].kept_sample_ms = UNMEASURED;
    size_t kept = 0;
    VEC_EACH (sample, &result->samples) {
        struct result_host *host = &result->hosts.items[sample->host];
        if (host->kept_sample_ms < 0 || sample->at_ms - host->kept_sample_ms >= result->sample_spacing_ms) {
            host->kept_sample_ms = sample->at_ms;
            result->samples.items[kept++] = *sample;
        }
    }
    result->samples.count = kept;
}

static void keep_sample(struct result *result, uint32_t host_id, int64_t at_ms)
{
    struct result_host *host = &result->hosts.items[host_id];
    if (host->kept_sample_ms >= 0 && at_ms - host->kept_sample_ms < result->sample_spacing_ms)
        return;
    host->kept_sample_ms = at_ms;
    VEC_PUSH(&result->samples, (struct result_sample){ host_id, (uint32_t)at_ms, host->bytes });
    if (result->samples.count > MOST_SAMPLES + 2 * result->hosts.count)
        thin_samples(result);
}

void fold_memory(struct result *result, const struct run_event *event)
{
    struct result_lane *lane = fold_lane(result, event->lane);
    if (!lane || lane->host == NO_ID || event->bytes <= 0 || event->bytes > MOST_HOST_BYTES)
        return;
    struct result_host *host = &result->hosts.items[lane->host];
    if (host->bytes >= 0)
        attribute_growth(result, lane, event->bytes - host->bytes);
    result->total_bytes += event->bytes - MAX(host->bytes, 0);
    host->bytes = event->bytes;
    note_peak(result, host, event->bytes);
    keep_sample(result, lane->host, fold_time(result, event));

    uint32_t running = lane->busy ? result->batches.items[lane->batch].running : 0;
    lane->lone_attempt = running == 1 ? lane->running_xor : NO_ID;
    lane->crowded = running > 1;
}
