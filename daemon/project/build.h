/* daemon/project/build.h: what resolving a solution tells the build. */
#pragma once
#include "daemon/project/project.h"

/* The first project_build of any of these builds them all. */
void build_join(struct arena *arena, struct executable *executables, size_t count);
