/* client/commentary.h: events as lines of text that stay on the screen, or in the log. */
#pragma once
#include "client/board.h"
#include "client/screen.h"

struct commentary {
    struct screen *screen;
    bool quiet;    /* only trouble, and the summary */
    bool progress; /* there is no live view, so lines must show that the run is moving */
    bool tagged;   /* runs are interleaved, so each line says whose it is */
    bool began;
    enum event_type last;
};

/* Comes after board_take. */
void commentary_take(struct commentary *commentary, const struct board_run *run,
                     const struct run_event *event);
/* For work that comes before a run's heading. */
void commentary_busy(struct commentary *commentary, const char *work);
/* Names a phase once it has taken a while. Returns the milliseconds until it might, or -1. */
int commentary_tick(struct commentary *commentary, struct board_run *run, int64_t now_ms);

/* Words that other parts of the client use too. The caller frees those that are not constant. */
const char *comment_on_phase(enum phase phase);
char *comment_on_stall(const struct run_event *event);
char *comment_on_finding(const struct run_event *event);
