/* daemon/report/summary.h: the parts of the closing summary, for the formats that quote it. */
#pragma once
#include "daemon/report/sheet.h"

/* Set the first four. Build a line in `text`, then end it. */
struct summary {
    const struct sheet *sheet;
    summary_line_fn *line;
    void *user;
    size_t most_lines; /* of one kind */
    struct buffer text;
};

void summary_end_line(struct summary *summary, enum level level);
/* Counts a line of one kind, and says whether there is room for it. */
bool summary_has_room(const struct summary *summary, size_t *count);
/* Says how many of them there was no room for. */
void summary_rest(struct summary *summary, enum level level, size_t count, const char *kind);
void summary_drop(struct summary *summary);

void summary_exclusions(struct summary *summary);
void summary_time(struct summary *summary);
/* What more lanes would give. It is part of summary_time. */
void summary_ceiling(struct summary *summary);
void summary_memory(struct summary *summary);
/* The tests that did not pass cleanly. */
void summary_tests(struct summary *summary);
/* All other trouble, and why the run stopped. */
void summary_incidents(struct summary *summary);
void summary_sweep(struct summary *summary);
/* All of them, and the counts. */
void summary_whole(struct summary *summary);
