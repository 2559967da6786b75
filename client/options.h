/* client/options.h: the commands, and the options that are not settings of a run.
 * Parsing, help and completion all read these tables, and the settings table. */
#pragma once
#include "proto/request.h"
#include "proto/settings_table.h"

/* After those of enum command come the ones that need no daemon. */
enum { COMMAND_COMPLETION = N_COMMANDS, COMMAND_HELP, N_CLIENT_COMMANDS };

#define FOR(command) (1U << COMMAND_##command)
#define TAKES_SETTINGS (FOR(RUN) | FOR(LIST) | FOR(SWEEP))

struct command_help {
    const char *operands, *summary, *details;
};

extern const struct command_help command_helps[N_CLIENT_COMMANDS];
const char *command_name(unsigned command);

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };
enum shell { SHELL_BASH, SHELL_ZSH, N_SHELLS };

extern const char *const shell_names[N_SHELLS];

/* What the command line asks for. */
struct invocation {
    unsigned command; /* N_CLIENT_COMMANDS if none was given */
    struct request request;
    bool help, version, quiet, plain, private_daemon;
    enum colour_choice colour;
    enum shell shell;
};

/* The setting's offset is into an invocation. */
struct client_option {
    struct setting setting;
    unsigned commands;
};

extern const struct client_option client_options[]; /* ends with a null name */

typedef VEC(const struct setting *) option_vec;

/* Every option of the command: its own, then any settings. The caller frees the items. */
option_vec options_of(unsigned command);
bool option_is_setting(const struct setting *option);
/* The name that switches it off, such as no-explicit, or null. The caller frees it. */
char *option_opposite(const struct setting *option);
/* The letter that stands for it, or 0. */
char option_letter(const struct setting *option);
