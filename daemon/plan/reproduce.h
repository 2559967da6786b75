/* daemon/plan/reproduce.h: the shortest `bobcatctl run` that runs a selection as the sweep did. */
#pragma once
#include "daemon/plan/evidence.h"

/* Quoted for a POSIX shell, and free of environment values. It lasts until the end of the step. */
const char *reproduce_command(const struct evidence *evidence, struct selection selection);
