/* daemon/resource/watch.h: noticing that a ready container has died or turned unhealthy.
 * Docker's events only say when to look; what is reported comes from inspecting the container. */
#pragma once
#include "daemon/resource/instance.h"

/* Follows events from this moment, so that none is lost while the resources start. */
struct watch *watch_new(struct resources *resources);
/* After each operation: starts following, and looks at whatever stirred meanwhile. */
void watch_resume(struct watch *watch);
void watch_drop(struct watch **watch);

/* The container's present state is the one to compare with. */
void watch_as_ready(struct instance *instance);
/* Announces the container if it is down, and then takes the step. */
void watch_look_before(struct instance *instance, step_fn *then);
/* Announces it, and asks for a restart if the resource wants one. */
void watch_report_down(struct instance *instance, const char *reason, int exit_code, const char *output);
