#include "client/arguments.h"

#include <string.h>

#include "proto/spelling.h"
#include "proto/text.h"

struct parsing {
    char *const *next;
    struct invocation *invocation;
    option_vec options;
    bool format_given;
    struct error *err;
};

static int find_command(const char *word, unsigned *ret, struct error *err)
{
    struct guess guess = { .typed = word };
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++) {
        if (text_equal(word, command_name(command))) {
            *ret = command;
            return 0;
        }
        guess_offer(&guess, command_name(command));
    }
    if (text_equal(word, "test") || strpbrk(word, "/."))
        guess.best = command_names[COMMAND_RUN];
    return error_set(err, 0, "unknown command '%.100s'%s", word, guess_hint(&guess, ""));
}

static bool has_option(unsigned command, const char *name)
{
    option_vec options = options_of(command);
    bool found = false;
    VEC_EACH (option, &options)
        found = found || text_equal((*option)->name, name);
    free(options.items);
    return found;
}

static int refuse_option(const struct parsing *parsing, const char *typed)
{
    const char *name = typed + strspn(typed, "-");
    unsigned command = parsing->invocation->command;
    for (unsigned other = 0; other < N_COMMANDS && !has_option(command, name); other++) {
        if (has_option(other, name) && command == N_CLIENT_COMMANDS)
            return error_set(parsing->err, 0, "%s needs a command before it, such as %s", typed,
                             command_name(other));
        if (has_option(other, name))
            return error_set(parsing->err, 0, "%s is an option of %s, not of %s", typed, command_name(other),
                             command_name(command));
    }
    struct guess guess = { .typed = name };
    VEC_EACH (option, &parsing->options)
        guess_offer(&guess, (*option)->name);
    bool hosts = !guess.best && TAKES_SETTINGS & 1U << command;
    return error_set(parsing->err, 0, "unknown option '%.100s'%s", typed,
                     hosts ? "; options for the test host go after --" : guess_hint(&guess, "--"));
}

static const struct setting *find_option(const struct parsing *parsing, const char *typed, bool *ret_opposite)
{
    VEC_EACH (option, &parsing->options) {
        AUTO_FREE char *opposite = option_opposite(*option);
        *ret_opposite = typed[1] == '-' && text_equal(typed + 2, opposite);
        if (typed[1] != '-' ? typed[1] && typed[1] == option_letter(*option) && !typed[2]
                            : *ret_opposite || text_equal(typed + 2, (*option)->name))
            return *option;
    }
    return NULL;
}

static int refuse_value(const struct setting *option, const char *value, struct error *err)
{
    SCOPED(buffer_drop) struct buffer choices = { 0 };
    spelling_list(&choices, option->words, option->word_count);
    return error_set(err, 0, "--%s: must be %s, not '%.100s'", option->name,
                     option->words ? choices.bytes : "true or false", value);
}

static int store_own(struct parsing *parsing, const struct setting *option, const char *value)
{
    static const char *const truths[] = { "false", "true" };
    void *member = (char *)parsing->invocation + option->offset;
    if (option->kind == SETTING_SWITCH) {
        *(bool *)member = spelling_word(value, truths, LENGTH(truths)) > 0;
        return spelling_word(value, truths, LENGTH(truths)) >= 0 ? 0
                                                                 : refuse_value(option, value, parsing->err);
    }
    if (option->kind == SETTING_WORD) {
        parsing->format_given |= option->words == format_names;
        *(int *)member = spelling_word(value, option->words, option->word_count);
        return *(int *)member >= 0 ? 0 : refuse_value(option, value, parsing->err);
    }
    if (!*value)
        return error_set(parsing->err, 0, "--%s: must be a path, and is empty", option->name);
    if (setting_is_list(option))
        VEC_PUSH((string_vec *)member, value);
    else
        *(const char **)member = value;
    return 0;
}

static int parse_option(struct parsing *parsing, const char *word)
{
    AUTO_FREE char *typed = xstrndup(word, strcspn(word, "="));
    const char *value = word[strlen(typed)] ? word + strlen(typed) + 1 : NULL;
    bool opposite;
    const struct setting *option = find_option(parsing, typed, &opposite);
    if (!option)
        return refuse_option(parsing, typed);
    if (opposite && value)
        return error_set(parsing->err, 0, "%s takes no value", typed);
    if (!value && option->kind == SETTING_SWITCH)
        value = opposite ? "false" : "true";
    if (!value && (!*parsing->next || text_starts(*parsing->next, "--")))
        return error_set(parsing->err, 0, "%s needs a value: %s %s", typed, typed, option->argument);
    if (!value)
        value = *parsing->next++;
    if (!option_is_setting(option))
        return store_own(parsing, option, value);
    VEC_PUSH(&parsing->invocation->request.flags, (struct flag){ option->name, value });
    return 0;
}

static int parse_words(struct parsing *parsing, char *const *command_word)
{
    struct request *request = &parsing->invocation->request;
    while (*parsing->next) {
        char *const *word = parsing->next++;
        if (text_equal(*word, "--"))
            break;
        if (**word == '-' && parse_option(parsing, *word) < 0)
            return -1;
        if (**word != '-' && word != command_word)
            VEC_PUSH(&request->operands, *word);
    }
    bool hosts = TAKES_SETTINGS & 1U << parsing->invocation->command;
    for (; *parsing->next; parsing->next++)
        VEC_PUSH(hosts ? &request->host_arguments : &request->operands, *parsing->next);
    return 0;
}

static int settle_format(const struct parsing *parsing)
{
    struct request *request = &parsing->invocation->request;
    enum format format = request->format;
    if (request->json && parsing->format_given && format != FORMAT_JSON)
        return error_set(parsing->err, 0, "--json and --format %s ask for different things",
                         format_names[format]);
    if (request->command == COMMAND_LEDGER && format != FORMAT_TEXT && format != FORMAT_JSON &&
        format != FORMAT_MARKDOWN)
        return error_set(parsing->err, 0, "--format: the ledger comes as text, json or markdown");
    if (request->json)
        request->format = FORMAT_JSON;
    return 0;
}

static int settle(const struct parsing *parsing)
{
    struct invocation *invocation = parsing->invocation;
    const string_vec *operands = &invocation->request.operands;
    if (invocation->help || invocation->version)
        return 0;
    if (invocation->command == N_CLIENT_COMMANDS)
        return error_set(parsing->err, 0, "a command is missing, such as run");
    if (invocation->command == COMMAND_HELP) {
        invocation->help = true;
        invocation->command = N_CLIENT_COMMANDS;
        return operands->count > 0 ? find_command(operands->items[0], &invocation->command, parsing->err) : 0;
    }
    if (invocation->command == COMMAND_COMPLETION) {
        int shell = operands->count == 1 ? spelling_word(operands->items[0], shell_names, N_SHELLS) : -1;
        invocation->shell = (enum shell)shell;
        return shell >= 0 ? 0 : error_set(parsing->err, 0, "completion takes one shell: bash or zsh");
    }
    invocation->request.command = (enum command)invocation->command;
    return settle_format(parsing) < 0 ? -1 : request_check(&invocation->request, parsing->err);
}

int arguments_parse(char *const *words, struct invocation *invocation, struct error *err)
{
    char *const *command_word = words;
    while (*command_word && **command_word == '-')
        command_word++;
    invocation->command = N_CLIENT_COMMANDS;
    if (*command_word && find_command(*command_word, &invocation->command, err) < 0)
        return command_word == words
                   ? -1
                   : error_set(err, 0, "the command comes first, as in: bobcatctl run --lanes 4");
    struct parsing parsing = {
        .next = words, .invocation = invocation, .options = options_of(invocation->command), .err = err
    };
    int result = parse_words(&parsing, command_word) < 0 ? -1 : settle(&parsing);
    free(parsing.options.items);
    return result;
}

void invocation_drop(struct invocation *invocation)
{
    request_drop(&invocation->request);
}
