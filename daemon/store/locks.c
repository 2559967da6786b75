/* Each name has a queue: a range of byte offsets, chosen by its hash, in the state folder itself. A run takes
 * a ticket by locking the byte after the last locked one, and its turn has come when none before it is
 * locked. All of a run's tickets are taken in one step, so every queue has the same order. */
#include "daemon/store/locks.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/bell.h"
#include "proto/file.h"
#include "proto/map.h"
#include "proto/text.h"

enum { QUEUE_LENGTH = 1 << 24, NO_TICKET = -1, NOTE_MOST_BYTES = 1024 };

struct locks {
    struct locks_spec spec;
    char *folder;
    int fd;
    VEC(off_t) tickets; /* beside spec.names */
    off_t awaited;
    bool held;
    struct bell *bell;
};

static off_t queue_of(const char *name)
{
    return (off_t)(hash_text(0, name) >> 2) / QUEUE_LENGTH * QUEUE_LENGTH;
}

/* Some ticket of another run's, from `from` up to `to`. */
static off_t any_ticket(const struct locks *locks, off_t from, off_t to)
{
    struct flock range = { .l_type = F_WRLCK, .l_start = from, .l_len = to - from };
    if (from >= to || fcntl(locks->fd, F_OFD_GETLK, &range) < 0 || range.l_type == F_UNLCK)
        return NO_TICKET;
    return range.l_start < from ? from : range.l_start;
}

static off_t first_ticket(const struct locks *locks, off_t queue, off_t before)
{
    off_t first = NO_TICKET;
    while ((before = any_ticket(locks, queue, before)) != NO_TICKET)
        first = before;
    return first;
}

static off_t free_ticket(const struct locks *locks, off_t queue)
{
    off_t next = queue;
    for (off_t taken; (taken = any_ticket(locks, next, queue + QUEUE_LENGTH)) != NO_TICKET;)
        next = taken + 1;
    return next;
}

/* A note says whose a ticket is. It is a link to "ID SUITE", which appears whole and mostly needs
 * no block. */
static char *note_path(const struct locks *locks, off_t ticket)
{
    return xasprintf("%s/locks/%016" PRIx64, locks->spec.state_folder, (uint64_t)ticket);
}

static void leave_note(const struct locks *locks, off_t ticket)
{
    AUTO_FREE char *path = note_path(locks, ticket);
    AUTO_FREE char *folder = path_folder(path);
    const char *suite = locks->spec.suite ?: "unknown";
    AUTO_FREE char *note =
        xasprintf("%s %.*s", locks->spec.run_id, (int)text_cut(suite, strlen(suite), NAME_MAX), suite);
    mkdir(folder, 0700);
    unlink(path);
    if (symlink(note, path) < 0)
        return; /* Those who wait go without the name. */
}

static void announce(const struct locks *locks, const char *name, off_t ticket)
{
    AUTO_FREE char *path = note_path(locks, ticket);
    char note[NOTE_MOST_BYTES] = "";
    char *space = readlink(path, note, sizeof note - 1) > 0 ? strchr(note, ' ') : NULL;
    if (space)
        *space = '\0';
    locks->spec.on_wait(locks->spec.user, name, space ? note : "unknown", space ? space + 1 : "unknown");
}

static void look(void *user)
{
    struct locks *locks = user;
    for (size_t i = 0; i < locks->tickets.count; i++) {
        const char *name = locks->spec.names.items[i];
        off_t first = first_ticket(locks, queue_of(name), locks->tickets.items[i]);
        if (first == NO_TICKET)
            continue;
        if (first != locks->awaited && locks->spec.on_wait)
            announce(locks, name, first);
        locks->awaited = first;
        return;
    }
    locks->held = true;
    if (locks->bell)
        bell_set(locks->bell, false);
}

/* Where the state folder cannot even be made, all who share it come to the same folder above it. */
static int open_folder(struct locks *locks, struct error *err)
{
    folder_make(locks->spec.state_folder, 0700, err);
    locks->folder = path_join(NULL, locks->spec.state_folder);
    while ((locks->fd = open(locks->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        if ((errno != ENOENT && errno != ENOTDIR && errno != EACCES) || strcmp(locks->folder, "/") == 0)
            return error_set(err, errno, "open %s for its locks", locks->folder);
        AUTO_FREE char *below = locks->folder;
        locks->folder = path_folder(below);
    }
    return 0;
}

static int take_tickets(struct locks *locks, struct error *err)
{
    if (TEMP_FAILURE_RETRY(flock(locks->fd, LOCK_EX)) < 0)
        return error_set(err, errno, "lock %s", locks->folder);
    for (size_t i = 0; i < locks->spec.names.count; i++) {
        off_t ticket = free_ticket(locks, queue_of(locks->spec.names.items[i]));
        if (fcntl(locks->fd, F_OFD_SETLK,
                  &(struct flock){ .l_type = F_RDLCK, .l_start = ticket, .l_len = 1 }) < 0)
            return error_set(err, errno, "take a lock in %s", locks->folder);
        VEC_PUSH(&locks->tickets, ticket);
        leave_note(locks, ticket);
    }
    flock(locks->fd, LOCK_UN);
    return 0;
}

int locks_request(struct event_base *base, const struct locks_spec *spec, struct locks **ret,
                  struct error *err)
{
    SCOPED(locks_drop) struct locks *locks = xcalloc(1, sizeof *locks);
    *locks = (struct locks){ .spec = *spec, .fd = -1, .awaited = NO_TICKET };
    if (spec->names.count > 0 && (open_folder(locks, err) < 0 || take_tickets(locks, err) < 0))
        return -1;
    look(locks);
    if (!locks->held) {
        locks->bell = bell_new(base, look, locks);
        bell_attach(locks->bell, locks->folder, IN_CLOSE);
        bell_set(locks->bell, true);
        look(locks);
    }
    *ret = MOVE(locks);
    return 0;
}

bool locks_held(const struct locks *locks)
{
    return locks->held;
}

void locks_drop(struct locks **locks)
{
    struct locks *self = MOVE(*locks);
    if (!self)
        return;
    VEC_EACH (ticket, &self->tickets) {
        AUTO_FREE char *note = note_path(self, *ticket);
        unlink(note);
    }
    /* Closing rings the others' bells, and by then the tickets must be gone. */
    fcntl(self->fd, F_OFD_SETLK, &(struct flock){ .l_type = F_UNLCK });
    descriptor_drop(&self->fd);
    bell_drop(&self->bell);
    free(self->tickets.items);
    free(self->folder);
    free(self);
}
