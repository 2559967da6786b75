#include "proto/repository.h"

#include <string.h>

#include "proto/file.h"
#include "proto/text.h"

enum { POINTER_MOST_BYTES = 8192, REFS_MOST_BYTES = 64 * 1024 * 1024 };

static const char *real_path(struct arena *arena, const char *folder, const char *path)
{
    AUTO_FREE char *joined = path_join(folder, path);
    AUTO_FREE char *real = realpath(joined, NULL);
    return arena_strdup(arena, real ?: joined);
}

static const char *first_line(struct arena *arena, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    struct error err;
    if (file_read(path, POINTER_MOST_BYTES, &text, &err) < 0)
        return NULL;
    return arena_strndup(arena, text.bytes, strcspn(text.bytes, "\r\n"));
}

static const char *packed_commit(struct arena *arena, const char *common, const char *ref)
{
    AUTO_FREE char *path = path_join(common, "packed-refs");
    AUTO_FREE char *ending = xasprintf(" %s\n", ref);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    struct error err;
    const char *end = file_read(path, REFS_MOST_BYTES, &text, &err) == 0 ? strstr(text.bytes, ending) : NULL;
    if (!end)
        return NULL;
    const char *newline = memrchr(text.bytes, '\n', (size_t)(end - text.bytes));
    const char *start = newline ? newline + 1 : text.bytes;
    return arena_strndup(arena, start, (size_t)(end - start));
}

static void read_head(struct arena *arena, struct repository *repository, const char *own, const char *common)
{
    const char *head = first_line(arena, own, "HEAD");
    if (!head || !text_starts(head, "ref: ")) {
        repository->commit = head;
        return;
    }
    const char *ref = head + strlen("ref: ");
    repository->branch = text_starts(ref, "refs/heads/") ? ref + strlen("refs/heads/") : ref;
    repository->commit = first_line(arena, common, ref);
    if (!repository->commit)
        repository->commit = packed_commit(arena, common, ref);
}

static struct repository read_checkout(struct arena *arena, const char *top)
{
    struct repository repository = { .worktree = top, .root = top };
    const char *pointer = first_line(arena, top, ".git");
    const char *own = real_path(
        arena, top, pointer && text_starts(pointer, "gitdir: ") ? pointer + strlen("gitdir: ") : ".git");
    const char *to_common = first_line(arena, own, "commondir");
    const char *common = to_common ? real_path(arena, own, to_common) : own;
    /* The worktrees of a bare repository have no main checkout, and share the repository itself. */
    if (to_common)
        repository.root = text_ends(common, "/.git") ? real_path(arena, common, "..") : common;
    read_head(arena, &repository, own, common);
    return repository;
}

struct repository repository_find(struct arena *arena, const char *folder)
{
    const char *start = real_path(arena, NULL, folder);
    for (const char *top = start;;) {
        if (path_exists(arena_printf(arena, "%s/.git", top)))
            return read_checkout(arena, top);
        AUTO_FREE char *parent = path_folder(top);
        if (strcmp(parent, top) == 0)
            return (struct repository){ .worktree = start, .root = start };
        top = arena_strdup(arena, parent);
    }
}
