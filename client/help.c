#include "client/help.h"

#include <ctype.h>

static void print_program(FILE *out)
{
    fputs("Usage: bobcatctl COMMAND [OPTION...]\n\n"
          "Runs .NET test suites in parallel lanes, under the supervision of bobcatd.\n\nCommands:\n",
          out);
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++)
        fprintf(out, "  %-12s%s\n", command_name(command), command_helps[command].summary);
    fputs("\nExamples:\n"
          "  bobcatctl run tests/Orders.Tests --lanes 4 --retries 2\n"
          "  bobcatctl run --filter 'Category!=Slow' --out results\n"
          "  bobcatctl run --failed\n\n"
          "Exit codes: 0 passed, 1 a test failed, 2 the outcome is unknown, 64 bad arguments or settings.\n"
          "'bobcatctl COMMAND --help' lists a command's options, and --version shows the version.\n"
          "The manual starts at bobcatctl(1).\n",
          out);
}

static void print_option(FILE *out, const struct setting *option)
{
    SCOPED(buffer_drop) struct buffer form = { 0 };
    if (option_letter(option))
        buffer_printf(&form, "-%c, ", option_letter(option));
    buffer_printf(&form, "--%s %s", option->name, option->argument ?: "");
    if (option->heading)
        fprintf(out, "\n%s:\n", option->heading);
    fprintf(out, "  %-27s %s%s", form.bytes, option->help, setting_is_list(option) ? " [repeatable]" : "");
    if (option->initial)
        fprintf(out, " [%s]", option->initial);
    fputc('\n', out);
}

void help_print(FILE *out, unsigned command)
{
    if (command == N_CLIENT_COMMANDS) {
        print_program(out);
        return;
    }
    const struct command_help *help = &command_helps[command];
    fprintf(out, "Usage: bobcatctl %s [OPTION...]%s%s\n\n%c%s.\n%s\nOptions:\n", command_name(command),
            *help->operands ? " " : "", help->operands, toupper(*help->summary), help->summary + 1,
            help->details);
    option_vec options = options_of(command);
    VEC_EACH (option, &options)
        print_option(out, *option);
    free(options.items);
    if (TAKES_SETTINGS & 1U << command)
        fputs("\nFrom --filter on, each option is also a key of bobcat.json(5), which the flag overrides.\n"
              "--no-NAME turns a switch off.\n",
              out);
}
