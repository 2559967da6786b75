/* client/board.h: how the runs being shown stand now, as far as showing them needs. It decides no verdict. */
#pragma once
#include "proto/event.h"

struct flight {
    int64_t test, since_ms;
    char *name;
};

struct board_lane {
    VEC(struct flight) flights; /* the oldest first */
    int64_t pid, bytes, pass;   /* pid is 0 without a host */
    int64_t since_ms;           /* of the host's start, or of its latest result */
    enum purpose purpose;
    bool busy, heard, stalled;
};

struct board_test {
    int64_t counted_in; /* the latest pass with a result, plus one */
    bool failing, quarantined;
};

struct board_run {
    char *id, *title;
    bool sweep, stopping;
    char *waiting; /* why, or null */
    enum phase phase;
    bool phase_untold; /* the commentary has yet to say that it is taking time */
    int64_t started_ms, phase_ms, tests_ms;
    double expected_ms;
    int64_t selected, planned, done, failing, flaky;
    VEC(struct board_lane) lanes;
    VEC(struct board_test) tests;
    VEC(enum pass_kind) passes;
};

/* Empty when zeroed. */
struct board {
    VEC(struct board_run *) runs;
    bool interleaved; /* so each run must be named wherever it shows */
};

/* The event's run, which is added if it is new. */
struct board_run *board_find(struct board *board, const struct run_event *event);
void board_take(struct board_run *run, const struct run_event *event);
void board_remove(struct board *board, struct board_run *run);
void board_drop(struct board *board);

/* Of the batch that the lane has now. */
enum pass_kind board_lane_kind(const struct board_run *run, int64_t lane);
bool board_is_quarantined(const struct board_run *run, int64_t test);
int64_t board_total(const struct board_run *run);
/* Negative when there is nothing to go by. */
double board_time_left(const struct board_run *run, int64_t now_ms);
