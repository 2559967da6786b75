/* client/view.h: all that the daemon sends, shown in the way that suits the command and its output. */
#pragma once
#include "client/commentary.h"
#include "client/github.h"
#include "client/options.h"
#include "client/relay.h"

struct view {
    struct screen screen;
    struct board board;
    struct commentary commentary;
    struct relay relay;
    struct github *github; /* or null */
    struct arena arena;    /* of the latest event */
    bool listing, json, live;
    int64_t drawn_ms;
};

/* The view starts zeroed, and must not move afterwards. */
void view_start(struct view *view, const struct invocation *invocation);
void view_event(struct view *view, enum event_type type, const char *line, size_t length);
void view_message(struct view *view, const struct message *message, const char *line, size_t length);
/* For standard error, in order with what has been printed. */
void view_complain(struct view *view, const char *format, ...) PRINTF(2, 3);
/* Does what is due by the clock, and flushes if `idle`. Returns the milliseconds until more is due, or -1. */
int view_refresh(struct view *view, bool idle);
void view_finish(struct view *view);
void view_drop(struct view *view);
