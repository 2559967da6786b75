/* daemon/resource/container.h: what the kinds that are containers ask of Docker. */
#pragma once
#include "daemon/resource/instance.h"

/* For pulls and builds, and for whatever waits for a container to stop. */
enum { CONTAINER_PULL_MS = 30 * 60 * 1000, CONTAINER_CHANGE_MS = 3 * 60 * 1000 };

/* Their replies go to the function of the same name with _read. */
void container_find_engine(struct instance *instance, reply_fn *then);
void container_inspect(struct instance *instance, reply_fn *then);
/* Fails the instance, and returns false, if there is no engine. */
bool container_find_engine_read(struct instance *instance, const struct reply *reply);
/* Updates instance->container. One that does not exist is `gone`; false is no usable answer. */
bool container_inspect_read(struct instance *instance, const struct reply *reply);
/* The reply's `out` is the last lines. */
void container_logs(struct instance *instance, reply_fn *then);

bool container_was_missing(const struct reply *reply);
/* Appends why it is not running. */
void container_describe_stop(struct buffer *out, const struct container *container);
/* The host's port for `inside`, or 0. */
unsigned container_port(const struct container *container, unsigned inside);
