#include "proto/file.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/text.h"

enum { CHUNK_BYTES = 64 * 1024, WALK_DESCRIPTORS = 16 };

static int read_failed(const char *path, struct error *err)
{
    int cause = errno;
    error_write(err, cause, "read %s", path);
    errno = cause;
    return -1;
}

int file_read(const char *path, size_t most, struct buffer *into, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return read_failed(path, err);
    char chunk[CHUNK_BYTES];
    for (size_t total = 0; total <= most;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, chunk, sizeof chunk));
        if (got < 0)
            return read_failed(path, err);
        buffer_add(into, chunk, (size_t)got);
        if (got == 0)
            return 0;
        total += (size_t)got;
    }
    error_write(err, 0, "%s is larger than the limit of %zu bytes", path, most);
    errno = EFBIG;
    return -1;
}

int file_read_text(const char *path, size_t most, struct buffer *into, struct error *err)
{
    static const char mark[] = "\xef\xbb\xbf";
    size_t start = into->length;
    if (file_read(path, most, into, err) < 0)
        return -1;
    char *text = into->bytes + start;
    if (text_starts(text, "\xff\xfe") || text_starts(text, "\xfe\xff")) {
        errno = EILSEQ;
        return error_set(err, 0, "%s is saved as UTF-16; save it as UTF-8", path);
    }
    if (text_starts(text, mark)) {
        into->length -= strlen(mark);
        memmove(text, text + strlen(mark), into->length - start + 1);
    }
    return 0;
}

int file_write_all(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t put = TEMP_FAILURE_RETRY(write(fd, bytes, length));
        if (put < 0)
            return -1;
        bytes += put;
        length -= (size_t)put;
    }
    return 0;
}

int draft_open(struct draft *draft, const char *path, struct error *err)
{
    AUTO_FREE char *folder = path_folder(path);
    AUTO_FREE char *temporary = xasprintf("%s/.draft-%08x%08x", folder, arc4random(), arc4random());
    FILE *out = fopen(temporary, "wxe");
    if (!out)
        return error_set(err, errno, "write %s", path);
    *draft = (struct draft){ .out = out, .path = xstrdup(path), .temporary = MOVE(temporary) };
    return 0;
}

int draft_commit(struct draft *draft, struct error *err)
{
    /* After an earlier failed write, errno may be long gone; a flush that fails too brings it back. */
    int cause = fflush(draft->out) != 0 ? errno : ferror(draft->out) ? EIO : 0;
    if (fclose(MOVE(draft->out)) != 0 && cause == 0)
        cause = errno;
    if (cause == 0 && rename(draft->temporary, draft->path) < 0)
        cause = errno;
    if (cause != 0)
        return error_set(err, cause, "write %s", draft->path);
    free(MOVE(draft->temporary));
    return 0;
}

void draft_drop(struct draft *draft)
{
    if (draft->out)
        fclose(draft->out);
    if (draft->temporary)
        unlink(draft->temporary);
    free(draft->path);
    free(draft->temporary);
    *draft = (struct draft){ 0 };
}

int folder_make(const char *path, mode_t mode, struct error *err)
{
    if (mkdir(path, mode) == 0)
        return 0;
    int cause = errno;
    AUTO_FREE char *parent = path_folder(path);
    if (cause == ENOENT && strcmp(parent, path) != 0) {
        if (folder_make(parent, mode, err) < 0)
            return -1;
        cause = mkdir(path, mode) == 0 ? EEXIST : errno;
    }
    if (cause == EEXIST && path_is_folder(path))
        return 0;
    return error_set(err, cause, "make the folder %s", path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    (void)status, (void)kind, (void)where;
    return remove(path) < 0 && errno != ENOENT ? -1 : 0;
}

int folder_remove(const char *path, struct error *err)
{
    if (nftw(path, remove_entry, WALK_DESCRIPTORS, FTW_DEPTH | FTW_PHYS) < 0 && errno != ENOENT)
        return error_set(err, errno, "remove %s", path);
    return 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

char *path_join(const char *folder, const char *path)
{
    if (path[0] == '/')
        return xstrdup(path);
    AUTO_FREE char *current = folder ? NULL : getcwd(NULL, 0);
    folder = folder ?: current ?: ".";
    while (text_starts(path, "./"))
        path += 1 + strspn(path + 1, "/");
    if (*path == '\0' || strcmp(path, ".") == 0)
        return xstrdup(folder);
    return xasprintf("%s%s%s", folder, text_ends(folder, "/") ? "" : "/", path);
}

char *path_folder(const char *path)
{
    AUTO_FREE char *copy = xstrdup(path);
    return xstrdup(dirname(copy));
}
