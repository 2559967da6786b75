/* daemon/run/commands.h: the requests that a runner serves. Each returns the client's exit code. */
#pragma once
#include "daemon/run/session.h"

/* Also serves sweep. */
enum exit_code command_run(struct session *session);
enum exit_code command_list(struct session *session);
enum exit_code command_report(struct session *session);
enum exit_code command_merge(struct session *session);
enum exit_code command_ledger(struct session *session);
