/* daemon/run/runner.h: the roles in which bobcatd does one piece of heavy work, and ends. */
#pragma once

/* `bobcatd --runner STATE-FOLDER`: serves one request; see proto/handover.h. */
int runner_main(const char *state_folder);
/* `bobcatd --reclaim STATE-FOLDER`: removes the containers that dead runs left. */
int reclaim_main(const char *state_folder);
