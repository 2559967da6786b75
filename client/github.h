/* client/github.h: annotations for GitHub Actions, from the events of runs that come one after another.
 * GitHub keeps ten of each severity for a step, so the tenth counts the rest. */
#pragma once
#include "client/board.h"
#include "client/screen.h"

struct github;

/* Files are named relative to `workspace`, which may be null. */
struct github *github_new(struct screen *screen, const char *workspace);
void github_take(struct github *github, const struct board_run *run, const struct run_event *event);
void github_finish(struct github *github);
void github_drop(struct github **github);
