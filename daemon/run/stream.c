#include "daemon/run/stream.h"

#include <errno.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include "proto/clock.h"
#include "proto/file.h"
#include "proto/handover.h"
#include "proto/uuid.h"

enum { FLUSH_BYTES = 256 * 1024 };

static void tell_daemon(const struct run_event *event)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    event_write(&writer, event);
    size_t length;
    const char *line = json_written(&writer, &length);
    send(RUNNER_DAEMON_FD, line, length, MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void tell_of_journal_problem(struct stream *stream)
{
    AUTO_FREE char *message =
        xasprintf("The journal cannot be written, so `watch` and `report` will lack the rest of this run: %s",
                  stream->journal_problem);
    stream->problem_told = true;
    tell_daemon(&(struct run_event){ .type = EVENT_GAP,
                                     .run = stream->run_id,
                                     .seq = stream->seq,
                                     .at_ms = clock_now_ms(),
                                     .reason = stream->journal_problem });
    session_warn(stream->session, "%s", message);
}

void stream_flush(struct stream *stream)
{
    size_t length;
    const char *lines = json_written(&stream->pending, &length);
    if (length == 0)
        return;
    struct feed *feed = stream->session->feed;
    struct error err;
    if (stream->record)
        record_publish(stream->record, stream->result);
    if (!stream->journal_problem && record_append(stream->record, lines, length, &err) < 0)
        stream->journal_problem = xstrdup(err.text);
    if (stream->journal_problem) {
        if (!stream->problem_told)
            tell_of_journal_problem(stream);
        buffer_add(&stream->spill, lines, length);
        if (feed)
            feed_add_bytes(feed, lines, length);
    } else {
        off_t from = stream->journal_bytes;
        stream->journal_bytes += (off_t)length;
        if (feed)
            feed_add_file(feed, record_journal_fd(stream->record), from, stream->journal_bytes);
    }
    json_writer_clear(&stream->pending);
}

static void on_flush(evutil_socket_t fd, short what, void *stream)
{
    (void)fd, (void)what;
    stream_flush(stream);
}

struct stream *stream_new(struct session *session)
{
    struct stream *stream = xcalloc(1, sizeof *stream);
    stream->session = session;
    stream->flush_event = must_have(evtimer_new(session->base, on_flush, stream));
    memcpy(stream->run_id, uuid_new().text, sizeof stream->run_id);
    struct error err;
    if (record_create(session->state_folder, stream->run_id, session->repository.worktree, &stream->record,
                      &err) < 0)
        stream->journal_problem = xstrdup(err.text);
    return stream;
}

static const char *uid_of(void *user, uint32_t test)
{
    const struct suite *suite = user;
    return suite->tests.items[test].uid;
}

void stream_begin(struct stream *stream, struct suite *suite, bool monitor)
{
    stream->result = result_new(suite);
    stream->monitor = monitor ? monitor_new(stream->session->base, uid_of, suite) : NULL;
}

static void stamp(struct stream *stream, struct run_event *event)
{
    event->run = stream->run_id;
    event->seq = ++stream->seq;
    if (event->at_ms == 0)
        event->at_ms = clock_now_ms();
    stream->latest_ms = event->at_ms;
}

static void send_stamped(struct stream *stream, const struct run_event *event)
{
    size_t waiting;
    json_written(&stream->pending, &waiting);
    if (waiting >= FLUSH_BYTES)
        stream_flush(stream);
    else if (waiting == 0)
        event_active(stream->flush_event, EV_TIMEOUT, 0);
    event_write(&stream->pending, event);
    monitor_publish(stream->monitor, event);
    if (event->type == EVENT_RUN_STARTED || event->type == EVENT_RUN_FINISHED)
        tell_daemon(event);
}

void stream_emit(struct stream *stream, struct run_event *event)
{
    stamp(stream, event);
    result_fold(stream->result, event);
    send_stamped(stream, event);
}

void stream_send(struct stream *stream, struct run_event *event)
{
    stamp(stream, event);
    send_stamped(stream, event);
}

int stream_save(struct stream *stream, const char *path, struct error *err)
{
    SCOPED(draft_drop) struct draft draft = { 0 };
    if (draft_open(&draft, path, err) < 0)
        return -1;
    for (off_t at = 0; at < stream->journal_bytes;)
        if (sendfile(fileno(draft.out), record_journal_fd(stream->record), &at,
                     (size_t)(stream->journal_bytes - at)) <= 0)
            return error_set(err, errno, "write %s", path);
    fputs(buffer_text(&stream->spill), draft.out);
    fputs(json_written(&stream->pending, NULL), draft.out);
    return draft_commit(&draft, err);
}

void stream_drop(struct stream **stream)
{
    struct stream *gone = MOVE(*stream);
    if (!gone)
        return;
    monitor_drop(&gone->monitor);
    record_drop(&gone->record);
    result_drop(&gone->result);
    event_free(gone->flush_event);
    json_writer_drop(&gone->pending);
    buffer_drop(&gone->spill);
    free(gone->journal_problem);
    free(gone);
}
