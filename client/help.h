/* client/help.h: what the client says about itself, all of it made from the tables. */
#pragma once
#include <stdio.h>

#include "client/options.h"

/* N_CLIENT_COMMANDS stands for the program as a whole. */
void help_print(FILE *out, unsigned command);
void completion_print(FILE *out, enum shell shell);
