/* daemon/run/run.h: one suite's turn, and the state that the files of this folder share. */
#pragma once
#include "daemon/host/host.h"
#include "daemon/plan/plan.h"
#include "daemon/project/project.h"
#include "daemon/resource/resource.h"
#include "daemon/run/stream.h"
#include "daemon/store/history.h"
#include "daemon/store/locks.h"

struct run_spec {
    struct executable executable;
    const struct settings *settings;
    const char *name;   /* the suite's, without the number that tells it from a namesake */
    const char *typed;  /* the target, as a user would type it */
    bool empty_allowed; /* another run of the command has selected tests, or may yet */
};

enum hook_kind { HOOK_SETUP, HOOK_TEARDOWN, HOOK_LANE_SETUP, HOOK_LANE_TEARDOWN, HOOK_BEFORE_KILL, N_HOOKS };

struct lane;
typedef void hook_done_fn(struct lane *lane);

struct hook {
    struct run *run;
    struct lane *lane; /* null for setup and teardown */
    enum hook_kind kind;
    struct process *process; /* null unless it is running */
    hook_done_fn *done;
};

struct lane {
    struct run *run;
    int number;
    struct hook hook;
    bool used; /* a batch has run here since lane-setup */

    struct host *host;
    enum purpose host_purpose;
    int64_t host_number, pid, bytes, peak_bytes;
    char *log_path;
    bool released; /* the host is on its way out without a batch */
    bool lingered; /* its work is done, so whatever ends it now, before-kill included, is no crash */

    enum { BATCH_NONE, BATCH_WAITING, BATCH_GIVEN } batch;
    id_vec tests;
    enum purpose purpose;
    bool wants_fresh, serial;
};

struct run {
    struct session *session;
    struct run_spec spec;
    const struct settings *settings;
    struct stream *stream; /* null when only listing */
    struct arena arena;
    enum phase phase;
    const char *out_folder;  /* null without `out` */
    const char *work_folder; /* holds logs/ and artifacts/ */
    bool work_folder_is_scratch;

    bool stopping;
    const char *stop_reason;

    struct history_key history_key;
    struct history *history;
    struct history_figures figures;
    struct locks_spec locks_spec;
    struct locks *locks;
    struct resources *resources;
    bool resources_busy;
    struct hook hook;

    struct suite suite;
    struct program *program;
    bool discovered;
    size_t selected, groups;
    bool selected_any; /* before the shard and `failed` were applied */

    struct lane *lanes;
    unsigned lane_count;
    int64_t hosts_started, host_peak_bytes;
    unsigned lanes_wanted; /* more than lane_count where descriptors are short */
    unsigned room;

    struct plan *plan;
    bool plan_done, stepping;
    VEC(struct fact) facts; /* that came during a step, or before the first */
    VEC(struct order) restarts;
    struct event *wake_timer, *sample_timer, *heartbeat_timer, *timeout_timer;
    int64_t wake_ms;
};

/* Takes the stream, which is null for a run that only lists. */
struct run *run_new(struct session *session, const struct run_spec *spec, struct stream *stream);
void run_drop(struct run **run);

void run_emit(struct run *run, struct run_event event);
void run_notice(struct run *run, enum level level, const char *format, ...) PRINTF(3, 4);
/* Only the first reason counts. Partial reports are written, then whatever is under way is ended. */
void run_stop(struct run *run, enum stop_cause cause, const char *format, ...) PRINTF(3, 4);
/* Also ends what a run that is stopping already would wait for. */
void run_cancel(struct run *run, const char *reason);
/* Reads the suite's history, in place of what was read before. */
void run_recall(struct run *run);

/* `timer` is made on first use, and its callback gets the run. */
void run_set_timer(struct run *run, struct event **timer, int64_t ms, short flags,
                   event_callback_fn callback);
