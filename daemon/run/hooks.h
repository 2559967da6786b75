/* daemon/run/hooks.h: the user's commands around a run. A set-up that fails aborts the run; any other
 * command that fails is a warning. A command that is not set succeeds at once. */
#pragma once
#include "daemon/run/run.h"

/* `setup`, then `lane-setup` on every lane; or, with a lane, only its `lane-setup`. Waits for them. */
void hooks_set_up(struct run *run, int lane);
/* `lane-teardown` on every lane, then `teardown`. Waits for them. */
void hooks_tear_down(struct run *run);

/* These two call `done` when the command has ended in any way, at once if there is none. */
void hooks_refresh_lane(struct lane *lane, hook_done_fn *done);
/* `test` may be null. */
void hooks_before_kill(struct lane *lane, const char *test, const char *reason, hook_done_fn *done);

void hook_kill(struct hook *hook);
void hooks_kill_all(struct run *run);
