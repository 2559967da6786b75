/* tests/e2e/harness_inside.h: what the files of the harness share. */
#pragma once
#include "proto/mem.h"

/* Lives until the test ends. */
extern struct arena harness_arena;

/* Kills every descendant of this process, and reaps them. */
void harness_end_descendants(void);
