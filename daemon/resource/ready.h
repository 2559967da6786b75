/* daemon/resource/ready.h: probing a resource until it is ready, which ends its start or restart. */
#pragma once
#include "daemon/resource/instance.h"

/* Starts ready-timeout, if it is not yet running. Until the first probe, `complaint` says what is awaited. */
void ready_start_clock(struct instance *instance, const char *complaint);
void ready_await(struct instance *instance);
/* The same, after the call that starts a container. Fails the instance if that call did. */
reply_fn ready_await_started;
