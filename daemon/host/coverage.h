/* daemon/host/coverage.h: keeps hosts that collect coverage from rewriting assemblies under one another. */
#pragma once
#include "daemon/host/program.h"

/* Either sees to it that hosts leave the files alone, or sets arguments.rewrite_files, which fails unless
 * there is one lane. */
int coverage_prepare(struct program *program, struct error *err);
