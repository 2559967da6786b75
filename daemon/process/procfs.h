/* daemon/process/procfs.h: what the kernel's text files say of processes and memory. */
#pragma once
#include <sys/types.h>

#include "proto/text.h"

typedef VEC(pid_t) pid_vec;

/* Both append. Parents come before their children. */
void procfs_children(pid_t parent, pid_vec *into);
void procfs_descendants(pid_t ancestor, pid_vec *into);
/* 0 for a process that has ended, reaped or not. */
int64_t procfs_resident_bytes(pid_t pid);
struct short_text procfs_name(pid_t pid);
/* How many processes the kernel has ever killed for memory, or -1. */
int64_t procfs_oom_kills(void);
/* memory_available, with /proc and /sys looked for under `root`. */
int64_t procfs_available_bytes(const char *root);
