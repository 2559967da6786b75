/* daemon/resource/resource.h: the containers and services that a run depends on.
 * Nothing here blocks, and callbacks come from the event loop, never from inside one of these calls.
 * One operation (start, restart or stop) is under way at a time, and ends in `done`. */
#pragma once
#include "daemon/process/process.h"
#include "proto/event.h"
#include "proto/settings.h"

struct resources;

/* What it points to must outlive the resources. */
struct resources_spec {
    const struct settings *settings;
    unsigned lanes;
    const char *run_id;
    const char *state_folder; /* for what lets a later daemon find abandoned containers */
    const char *log_folder;
    char *const *environment; /* the client's, with BOBCAT_RUN_ID and BOBCAT_RUN_OWNER */

    /* resource_ready, resource_down, resource_restarted and notice. */
    void (*on_event)(void *user, struct run_event *event);
    /* After resource_down, when auto-restart is on. */
    void (*on_down)(void *user, unsigned resource, int lane);
    /* `problem` is null, or tells of every failure together. */
    void (*done)(void *user, const char *problem);
    void *user;
};

struct resources *resources_new(struct event_base *base, const struct resources_spec *spec);
/* Starts them all side by side, waits until they are ready, and from then on watches the containers. */
void resources_start(struct resources *resources);
/* With a lane, only that lane's containers. Going past max-restarts is a problem. */
void resources_restart(struct resources *resources, resource_set which, int lane, const char *reason);
/* Abandons an operation under way, whose `done` then never comes. Removes an image's containers, and runs
 * `stop`. */
void resources_stop(struct resources *resources);
/* The host port that publishes `port` now, or -1. */
int resources_port(const struct resources *resources, const char *name, unsigned port, unsigned lane,
                   struct error *err);
void resources_drop(struct resources **resources);

/* The same for every run that would share this resource; null if no other run can. The caller frees it. */
char *resource_lock_name(const struct resource_spec *spec, const char *repository_root);

/* Removes the containers of runs that are no longer alive. It runs the event loop, and costs next to nothing
 * when there are none. */
void resources_reclaim(struct event_base *base, const char *state_folder, char *const *environment);
