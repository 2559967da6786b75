#include "daemon/store/record.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/store/runs.h"
#include "daemon/store/status.h"
#include "proto/file.h"

enum { STATUS_RESERVED_BYTES = 4096, BLOCK_BYTES = 512 };

struct record {
    LIST_ENTRY(record) link;
    char *folder, *worktree;
    int journal, status_fd;
    off_t length;
    int failure; /* an errno */
    struct run_status status;
    struct arena arena;
    struct json_writer writer;
};

/* A process cannot test its own record lock, and loses it by trying. That kind is used all the same, because
 * it tells `cancel` the holder's pid. */
static LIST_HEAD(, record) own_records = LIST_HEAD_INITIALIZER(own_records);

static bool is_own(const char *folder)
{
    for (const struct record *record = LIST_FIRST(&own_records); record; record = LIST_NEXT(record, link))
        if (strcmp(basename(record->folder), basename(folder)) == 0)
            return true;
    return false;
}

static int64_t folder_bytes(const char *folder)
{
    int64_t bytes = 0;
    FTS *walk = fts_open((char *[]){ (char *)folder, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return 0;
    for (const FTSENT *entry; (entry = fts_read(walk));)
        if (entry->fts_info == FTS_F)
            bytes += entry->fts_statp->st_blocks * BLOCK_BYTES;
    fts_close(walk);
    return bytes;
}

static int save_status(struct record *record)
{
    size_t length;
    json_writer_clear(&record->writer);
    status_write(&record->writer, &record->status);
    const char *line = json_written(&record->writer, &length);
    return pwrite(record->status_fd, line, length, 0) == (ssize_t)length ? 0 : -1;
}

static int create_file(const char *folder, const char *name, int flags)
{
    AUTO_FREE char *path = path_join(folder, name);
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC | flags, 0600);
}

/* Room for the last line, taken while there is some. */
static int reserve_status(int fd)
{
    char spaces[STATUS_RESERVED_BYTES];
    memset(spaces, ' ', sizeof spaces);
    return file_write_all(fd, spaces, sizeof spaces);
}

static int fill_folder(struct record *record, const char *folder, struct error *err)
{
    if (folder_make(folder, 0700, err) < 0)
        return -1;
    if ((record->journal = create_file(folder, JOURNAL_FILE, O_APPEND)) < 0 ||
        (record->status_fd = create_file(folder, STATUS_FILE, 0)) < 0 ||
        fcntl(record->status_fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0 ||
        reserve_status(record->status_fd) < 0 || save_status(record) < 0 ||
        rename(folder, record->folder) < 0)
        return error_set(err, errno, "make %s", record->folder);
    return 0;
}

int record_create(const char *state_folder, const char *run_id, const char *worktree, struct record **ret,
                  struct error *err)
{
    SCOPED(record_drop) struct record *record = xcalloc(1, sizeof *record);
    *record = (struct record){ .folder = runs_new_folder(state_folder, run_id),
                               .worktree = xstrdup(worktree),
                               .journal = -1,
                               .status_fd = -1 };
    record->status = status_new(run_id_of(record->folder), record->folder, record->worktree);
    LIST_INSERT_HEAD(&own_records, record, link);
    AUTO_FREE char *unready = xasprintf("%s" UNREADY_SUFFIX, record->folder);
    if (fill_folder(record, unready, err) < 0) {
        folder_remove(unready, &(struct error){ 0 });
        return -1;
    }
    *ret = MOVE(record);
    return 0;
}

const char *record_folder(const struct record *record)
{
    return record->folder;
}

/* The whole lines stay, since a watcher may be sending them already. */
static void cut_torn_line(const struct record *record, const char *bytes)
{
    off_t end = lseek(record->journal, 0, SEEK_END);
    if (end <= record->length)
        return;
    const char *newline = memrchr(bytes, '\n', (size_t)(end - record->length));
    if (ftruncate(record->journal, record->length + (newline ? newline + 1 - bytes : 0)) < 0)
        return; /* Readers drop a torn line too. */
}

int record_append(struct record *record, const char *bytes, size_t length, struct error *err)
{
    if (!record->failure && file_write_all(record->journal, bytes, length) < 0) {
        record->failure = errno;
        cut_torn_line(record, bytes);
    }
    if (record->failure)
        return error_set(err, record->failure, "write %s/" JOURNAL_FILE, record->folder);
    record->length += (off_t)length;
    return 0;
}

int record_journal_fd(const struct record *record)
{
    return record->journal;
}

void record_publish(struct record *record, const struct result *result)
{
    arena_reset(&record->arena);
    status_update(&record->status, &record->arena, result);
    if (save_status(record) == 0)
        return;
    record->status.lane_count = 0;
    save_status(record);
}

void record_drop(struct record **record)
{
    struct record *self = MOVE(*record);
    if (!self)
        return;
    self->status.bytes = folder_bytes(self->folder);
    save_status(self);
    descriptor_drop(&self->journal);
    descriptor_drop(&self->status_fd);
    LIST_REMOVE(self, link);
    json_writer_drop(&self->writer);
    arena_drop(&self->arena);
    free(self->folder);
    free(self->worktree);
    free(self);
}

struct ended_run {
    const char *folder;
    int64_t ended_ms, bytes;
};

/* False for a run that is live, or may be. */
static bool describe_ended(struct arena *arena, const char *folder, struct ended_run *ret)
{
    if (is_own(folder))
        return false;
    AUTO_CLOSE int fd = run_open(folder, STATUS_FILE);
    struct stat file;
    if (fd < 0 ? errno != ENOENT || stat(folder, &file) < 0 : run_holder(fd) >= 0 || fstat(fd, &file) < 0)
        return false;
    struct run_status status;
    struct error ignored;
    bool measured = fd >= 0 && status_read(arena, fd, &status, &ignored) == 0 && status.bytes >= 0;
    *ret = (struct ended_run){ .folder = folder,
                               .ended_ms = file.st_mtim.tv_sec * 1000 + file.st_mtim.tv_nsec / 1000000,
                               .bytes = measured ? status.bytes : folder_bytes(folder) };
    return true;
}

static int latest_first(const void *first, const void *second)
{
    const struct ended_run *a = first, *b = second;
    return a->ended_ms == b->ended_ms ? strcmp(b->folder, a->folder) : a->ended_ms < b->ended_ms ? 1 : -1;
}

void records_prune_to(const char *state_folder, size_t most_runs, int64_t most_bytes)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct error ignored;
    string_vec folders = { 0 };
    runs_list(&arena, state_folder, RUNS_ALL, &folders, &ignored);
    struct ended_run *ended = arena_alloc(&arena, folders.count + 1, sizeof *ended);
    size_t count = 0;
    VEC_EACH (folder, &folders)
        count += describe_ended(&arena, *folder, &ended[count]);
    free(folders.items);
    qsort(ended, count, sizeof *ended, latest_first);
    int64_t room = most_bytes;
    for (size_t i = 0; i < count; i++) {
        if (i >= most_runs || (i >= RECORDS_ALWAYS_KEPT && ended[i].bytes > room))
            folder_remove(ended[i].folder, &ignored);
        else
            room -= ended[i].bytes < room ? ended[i].bytes : room;
    }
}

void records_prune(const char *state_folder)
{
    records_prune_to(state_folder, RECORDS_MOST_RUNS, RECORDS_MOST_BYTES);
}
