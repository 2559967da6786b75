/* daemon/store/collected.h: finding results in a folder that a CI system has gathered, at any depth. */
#pragma once
#include "proto/event.h"

/* Appends the path of every file called `name` under `folder`, in an order that depends on the paths alone.
 * Links are followed. A folder that cannot be read is an error, since it may hide results. */
int collected_find(const char *folder, const char *name, struct arena *arena, string_vec *into,
                   struct error *err);
/* Reads only run_started, the first line of a journal. False if the file is no journal. */
bool collected_header(const char *path, struct arena *arena, struct run_event *ret);
