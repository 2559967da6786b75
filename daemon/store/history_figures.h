/* daemon/store/history_figures.h: what a run says about the suite as a whole. */
#pragma once
#include "daemon/store/history_file.h"

/* Before the digest is added to the book, since drift compares the two. */
void figures_update(struct history *history, const struct digest *digest);
