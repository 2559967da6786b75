/* client/arguments.h: the command line, made into an invocation. */
#pragma once
#include "client/options.h"

/* `words` ends with null, leaves out the program's name, and must outlive the invocation, which starts
 * zeroed. The values of settings are left for config_load to check. An error never shows an
 * option's value. */
int arguments_parse(char *const *words, struct invocation *invocation, struct error *err);
void invocation_drop(struct invocation *invocation);
