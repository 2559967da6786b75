/* proto/uuid.h: the ids of runs, and of requests to a host. */
#pragma once
#include "proto/text.h"

/* Random, in lower case, with dashes. */
struct short_text uuid_new(void);
