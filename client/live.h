/* client/live.h: the rows at the foot of a terminal that show how the runs stand.
 * Each frame is one write, and ends with the cursor on a blank row above the view, so erasing needs no count
 * of rows, whatever a resize has done. Between frames, only the echo of keys is changed. */
#pragma once
#include "client/board.h"
#include "client/screen.h"

struct live_size {
    int columns, rows;
};

/* Whether standard output is a terminal that can show it. If so, sets the locale for measuring characters. */
bool live_possible(void);
/* Draws on standard output, unless the process is in the background. */
void live_draw(struct screen *screen, const struct board *board);
void live_erase(struct screen *screen);
/* For a signal handler. */
void live_erase_now(void);

/* The rows alone, each after a newline and none wider than the terminal. Returns how many. */
int live_render(const struct screen *screen, const struct board *board, struct live_size size,
                int64_t now_ms);
