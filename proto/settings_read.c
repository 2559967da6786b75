#include "proto/settings_read.h"

#include <string.h>

#include "proto/spelling.h"
#include "proto/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum { NAME_MOST_BYTES = 64 };

static int read_setting(struct settings_reader *reader, const struct setting *setting,
                        const struct json *node, void *record);

const char *settings_enter(struct settings_reader *reader, const char *key)
{
    const char *outer = reader->key;
    reader->key = arena_printf(&reader->arena, "%s%s%.100s", outer ?: "", outer ? "." : "", key);
    return outer;
}

static int check_size(struct settings_reader *reader, const struct json *node, size_t size)
{
    if (size > SETTINGS_MOST_ENTRIES)
        return settings_refuse(reader, node, "has more than %d entries, which is the limit",
                               SETTINGS_MOST_ENTRIES);
    return 0;
}

int settings_check_object(struct settings_reader *reader, const struct json *node)
{
    if (node->kind != JSON_OBJECT)
        return settings_refuse(reader, node, "must be an object, in { }");
    if (check_size(reader, node, node->length) < 0)
        return -1;
    JSON_EACH (member, node) {
        const struct json *first = json_get(node, member->key);
        if (first != member)
            return settings_refuse(reader, member, "the key '%.100s' is given twice, first on line %u",
                                   member->key, first->line);
    }
    return 0;
}

static int refuse_key(struct settings_reader *reader, const struct setting *table, const struct json *member,
                      const char *own_key)
{
    struct guess guess = { .typed = member->key };
    if (own_key)
        guess_offer(&guess, own_key);
    string_vec names = { 0 };
    for (const struct setting *setting = table; setting->name; setting++) {
        guess_offer(&guess, setting->name);
        ARENA_PUSH(&reader->arena, &names, setting->name);
    }
    SCOPED(buffer_drop) struct buffer hint = { 0 };
    buffer_printf(&hint, "%s", guess_hint(&guess, ""));
    if (!guess.best && table == run_settings) {
        buffer_printf(&hint, "; see bobcat.json(5)");
    } else if (!guess.best) {
        buffer_printf(&hint, "; it can be ");
        spelling_list(&hint, names.items, names.count);
    }
    return settings_refuse(reader, member, "unknown key '%.100s'%s", member->key, hint.bytes);
}

static int read_object(struct settings_reader *reader, const struct setting *table, const struct json *object,
                       const char *own_key, void *record)
{
    if (settings_check_object(reader, object) < 0)
        return -1;
    JSON_EACH (member, object) {
        if (text_equal(member->key, own_key))
            continue;
        const struct setting *setting = setting_find(table, member->key);
        if (!setting)
            return refuse_key(reader, table, member, own_key);
        const char *outer = settings_enter(reader, member->key);
        if (read_setting(reader, setting, member, record) < 0)
            return -1;
        reader->key = outer;
    }
    return 0;
}

static struct mention mention_of(struct settings_reader *reader, const struct json *node, const char *text)
{
    return (struct mention){ text, settings_place(reader, node), reader->level };
}

static int read_filter(struct settings_reader *reader, const struct json *node, filter_vec *filters)
{
    static const struct setting lone = { .kind = SETTING_FILTER };
    const struct filter *filter = NULL;
    if (settings_read_value(reader, &lone, node, &filter) < 0)
        return -1;
    ARENA_PUSH(&reader->arena, filters, filter);
    return 0;
}

/* As for dotnet test, an empty one selects everything, so a script may pass a variable that is not set. */
static int read_selection(struct settings_reader *reader, const struct json *node, struct settings *settings)
{
    if (node->text && strspn(node->text, " \t") == node->length)
        return 0;
    return read_filter(reader, node, reader->file ? &settings->file_filters : &settings->flag_filters);
}

static int read_assignment(struct settings_reader *reader, const struct json *node, mention_vec *env)
{
    const char *text = settings_text(reader, node);
    if (!text)
        return -1;
    if (*text == '=' || !strchr(text, '='))
        return settings_refuse(reader, node, "must be NAME=VALUE");
    const char *outer = settings_enter(reader, arena_strndup(&reader->arena, text, strcspn(text, "=")));
    ARENA_PUSH(&reader->arena, env, mention_of(reader, node, text));
    reader->key = outer;
    return 0;
}

static int read_env(struct settings_reader *reader, const struct json *node, mention_vec *env)
{
    if (node->kind != JSON_OBJECT)
        return read_assignment(reader, node, env);
    if (settings_check_object(reader, node) < 0)
        return -1;
    JSON_EACH (member, node) {
        if (!*member->key || strchr(member->key, '='))
            return settings_refuse(reader, member, "a variable needs a name, without '='");
        const char *outer = settings_enter(reader, member->key);
        const char *value = member->kind != JSON_BOOL ? settings_text(reader, member)
                            : member->truth           ? "true"
                                                      : "false";
        if (!value)
            return -1;
        ARENA_PUSH(&reader->arena, env,
                   mention_of(reader, member, arena_printf(&reader->arena, "%s=%s", member->key, value)));
        reader->key = outer;
    }
    return 0;
}

static int read_names(struct settings_reader *reader, const struct json *node, struct name_list *list)
{
    char *rest = arena_strdup(&reader->arena, settings_text(reader, node));
    if (!rest)
        return -1;
    for (const char *name; (name = strsep(&rest, ", "));)
        if (*name)
            ARENA_PUSH(&reader->arena, &list->names, mention_of(reader, node, name));
    return check_size(reader, node, list->names.count);
}

static int read_port(struct settings_reader *reader, const struct setting *setting, const struct json *node,
                     id_vec *ports)
{
    struct setting lone = { .kind = SETTING_COUNT, .least = setting->least, .most = setting->most };
    unsigned port = 0;
    if (settings_read_value(reader, &lone, node, &port) < 0)
        return -1;
    ARENA_PUSH(&reader->arena, ports, port);
    return 0;
}

static int read_argument(struct settings_reader *reader, const struct json *node, string_vec *arguments)
{
    const char *text = settings_text(reader, node);
    if (!text)
        return -1;
    ARENA_PUSH(&reader->arena, arguments, text);
    return 0;
}

static int read_rule(struct settings_reader *reader, const struct json *node, struct settings_draft *draft)
{
    struct rule_draft rule = { 0 };
    if (read_object(reader, rule_keys, node, NULL, &rule) < 0)
        return -1;
    if (!json_get(node, "do"))
        return settings_refuse(reader, node, "a rule needs 'do': retry, fail or abort");
    ARENA_PUSH(&reader->arena, &draft->rules, rule);
    return 0;
}

static int read_probe(struct settings_reader *reader, const struct json *node, struct probe_spec *ret)
{
    struct probe_draft draft = { 0 };
    if (read_object(reader, probe_keys, node, NULL, &draft) < 0)
        return -1;
    unsigned given = 0;
    for (enum probe_kind kind = PROBE_COMMAND; kind <= PROBE_TCP; kind++) {
        if (draft.text[kind]) {
            *ret = (struct probe_spec){ kind, draft.text[kind], draft.status, draft.not_status };
            given++;
        }
    }
    if (given != 1)
        return settings_refuse(reader, node, "needs exactly one of command, exec, http and tcp");
    if ((draft.status > 0) + (draft.not_status > 0) > (ret->kind == PROBE_HTTP))
        return settings_refuse(reader, node, "only http takes a status, as either 'status' or 'not-status'");
    if (ret->kind == PROBE_HTTP && !text_starts(ret->text, "http://"))
        return settings_refuse(reader, node, "http must be a URL that starts with http://");
    return 0;
}

static int settle_kind(struct settings_reader *reader, const struct json *node, struct resource_spec *spec)
{
    static const char *const described[] = { [RESOURCE_COMPOSE] = "a Compose service",
                                             [RESOURCE_CONTAINER] = "an existing container",
                                             [RESOURCE_IMAGE] = "an image",
                                             [RESOURCE_COMMANDS] = "a resource made of commands" };
    spec->kind = spec->compose     ? RESOURCE_COMPOSE
                 : spec->container ? RESOURCE_CONTAINER
                 : spec->image     ? RESOURCE_IMAGE
                                   : RESOURCE_COMMANDS;
    if (spec->kind == RESOURCE_COMMANDS && !spec->start && !spec->restart && !spec->ready.text)
        return settings_refuse(reader, node, "needs one of compose, container, image and start");
    JSON_EACH (member, node) {
        unsigned kinds = setting_find(resource_keys, member->key)->resource_kinds;
        if (kinds && !(kinds & 1U << spec->kind))
            return settings_refuse(reader, member, "%s has no '%s'", described[spec->kind], member->key);
    }
    if (spec->kind == RESOURCE_COMPOSE && !spec->service)
        return settings_refuse(reader, node, "needs 'service', the name of a service in the Compose file");
    if (spec->kind == RESOURCE_COMMANDS && spec->ready.kind == PROBE_EXEC)
        return settings_refuse(reader, node, "has no container for 'exec' to run in; use 'command'");
    if (!json_get(node, "auto-restart"))
        spec->auto_restart = spec->kind == RESOURCE_IMAGE;
    return 0;
}

static int read_resources(struct settings_reader *reader, const struct json *node,
                          struct settings_draft *draft)
{
    if (settings_check_object(reader, node) < 0)
        return -1;
    JSON_EACH (member, node) {
        const char *name = member->key;
        size_t length = strspn(name, NAME_CHARACTERS);
        if (length == 0 || length > NAME_MOST_BYTES || name[length])
            return settings_refuse(reader, member,
                                   "a resource's name is 1 to %d letters, digits, - and _, not '%.100s'",
                                   NAME_MOST_BYTES, name);
        if (draft->resources.count == MOST_RESOURCES)
            return settings_refuse(reader, member, "more than %d resources, which is the limit",
                                   MOST_RESOURCES);
        const char *outer = settings_enter(reader, name);
        struct resource_draft resource = { .spec.name = name,
                                           .place = settings_place(reader, member),
                                           .level = reader->level };
        settings_set_defaults(resource_keys, &resource);
        if (read_object(reader, resource_keys, member, NULL, &resource) < 0 ||
            settle_kind(reader, member, &resource.spec) < 0)
            return -1;
        ARENA_PUSH(&reader->arena, &draft->resources, resource);
        reader->key = outer;
    }
    return 0;
}

static int read_item(struct settings_reader *reader, const struct setting *setting, const struct json *node,
                     void *record)
{
    void *value = (char *)record + setting->offset;
    switch (setting->kind) {
    case SETTING_SELECTION:
        return read_selection(reader, node, &((struct settings_draft *)record)->settings);
    case SETTING_FILTERS:
        return read_filter(reader, node, value);
    case SETTING_ENV:
        return read_env(reader, node, value);
    case SETTING_ARGUMENTS:
        return read_argument(reader, node, value);
    case SETTING_PORTS:
        return read_port(reader, setting, node, value);
    case SETTING_NAMES:
        return read_names(reader, node, value);
    case SETTING_RULES:
        return read_rule(reader, node, record);
    case SETTING_RESOURCES:
        return read_resources(reader, node, record);
    case SETTING_PROBE:
        return read_probe(reader, node, value);
    default:
        return settings_read_value(reader, setting, node, record);
    }
}

/* What a setting takes over from the levels before this one. */
static void supersede(const struct settings_reader *reader, const struct setting *setting, void *record)
{
    struct settings_draft *draft = record;
    if (setting->kind == SETTING_LANES)
        draft->lanes_from_flag = reader->level == AT_FLAGS;
    if (setting->kind == SETTING_RULES && draft->rules_level != reader->level) {
        draft->rules.count = draft->rules.capacity = 0;
        draft->rules_level = reader->level;
    }
    if (setting->kind != SETTING_NAMES)
        return;
    struct name_list *list = (void *)((char *)record + setting->offset);
    if (!list->given || list->level != reader->level)
        *list = (struct name_list){ .given = true, .level = reader->level };
}

/* A list of one may be written without its brackets. */
static int read_setting(struct settings_reader *reader, const struct setting *setting,
                        const struct json *node, void *record)
{
    supersede(reader, setting, record);
    if (setting->kind == SETTING_ARGUMENTS && node->kind != JSON_ARRAY)
        return settings_refuse(reader, node, "must be an array with a string for each argument");
    if (!setting_is_list(setting) || node->kind != JSON_ARRAY)
        return read_item(reader, setting, node, record);
    if (check_size(reader, node, node->length) < 0)
        return -1;
    JSON_EACH (item, node)
        if (read_item(reader, setting, item, record) < 0)
            return -1;
    return 0;
}

int settings_read_level(struct settings_reader *reader, const struct json *object, const char *own_key,
                        struct settings_draft *draft)
{
    return read_object(reader, run_settings, object, own_key, draft);
}

static int read_flag(struct settings_reader *reader, const struct flag *flag, struct settings_draft *draft)
{
    const struct setting *setting = setting_find(run_settings, flag->name);
    if (!setting)
        return error_set(reader->err, 0, "unknown setting '%.100s'", flag->name);
    struct json typed = {
        .kind = JSON_STRING, .key = "", .text = flag->value, .length = strlen(flag->value)
    };
    const struct json *node = &typed;
    reader->key = setting->name;
    if ((setting->kind == SETTING_RULES || setting->kind == SETTING_RESOURCES) &&
        json_parse(&reader->arena, typed.text, typed.length, JSON_FROM_PROGRAM, &node, reader->err) < 0)
        return error_wrap(reader->err, "--%s", setting->name);
    return read_setting(reader, setting, node, draft);
}

int settings_read_flags(struct settings_reader *reader, const struct request *request,
                        struct settings_draft *draft)
{
    if (request->flags.count > SETTINGS_MOST_ENTRIES)
        return error_set(reader->err, 0, "more than %d flags, which is the limit", SETTINGS_MOST_ENTRIES);
    reader->level = AT_FLAGS;
    reader->file = NULL;
    reader->folder = request->folder;
    if (request->no_filter)
        draft->settings.file_filters = (filter_vec){ 0 };
    VEC_EACH (flag, &request->flags)
        if (read_flag(reader, flag, draft) < 0)
            return -1;
    return 0;
}

struct settings_draft settings_branch(const struct settings_draft *draft)
{
    struct settings_draft branch = *draft;
    for (const struct setting *setting = run_settings; setting->name; setting++)
        if (setting->kind == SETTING_FILTERS || setting->kind == SETTING_SELECTION)
            ((filter_vec *)((char *)&branch + setting->offset))->capacity = 0;
    branch.env.capacity = branch.rules.capacity = branch.resources.capacity = 0;
    return branch;
}
