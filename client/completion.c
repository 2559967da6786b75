#include <string.h>

#include "client/help.h"
#include "proto/text.h"

#define NAMES_A_RUN (FOR(WATCH) | FOR(CANCEL) | FOR(REPORT))

static bool takes_folder(const struct setting *option)
{
    return text_equal(option->argument, "DIR");
}

static void put_words(FILE *out, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(out, "%s%s", i > 0 ? " " : "", words[i]);
}

/* Returns false if the operands are not from a list of words. */
static bool operand_words(unsigned command, struct buffer *words)
{
    if (NAMES_A_RUN & 1U << command)
        buffer_printf(words, "last");
    for (unsigned shell = 0; command == COMMAND_COMPLETION && shell < N_SHELLS; shell++)
        buffer_printf(words, "%s ", shell_names[shell]);
    for (unsigned other = 0; command == COMMAND_HELP && other < N_CLIENT_COMMANDS; other++)
        buffer_printf(words, "%s ", command_name(other));
    return !((TAKES_SETTINGS | FOR(MERGE)) & 1U << command);
}

static void bash_value(FILE *out, const struct setting *option)
{
    fprintf(out, "        --%s", option->name);
    if (option_letter(option))
        fprintf(out, " | -%c", option_letter(option));
    if (takes_folder(option) || option->kind == SETTING_PATH) {
        fprintf(out, ") paths=%s ;;\n", takes_folder(option) ? "dirnames" : "default");
        return;
    }
    fputs(") words='", out);
    put_words(out, option->words, option->word_count);
    fputs("' ;;\n", out);
}

static void bash_command(FILE *out, unsigned command)
{
    option_vec options = options_of(command);
    fprintf(out, "    %s)\n        case $previous in\n", command_name(command));
    VEC_EACH (option, &options)
        if ((*option)->argument)
            bash_value(out, *option);
    fputs("        *)\n            if [[ $current == -* ]]; then\n                words='", out);
    VEC_EACH (option, &options) {
        AUTO_FREE char *opposite = option_is_setting(*option) ? option_opposite(*option) : NULL;
        fprintf(out, "--%s ", (*option)->name);
        if (opposite)
            fprintf(out, "--%s ", opposite);
    }
    free(options.items);
    SCOPED(buffer_drop) struct buffer words = { 0 };
    fputs("'\n            else\n", out);
    if (operand_words(command, &words))
        fprintf(out, "                words='%s'\n", buffer_text(&words));
    else
        fprintf(out, "                paths=%s\n", command == COMMAND_MERGE ? "dirnames" : "default");
    fputs("            fi\n            ;;\n        esac\n        ;;\n", out);
}

static void print_bash(FILE *out)
{
    fputs("# bash completion for bobcatctl\n"
          "_bobcatctl() {\n"
          "    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}\n"
          "    local command='' words='' paths='' word\n"
          "    # bash splits --flag=value at the equals sign.\n"
          "    [[ $current == = ]] && current=''\n"
          "    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}\n"
          "    for word in \"${COMP_WORDS[@]:1:COMP_CWORD-1}\"; do\n"
          "        [[ $word == -- ]] && command=--\n"
          "        [[ -z $command && $word != -* ]] && command=$word\n"
          "    done\n"
          "    case $command in\n",
          out);
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++)
        bash_command(out, command);
    SCOPED(buffer_drop) struct buffer commands = { 0 };
    operand_words(COMMAND_HELP, &commands);
    fprintf(out,
            "    --) paths=default ;;\n"
            "    '') words='%s--help --version' ;;\n"
            "    esac\n"
            "    [[ -n $paths ]] && compopt -o \"$paths\"\n"
            "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n"
            "}\n"
            "complete -F _bobcatctl bobcatctl\n",
            commands.bytes);
}

/* For a description inside single quotes and brackets. */
static void zsh_text(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'')
            fputs("'\\'", out);
        else if (strchr("[]:", *text))
            fputc('\\', out);
        fputc(*text, out);
    }
}

static void zsh_option(FILE *out, const struct setting *option)
{
    AUTO_FREE char *opposite = option_is_setting(option) ? option_opposite(option) : NULL;
    if (opposite)
        fprintf(out, "            '--%s[the opposite of --%s]' \\\n", opposite, option->name);
    fprintf(out, "            '%s--%s%s[", setting_is_list(option) ? "*" : "", option->name,
            option->argument ? "=" : "");
    zsh_text(out, option->help);
    fputc(']', out);
    if (option->argument)
        fprintf(out, ":%s:", option->argument);
    if (option->words) {
        fputc('(', out);
        put_words(out, option->words, option->word_count);
        fputc(')', out);
    } else if (option->argument) {
        fputs(takes_folder(option) ? "_files -/" : option->kind == SETTING_PATH ? "_files" : " ", out);
    }
    fputs("' \\\n", out);
}

static void zsh_command(FILE *out, unsigned command)
{
    option_vec options = options_of(command);
    fprintf(out, "    %s)\n        _arguments -S \\\n", command_name(command));
    VEC_EACH (option, &options)
        zsh_option(out, *option);
    free(options.items);
    SCOPED(buffer_drop) struct buffer words = { 0 };
    if (operand_words(command, &words))
        fprintf(out, "            '1::operand:(%s)'\n        ;;\n", buffer_text(&words));
    else
        fprintf(out, "            '*:path:_files%s'\n        ;;\n", command == COMMAND_MERGE ? " -/" : "");
}

static void print_zsh(FILE *out)
{
    fputs("#compdef bobcatctl\n_bobcatctl() {\n    local -a subcommands=(\n", out);
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++) {
        fprintf(out, "        '%s:", command_name(command));
        zsh_text(out, command_helps[command].summary);
        fputs("'\n", out);
    }
    fputs("    )\n"
          "    if (( CURRENT == 2 )); then\n"
          "        [[ $PREFIX == -* ]] && compadd -- --help --version || _describe command subcommands\n"
          "        return\n"
          "    fi\n"
          "    shift words\n"
          "    (( CURRENT-- ))\n"
          "    case $words[1] in\n",
          out);
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++)
        zsh_command(out, command);
    fputs("    esac\n}\n"
          "# The file works both from $fpath and when it is sourced.\n"
          "if [[ $funcstack[1] == _bobcatctl ]]; then _bobcatctl \"$@\"; else compdef _bobcatctl bobcatctl; "
          "fi\n",
          out);
}

void completion_print(FILE *out, enum shell shell)
{
    if (shell == SHELL_BASH)
        print_bash(out);
    else
        print_zsh(out);
}
