/* proto/repository.h: the git checkout around a folder, read from its files without starting git. */
#pragma once
#include "proto/mem.h"

struct repository {
    const char *worktree; /* the top of this checkout; outside git, the folder itself */
    const char *root;     /* the top of the main checkout, which its worktrees share */
    const char *branch;   /* null when unknown, as is the commit */
    const char *commit;
};

/* `folder` is absolute. Links are resolved, and the strings live in `arena`. */
struct repository repository_find(struct arena *arena, const char *folder);
