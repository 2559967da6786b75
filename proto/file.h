/* proto/file.h: files, folders and paths. Every error names its path. */
#pragma once
#include <stdio.h>
#include <sys/types.h>

#include "proto/error.h"

/* Appends the whole file to `into`, and refuses one of more than `most` bytes. Keeps errno. */
int file_read(const char *path, size_t most, struct buffer *into, struct error *err);
/* As file_read, for what a person saved: a UTF-8 byte-order mark is dropped, and UTF-16 is refused
 * by name. */
int file_read_text(const char *path, size_t most, struct buffer *into, struct error *err);
/* All the bytes, or -1 and errno. */
int file_write_all(int fd, const char *bytes, size_t length);

/* A file that appears whole, at draft_commit, or not at all. Write to `out`. Empty when zeroed. */
struct draft {
    FILE *out;
    char *path, *temporary;
};

int draft_open(struct draft *draft, const char *path, struct error *err);
int draft_commit(struct draft *draft, struct error *err);
void draft_drop(struct draft *draft);

/* With its parents. */
int folder_make(const char *path, mode_t mode, struct error *err);
/* With its contents, following no link. What is already gone is no error. */
int folder_remove(const char *path, struct error *err);

bool path_is_folder(const char *path);
bool path_exists(const char *path);
/* `path` itself if it is absolute. A null `folder` is the current one. */
char *path_join(const char *folder, const char *path);
/* All but the last part: "/" for a child of the root, "." for a bare name. */
char *path_folder(const char *path);
