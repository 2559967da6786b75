#include "daemon/plan/reproduce.h"

#include <string.h>

#include "proto/settings_table.h"
#include "proto/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789"

/* These change nothing in how one host runs some tests, or are given afresh. */
static const char *const dropped_flags[] = { "filter",       "failed",     "shard",        "repeat",
                                             "lanes",        "max-lanes",  "durations",    "retries",
                                             "retry-budget", "on-failure", "max-failures", "fail-on-flaky",
                                             "quarantine",   "timeout",    "heartbeat",    "framework",
                                             "out",          "monitor" };

static void add_quoted(struct buffer *command, const char *word)
{
    if (*word && word[strspn(word, NAME_CHARACTERS "-+./:,=@")] == '\0') {
        buffer_printf(command, "%s", word);
        return;
    }
    buffer_printf(command, "'");
    for (; *word; word++)
        if (*word == '\'')
            buffer_printf(command, "'\\''");
        else
            buffer_add(command, word, 1);
    buffer_printf(command, "'");
}

static void add_option(struct buffer *command, const char *name, const char *value)
{
    buffer_printf(command, " --%s%c", name, *value == '-' ? '=' : ' ');
    add_quoted(command, value);
}

static void add_words(struct buffer *command, struct string_list words)
{
    for (size_t i = 0; i < words.count; i++) {
        buffer_printf(command, " ");
        add_quoted(command, words.items[i]);
    }
}

/* The command goes into reports, so it asks the shell for a value that may be a secret. */
static void add_variable(struct buffer *command, const char *assignment)
{
    AUTO_FREE char *name = xstrndup(assignment, strcspn(assignment, "="));
    bool is_identifier = name[strspn(name, NAME_CHARACTERS)] == '\0' && !strchr("0123456789", *name);
    add_option(command, "env", name);
    buffer_printf(command, "=\"${%s?}\"", is_identifier ? name : "VALUE");
}

static void add_flag(struct buffer *command, const struct flag *flag)
{
    const struct setting *setting = setting_find(run_settings, flag->name);
    if (!setting || text_index(dropped_flags, LENGTH(dropped_flags), flag->name) >= 0)
        return;
    if (setting->kind == SETTING_ENV)
        add_variable(command, flag->value);
    else if (setting->kind == SETTING_RESOURCES && strstr(flag->value, "\"env\""))
        buffer_printf(command, " --resources \"${RESOURCES?}\"");
    else if (setting->kind == SETTING_SWITCH)
        buffer_printf(command, " --%s%s", flag->name, text_equal(flag->value, "true") ? "" : "=false");
    else
        add_option(command, flag->name, flag->value);
}

static bool has_flag(const struct request *request, const char *name)
{
    VEC_EACH (flag, &request->flags)
        if (text_equal(flag->name, name))
            return true;
    return false;
}

static void add_condition(struct buffer *filter, const char *before, const char *value)
{
    buffer_printf(filter, "%s", before);
    filter_escape(filter, value);
}

static void add_test(struct buffer *filter, const struct test *test)
{
    if (test->display_at > 0) {
        add_condition(filter, "ClassName=", test->class_name);
        buffer_printf(filter, "&");
    }
    add_condition(filter, "DisplayName=", test->name + test->display_at);
}

/* A class is named as a whole where that selects the same. Returns whether this relies on the
 * flags' filters. */
static bool write_filter(struct buffer *filter, const struct evidence *evidence, const id_vec *tests)
{
    AUTO_FREE uint32_t *chosen = xcalloc(evidence->classes.count, sizeof *chosen);
    VEC_EACH (id, tests)
        chosen[evidence->classes.part_of[*id]]++;
    bool needs_flags = false;
    VEC_EACH (id, tests) {
        uint32_t class = evidence->classes.part_of[*id];
        struct id_list all = partition_tests(&evidence->classes, class);
        unsigned cuts = evidence->class_cuts[class];
        bool whole = chosen[class] == all.count && *evidence_class_name(evidence, class) &&
                     !(cuts & (1U << EXCLUDED_NOT_FAILED | 1U << EXCLUDED_BY_SHARD));
        if (whole && *id != all.items[0])
            continue;
        buffer_printf(filter, "%s", filter->length ? "|" : "");
        if (whole)
            add_condition(filter, "ClassName=", evidence_class_name(evidence, class));
        else
            add_test(filter, &evidence->suite->tests.items[*id]);
        needs_flags |= whole && (cuts & 1U << EXCLUDED_BY_FLAG_FILTER);
    }
    return needs_flags;
}

/* Returns whether the tests are of several groups. */
static bool add_filters(struct buffer *command, const struct evidence *evidence, struct selection selection)
{
    id_vec tests = evidence_tests(evidence, selection);
    SCOPED(buffer_drop) struct buffer filter = { 0 };
    bool needs_flags = selection.everything || write_filter(&filter, evidence, &tests);
    if (filter.length > 0)
        add_option(command, "filter", filter.bytes);
    VEC_EACH (given, &evidence->planner->setup.engine.settings->flag_filters)
        if (needs_flags)
            add_option(command, "filter", filter_text(*given));
    bool several = false;
    VEC_EACH (id, &tests)
        several |=
            evidence->suite->tests.items[*id].group != evidence->suite->tests.items[tests.items[0]].group;
    free(tests.items);
    return several;
}

static void add_host_arguments(struct buffer *command, const struct plan_setup *setup, bool serial)
{
    const string_vec *given = &setup->request->host_arguments;
    if (given->count > 0 || serial)
        buffer_printf(command, " --");
    add_words(command, (struct string_list){ given->items, given->count });
    if (serial)
        add_words(command, setup->serial_arguments);
}

const char *reproduce_command(const struct evidence *evidence, struct selection selection)
{
    const struct plan_setup *setup = &evidence->planner->setup;
    const struct settings *settings = setup->engine.settings;
    const struct request *request = setup->request;
    SCOPED(buffer_drop) struct buffer command = { 0 };
    buffer_printf(&command, "bobcatctl run %s", *setup->target == '-' ? "./" : "");
    add_quoted(&command, setup->target);
    bool several_groups = add_filters(&command, evidence, selection);
    /* A flag may have hidden what the file says. */
    bool file_may_differ = settings->file != NULL;
    if (several_groups && file_may_differ && (settings->lanes != 1 || has_flag(request, "lanes")))
        add_option(&command, "lanes", "1");
    if (file_may_differ && (settings->retries > 0 || has_flag(request, "retries")))
        add_option(&command, "retries", "0");
    if (setup->framework)
        add_option(&command, "framework", setup->framework);
    if (request->config)
        add_option(&command, "config", request->config);
    if (request->no_filter)
        buffer_printf(&command, " --no-filter");
    VEC_EACH (flag, &request->flags)
        add_flag(&command, flag);
    add_host_arguments(&command, setup, selection.serial);
    return text_clean(&evidence->planner->scratch, command.bytes, command.length);
}
