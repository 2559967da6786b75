#include "client/arguments.h"
#include "client/help.h"
#include "proto/file.h"
#include "tests/test.h"

static struct error err;

/* The words stay valid until the next call. */
static int parse(const char *line, struct invocation *invocation)
{
    static char text[200];
    static char *words[20];
    snprintf(text, sizeof text, "%s", line);
    char *rest = text;
    for (size_t i = 0; i < LENGTH(words); i++)
        words[i] = strsep(&rest, " ");
    return arguments_parse(words, invocation, &err);
}

TEST(options_targets_and_host_arguments_are_told_apart)
{
    SCOPED(invocation_drop) struct invocation got = { 0 };
    ck_assert_int_eq(
        parse("--json sweep a --env=A=b=c -c Release --build --no-explicit b -q --each TEST -- --lanes x",
              &got),
        0);
    const struct request *request = &got.request;
    ck_assert(request->command == COMMAND_SWEEP && request->json && got.quiet && request->each == EACH_TEST);
    ck_assert(request->operands.count == 2 && request->host_arguments.count == 2);
    SCOPED(buffer_drop) struct buffer flags = { 0 };
    VEC_EACH (flag, &request->flags)
        buffer_printf(&flags, "%s:%s ", flag->name, flag->value);
    ck_assert_str_eq(buffer_text(&flags), "env:A=b=c configuration:Release no-build:false explicit:false ");
}
END_TEST

TEST(out_is_a_setting_of_run_and_an_option_of_merge)
{
    SCOPED(invocation_drop) struct invocation got = { 0 };
    ck_assert_int_eq(parse("merge a b --out c", &got), 0);
    ck_assert_str_eq(got.request.out, "c");
    ck_assert_uint_eq(got.request.flags.count, 0);
}
END_TEST

static const char *const mistakes[][2] = {
    { "rnu", "did you mean 'run'?" },
    { "test", "did you mean 'run'?" },
    { "--", "a command is missing" },
    { "--json", "needs a command" },
    { "--lanes 2 run", "the command comes first" },
    { "run --lane 2", "did you mean '--lanes'?" },
    { "run -lanes 2", "did you mean '--lanes'?" },
    { "run --evn=A=secret", "unknown option '--evn'" },
    { "run --coverage", "go after --" },
    { "run -", "unknown option" },
    { "run --lanes", "needs a value" },
    { "run --filter --json", "needs a value" },
    { "run --no-explicit=true", "takes no value" },
    { "run --json=maybe", "true or false" },
    { "run --strict", "an option of sweep, not of run" },
    { "report --format xml", "text, json, junit, trx, markdown or html" },
    { "report --json --format trx", "different things" },
    { "ledger --format html", "text, json or markdown" },
    { "status x", "does not take 'x'" },
    { "cancel", "takes one run" },
    { "watch a b", "at most one" },
    { "merge a", "--out DIR" },
    { "completion fish", "bash or zsh" },
};

TEST_EACH(a_mistake_is_named, LENGTH(mistakes))
{
    SCOPED(invocation_drop) struct invocation got = { 0 };
    ck_assert_int_eq(parse(mistakes[_i][0], &got), -1);
    assert_has(err.text, mistakes[_i][1]);
    assert_lacks(err.text, "secret");
}
END_TEST

/* The page's macro lines, with a space on each side of every word. */
static void read_macros(const char *path, struct buffer *macros)
{
    SCOPED(buffer_drop) struct buffer page = { 0 };
    ck_assert_int_eq(file_read(path, SIZE_MAX, &page, &err), 0);
    for (char *rest = page.bytes, *line; (line = strsep(&rest, "\n"));)
        if (*line == '.')
            buffer_printf(macros, " %s ", line);
}

static void assert_names(const struct buffer *macros, const char *before, const char *name)
{
    AUTO_FREE char *word = xasprintf(" %s%s ", before, name);
    ck_assert_msg(strstr(buffer_text(macros), word), "the manual lacks '%s'", word);
}

TEST(the_manual_has_every_command_and_option)
{
    SCOPED(buffer_drop) struct buffer macros = { 0 };
    read_macros(SOURCE_DIR "/man/bobcatctl.1", &macros);
    for (unsigned command = 0; command < N_CLIENT_COMMANDS; command++)
        assert_names(&macros, ".It Cm ", command_name(command));
    for (const struct client_option *option = client_options; option->setting.name; option++)
        assert_names(&macros, "Fl -", option->setting.name);
}
END_TEST

TEST(the_manual_has_every_setting_with_its_default)
{
    SCOPED(buffer_drop) struct buffer macros = { 0 };
    read_macros(SOURCE_DIR "/man/bobcat.json.5", &macros);
    const struct setting *const tables[] = { run_settings, rule_keys, resource_keys, probe_keys };
    for (size_t i = 0; i < LENGTH(tables); i++) {
        for (const struct setting *setting = tables[i]; setting->name; setting++) {
            assert_names(&macros, "", setting->name);
            if (!setting->initial)
                continue;
            AUTO_FREE char *entry = xasprintf(" %s ", setting->name);
            AUTO_FREE char *initial = xasprintf("(%s)", setting->initial);
            const char *given = strchr(strstr(buffer_text(&macros), entry), '(');
            ck_assert_msg(strncmp(given, initial, strlen(initial)) == 0, "the default of %s", setting->name);
        }
    }
}
END_TEST
