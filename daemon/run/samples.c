#include "daemon/run/samples.h"

#include <sys/param.h>

#include "daemon/run/dispatch.h"
#include "proto/clock.h"
#include "proto/timer.h"

enum { SAMPLE_MS = 500 };

unsigned samples_room(const struct run *run)
{
    int64_t peak = MAX(run->host_peak_bytes, run->figures.peak_bytes);
    int64_t spare = run->lane_count > 1 && peak > 0 ? memory_available() : UNMEASURED;
    if (spare < 0)
        return run->lane_count;
    int64_t live = 0;
    for (const struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->host) {
            live++;
            spare -= peak - MAX(lane->bytes, 0);
        }
    }
    int64_t room = live + (spare >= 0 ? spare / peak : -((peak - 1 - spare) / peak));
    return (unsigned)MIN(MAX(room, 1), run->lane_count);
}

void samples_check(struct run *run)
{
    if (run->stopping || run->plan_done)
        return;
    if (program_rebuilt(run->program)) {
        run_stop(run, STOP_ABORTED, "%s was rebuilt during the run, and two builds must not be mixed",
                 run->spec.executable.path);
        return;
    }
    unsigned room = samples_room(run);
    if (room != run->room) {
        run->room = room;
        dispatch_fact(run, &(struct fact){ .type = FACT_ROOM, .room = room });
    }
}

static void on_sample(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct run *run = user;
    for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        lane->bytes = lane->host ? host_memory(lane->host) : UNMEASURED;
        if (lane->bytes <= 0)
            continue;
        lane->peak_bytes = MAX(lane->peak_bytes, lane->bytes);
        run->host_peak_bytes = MAX(run->host_peak_bytes, lane->bytes);
        run_emit(run,
                 (struct run_event){
                     .type = EVENT_MEMORY, .lane = lane->number, .pid = lane->pid, .bytes = lane->bytes });
    }
    samples_check(run);
}

static void on_heartbeat(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct run *run = user;
    run_emit(run, result_heartbeat_event(run->stream->result, clock_now_ms()));
}

void samples_begin(struct run *run)
{
    run_set_timer(run, &run->sample_timer, SAMPLE_MS, EV_PERSIST, on_sample);
    if (run->settings->heartbeat_ms > 0)
        run_set_timer(run, &run->heartbeat_timer, run->settings->heartbeat_ms, EV_PERSIST, on_heartbeat);
}

void samples_end(struct run *run)
{
    timer_drop(&run->sample_timer);
    timer_drop(&run->heartbeat_timer);
}
