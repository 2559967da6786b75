#include "daemon/store/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/queue.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* A piece in memory is freed only as a whole, so it stops growing at this size. */
enum { PIECE_BYTES = 256 * 1024 };

/* Bytes `from` to `to` of a file, or of `held` when `fd` is -1. */
struct piece {
    TAILQ_ENTRY(piece) link;
    int fd;
    dev_t device;
    ino_t inode;
    struct buffer held;
    off_t from, to;
};

struct feed {
    TAILQ_HEAD(pieces, piece) pieces;
    int socket;
    struct event *writable;
    size_t backlog;
    bool broken;
    feed_fn *on_change;
    void *user;
};

static struct piece *piece_add(struct feed *feed, struct piece contents)
{
    struct piece *piece = xcalloc(1, sizeof *piece);
    *piece = contents;
    TAILQ_INSERT_TAIL(&feed->pieces, piece, link);
    event_add(feed->writable, NULL);
    return piece;
}

static void piece_free(struct piece *piece)
{
    descriptor_drop(&piece->fd);
    buffer_drop(&piece->held);
    free(piece);
}

static void discard_all(struct feed *feed)
{
    for (struct piece *piece = TAILQ_FIRST(&feed->pieces), *next; piece; piece = next) {
        next = TAILQ_NEXT(piece, link);
        piece_free(piece);
    }
    TAILQ_INIT(&feed->pieces);
    feed->backlog = 0;
}

static void feed_break(struct feed *feed)
{
    discard_all(feed);
    feed->broken = true;
    event_active(feed->writable, EV_WRITE, 0);
}

static ssize_t piece_send(struct feed *feed, struct piece *piece)
{
    size_t left = (size_t)(piece->to - piece->from);
    if (piece->fd >= 0)
        return sendfile(feed->socket, piece->fd, &piece->from, left);
    ssize_t sent = send(feed->socket, piece->held.bytes + piece->from, left, MSG_NOSIGNAL);
    if (sent > 0) {
        piece->from += sent;
        feed->backlog -= (size_t)sent;
    }
    return sent;
}

static void on_writable(evutil_socket_t socket, short what, void *user)
{
    (void)socket, (void)what;
    struct feed *feed = user;
    for (struct piece *piece = TAILQ_FIRST(&feed->pieces), *next; piece; piece = next) {
        ssize_t sent = piece_send(feed, piece);
        if (sent == 0 || (sent < 0 && errno != EAGAIN && errno != EINTR)) {
            discard_all(feed);
            feed->broken = true;
            break;
        }
        if (piece->from < piece->to)
            return;
        next = TAILQ_NEXT(piece, link);
        TAILQ_REMOVE(&feed->pieces, piece, link);
        piece_free(piece);
    }
    event_del(feed->writable);
    feed->on_change(feed->user, feed->broken ? FEED_BROKEN : FEED_DRAINED);
}

struct feed *feed_new(struct event_base *base, int socket, feed_fn *on_change, void *user)
{
    struct feed *feed = xcalloc(1, sizeof *feed);
    *feed = (struct feed){ .socket = socket, .on_change = on_change, .user = user };
    TAILQ_INIT(&feed->pieces);
    evutil_make_socket_nonblocking(socket);
    feed->writable = must_have(event_new(base, socket, EV_WRITE | EV_PERSIST, on_writable, feed));
    return feed;
}

void feed_add_bytes(struct feed *feed, const char *bytes, size_t length)
{
    if (feed->broken || length == 0)
        return;
    struct piece *last = TAILQ_LAST(&feed->pieces, pieces);
    if (!last || last->fd >= 0 || last->to >= PIECE_BYTES)
        last = piece_add(feed, (struct piece){ .fd = -1 });
    buffer_add(&last->held, bytes, length);
    last->to += (off_t)length;
    feed->backlog += length;
}

static void add_written(struct feed *feed, struct json_writer *writer)
{
    size_t length;
    const char *line = json_written(writer, &length);
    feed_add_bytes(feed, line, length);
}

void feed_add_message(struct feed *feed, const struct message *message)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    message_write(&writer, message);
    add_written(feed, &writer);
}

void feed_add_event(struct feed *feed, const struct run_event *event)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    event_write(&writer, event);
    add_written(feed, &writer);
}

/* With no descriptor to spare, the reader still gets its bytes. */
static void add_copy(struct feed *feed, int fd, off_t from, off_t to)
{
    AUTO_FREE char *chunk = xcalloc(1, PIECE_BYTES);
    while (from < to) {
        ssize_t got = pread(fd, chunk, (size_t)(to - from < PIECE_BYTES ? to - from : PIECE_BYTES), from);
        if (got <= 0) {
            feed_break(feed);
            return;
        }
        feed_add_bytes(feed, chunk, (size_t)got);
        from += got;
    }
}

void feed_add_file(struct feed *feed, int fd, off_t from, off_t to)
{
    struct stat file;
    if (feed->broken || from >= to)
        return;
    if (fstat(fd, &file) < 0) {
        feed_break(feed);
        return;
    }
    struct piece *last = TAILQ_LAST(&feed->pieces, pieces);
    if (last && last->fd >= 0 && last->device == file.st_dev && last->inode == file.st_ino &&
        last->to == from) {
        last->to = to;
        return;
    }
    int own = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (own < 0)
        add_copy(feed, fd, from, to);
    else
        piece_add(feed, (struct piece){
                            .fd = own, .device = file.st_dev, .inode = file.st_ino, .from = from, .to = to });
}

size_t feed_backlog(const struct feed *feed)
{
    return feed->backlog;
}

bool feed_idle(const struct feed *feed)
{
    return TAILQ_EMPTY(&feed->pieces);
}

void feed_drop(struct feed **feed)
{
    if (!*feed)
        return;
    discard_all(*feed);
    event_free((*feed)->writable);
    free(MOVE(*feed));
}
