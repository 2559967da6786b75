/* daemon/project/target.h: what kind of file a target is, and which one a folder stands for. */
#pragma once
#include "proto/error.h"

enum target_kind { TARGET_PROGRAM, TARGET_PROJECT, TARGET_SOLUTION };

/* By its name alone. */
enum target_kind target_kind_of(const char *path);
/* The absolute path of the file that `target` means, in `arena`. */
int target_find(struct arena *arena, const char *target, const char **ret, struct error *err);
