/* client/conversation.h: one request to a daemon, and all that comes back. */
#pragma once
#include "client/options.h"

/* Shows the answer, and returns the exit code. */
int conversation_hold(const struct invocation *invocation);
