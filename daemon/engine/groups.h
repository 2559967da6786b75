/* daemon/engine/groups.h: which tests must stay together, and what follows from that. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/settings.h"

/* Sets `group` on every selected test, and the suite's group_count. */
void groups_assign(struct suite *suite, const struct settings *settings);

/* The time that the selected tests should take on this many lanes, or -1 when none has a known duration. */
double groups_expected_ms(const struct suite *suite, unsigned lanes, double host_ms);
