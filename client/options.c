#include "client/options.h"

#include <string.h>

#include "proto/text.h"

#define FOR_ALL ((1U << N_COMMANDS) - 1)
#define SHOWS_RUNS (TAKES_SETTINGS | FOR(WATCH))
#define ABOUT_TARGETS                                                                                        \
    "A target is a test executable, a .dll, a project, a solution, a folder holding one, or a suite\n"       \
    "named in bobcat.json. None means every named suite, or else the current folder.\n"
#define ABOUT_RUN "RUN is an id, the start of one, or 'last': the newest run of this worktree.\n"

const char *const shell_names[N_SHELLS] = { [SHELL_BASH] = "bash", [SHELL_ZSH] = "zsh" };
static const char *const colour_words[] = {
    [COLOUR_AUTO] = "auto", [COLOUR_ALWAYS] = "always", [COLOUR_NEVER] = "never"
};

/* clang-format off */
const struct command_help command_helps[N_CLIENT_COMMANDS] = {
    [COMMAND_RUN] = { "[TARGET...] [-- HOST-ARGS]", "run test suites", ABOUT_TARGETS },
    [COMMAND_LIST] = { "[TARGET...] [-- HOST-ARGS]", "show the tests and groups, and the time that they would take",
        ABOUT_TARGETS },
    [COMMAND_SWEEP] = { "[TARGET...] [-- HOST-ARGS]", "find tests that depend on other tests", ABOUT_TARGETS },
    [COMMAND_WATCH] = { "[RUN]", "follow one run from its start, or every run",
        ABOUT_RUN "With a run, the exit code is that run's. Leaving never touches a run.\n" },
    [COMMAND_STATUS] = { "", "show the runs, and what each lane is doing", "" },
    [COMMAND_CANCEL] = { "RUN", "stop a run, keeping what it found", ABOUT_RUN },
    [COMMAND_SHUTDOWN] = { "", "stop the daemon and its runs", "" },
    [COMMAND_REPORT] = { "[RUN]", "print the report of a finished, live or interrupted run",
        ABOUT_RUN "The default is 'last'.\n" },
    [COMMAND_LEDGER] = { "", "show flake rates across runs", "" },
    [COMMAND_MERGE] = { "DIR... --out DIR", "join the results of shards", "" },
    [COMMAND_COMPLETION] = { "bash|zsh", "print a completion script for the shell",
        "To try it: source <(bobcatctl completion bash)\n" },
    [COMMAND_HELP] = { "[COMMAND]", "describe a command and its options", "" },
};

#define OPTION(key, sort, member, value, text) .name = (key), .kind = SETTING_##sort, \
    .offset = offsetof(struct invocation, member), .argument = (value), .help = (text)
#define WORDS(list) .words = (list), .word_count = LENGTH(list)

const struct client_option client_options[] = {
    { { OPTION("config", PATH, request.config, "FILE", "read this file instead of the nearest bobcat.json") },
      TAKES_SETTINGS },
    { { OPTION("no-filter", SWITCH, request.no_filter, NULL, "ignore the file's filter") }, TAKES_SETTINGS },
    { { OPTION("detach", SWITCH, request.detach, NULL, "return at once, with an id to watch") },
      FOR(RUN) | FOR(SWEEP) },
    { { OPTION("each", WORD, request.each, "UNIT", "what runs alone: group or test"), WORDS(sweep_unit_names),
        .initial = "group" }, FOR(SWEEP) },
    { { OPTION("strict", SWITCH, request.strict, NULL, "exit 1 if anything is found") }, FOR(SWEEP) },
    { { OPTION("format", WORD, request.format, "FORMAT", "text, json, junit, trx, markdown or html"),
        WORDS(format_names), .initial = "text" }, FOR(REPORT) },
    { { OPTION("format", WORD, request.format, "FORMAT", "text, json or markdown"),
        WORDS(format_names), .initial = "text" }, FOR(LEDGER) },
    { { OPTION("from", ARGUMENTS, request.from, "DIR", "read the results under this folder instead of the history") },
      FOR(LEDGER) },
    { { OPTION("baseline", PATH, request.baseline, "DIR", "show what changed since the results under this folder") },
      FOR(LEDGER) },
    { { OPTION("out", PATH, request.out, "DIR", "write the merged results under this folder") }, FOR(MERGE) },
    { { OPTION("quiet", SWITCH, quiet, NULL, "print only trouble and the summary") }, SHOWS_RUNS },
    { { OPTION("plain", SWITCH, plain, NULL, "print plain lines on a terminal, with no live view") }, SHOWS_RUNS },
    { { OPTION("color", WORD, colour, "WHEN", "auto, always or never"), WORDS(colour_words), .initial = "auto" },
      SHOWS_RUNS },
    { { OPTION("json", SWITCH, request.json, NULL, "print lines of JSON, and nothing else") }, FOR_ALL },
    { { OPTION("private", SWITCH, private_daemon, NULL, "use a daemon that serves this command alone") },
      FOR_ALL & ~FOR(SHUTDOWN) },
    { { OPTION("help", SWITCH, help, NULL, "show this text") }, ~0U },
    { { OPTION("version", SWITCH, version, NULL, "show the version") }, 1U << N_CLIENT_COMMANDS },
    { { 0 }, 0 },
};
/* clang-format on */

const char *command_name(unsigned command)
{
    return command < N_COMMANDS ? command_names[command] : command == COMMAND_HELP ? "help" : "completion";
}

option_vec options_of(unsigned command)
{
    option_vec options = { 0 };
    for (const struct client_option *option = client_options; option->setting.name; option++)
        if (option->commands & 1U << command)
            VEC_PUSH(&options, &option->setting);
    for (const struct setting *setting = run_settings; setting->name && TAKES_SETTINGS & 1U << command;
         setting++)
        VEC_PUSH(&options, setting);
    return options;
}

bool option_is_setting(const struct setting *option)
{
    return setting_find(run_settings, option->name) == option;
}

char *option_opposite(const struct setting *option)
{
    if (option->kind != SETTING_SWITCH)
        return NULL;
    if (text_starts(option->name, "no-"))
        return option_is_setting(option) ? xstrdup(option->name + strlen("no-")) : NULL;
    return xasprintf("no-%s", option->name);
}

char option_letter(const struct setting *option)
{
    static const char *const abbreviated[] = { "configuration", "framework", "help", "quiet" };
    if (text_index(abbreviated, LENGTH(abbreviated), option->name) < 0)
        return '\0';
    return option->name[0];
}
