/* daemon/project/judge.h: whether an evaluated project holds tests, and whether they can run here. */
#pragma once
#include "daemon/project/evaluate.h"

bool judge_has_tests(const struct evaluation *evaluation);
/* Why its tests cannot run, and the fix; or null. */
const char *judge_problem(struct arena *arena, const struct evaluation *evaluation);
/* The file to start. */
const char *judge_program(const struct evaluation *evaluation);
