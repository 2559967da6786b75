/* daemon/run/stream.h: the way out for a run's events. Each is folded into the result, then written to the
 * journal, from which the client is fed. Neither a slow client nor a journal that fails holds the run up. */
#pragma once
#include "daemon/monitor/monitor.h"
#include "daemon/run/session.h"
#include "daemon/store/record.h"

struct stream {
    struct session *session;
    char run_id[RUN_ID_LENGTH + 1];
    struct record *record; /* null if it could not be made */
    struct result *result;
    struct monitor *monitor;

    int64_t seq, latest_ms;
    struct json_writer pending;
    struct event *flush_event;
    off_t journal_bytes;
    char *journal_problem; /* once set, events gather in `spill` instead */
    bool problem_told;
    struct buffer spill;
};

/* Gives the run its id and its record. From now on others can watch and cancel it. */
struct stream *stream_new(struct session *session);
/* Must come before the first event. The suite outlives the stream. */
void stream_begin(struct stream *stream, struct suite *suite, bool monitor);
/* Fills in run, seq and, unless it is set, at. It is sent by the end of this turn of the event loop. */
void stream_emit(struct stream *stream, struct run_event *event);
/* The same for an event that the caller has folded already. */
void stream_send(struct stream *stream, struct run_event *event);
void stream_flush(struct stream *stream);
/* Writes every event so far, sent or not, to a file. */
int stream_save(struct stream *stream, const char *path, struct error *err);
void stream_drop(struct stream **stream);
