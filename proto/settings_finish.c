#include <string.h>

#include "proto/map.h"
#include "proto/placeholder.h"
#include "proto/settings_read.h"
#include "proto/spelling.h"
#include "proto/text.h"

struct finishing {
    struct arena *arena;
    const struct settings_draft *draft;
    struct settings_use use;
    struct settings settings;
    bool unused_allowed; /* of the mention being checked */
    struct error *err;
};

/* A later level's definition stands. */
static const struct resource_draft *declared(const struct finishing *work, const char *name)
{
    const struct resource_draft *found = NULL;
    struct guess guess = { .typed = name };
    VEC_EACH (resource, &work->draft->resources)
        if (text_equal(resource->spec.name, name))
            found = resource;
    if (found)
        return found;
    VEC_EACH (resource, &work->draft->resources)
        guess_offer(&guess, resource->spec.name);
    error_write(work->err, 0, "no resource is named '%.100s'%s", name, guess_hint(&guess, ""));
    return NULL;
}

static int position_in_use(const struct finishing *work, const char *name)
{
    VEC_EACH (resource, &work->settings.resources)
        if (text_equal(resource->name, name))
            return (int)(resource - work->settings.resources.items);
    return -1;
}

static int refuse_unused(const struct finishing *work, const char *name)
{
    return error_set(work->err, 0, "the suite does not use '%s'; add it to 'uses'", name);
}

static int check_port(void *user, const char *name, unsigned port, unsigned lane, struct error *err)
{
    (void)lane;
    const struct finishing *work = user;
    const struct resource_draft *resource = declared(work, name);
    if (!resource)
        return -1;
    if (!work->unused_allowed && position_in_use(work, name) < 0)
        return refuse_unused(work, name);
    if (resource->spec.kind == RESOURCE_COMMANDS)
        return error_set(err, 0, "'%s' is not a container, so it publishes no ports", name);
    bool published = resource->spec.kind != RESOURCE_IMAGE;
    VEC_EACH (listed, &resource->spec.ports)
        published = published || *listed == port;
    return published ? (int)port : error_set(err, 0, "%u is not among the 'ports' of '%s'", port, name);
}

static int check_placeholders(struct finishing *work, const struct mention *mention)
{
    SCOPED(buffer_drop) struct buffer filled = { 0 };
    work->unused_allowed = work->use.idle && mention->level == AT_FLAGS;
    if (placeholder_fill(&filled, mention->text, &(struct placeholder_values){ 0, check_port, work },
                         work->err) < 0)
        return error_wrap(work->err, "%s", mention->place);
    return 0;
}

/* Each name once, where it first came, with its last value. */
static int merge_env(struct finishing *work, const mention_vec *entries, string_vec *merged)
{
    SCOPED(map_drop) struct map positions = { 0 };
    SCOPED(arena_drop) struct arena scratch = { 0 };
    mention_vec standing = { 0 };
    VEC_EACH (entry, entries) {
        const char *name = arena_strndup(&scratch, entry->text, strcspn(entry->text, "="));
        uint32_t position = map_add(&positions, name, (uint32_t)standing.count);
        if (position >= standing.count)
            ARENA_PUSH(&scratch, &standing, *entry);
        else
            standing.items[position] = *entry;
    }
    VEC_EACH (entry, &standing) {
        if (check_placeholders(work, entry) < 0)
            return -1;
        ARENA_PUSH(work->arena, merged, entry->text);
    }
    return 0;
}

static bool is_wanted(const struct finishing *work, const struct resource_draft *resource)
{
    const struct name_list *uses = &work->draft->uses;
    VEC_EACH (name, &uses->names)
        if (text_equal(name->text, resource->spec.name))
            return true;
    if (uses->given)
        return resource->level > uses->level;
    return work->use.all_resources || resource->level > AT_TOP;
}

static int choose_resources(struct finishing *work)
{
    VEC_EACH (name, &work->draft->uses.names)
        if (!declared(work, name->text) && !(work->use.idle && name->level == AT_FLAGS))
            return error_wrap(work->err, "%s", name->place);
    VEC_EACH (resource, &work->draft->resources)
        if (declared(work, resource->spec.name) == resource && is_wanted(work, resource))
            ARENA_PUSH(work->arena, &work->settings.resources, resource->spec);
    VEC_EACH (spec, &work->settings.resources) {
        const struct resource_draft *resource = declared(work, spec->name);
        struct mention probe = { spec->ready.text, resource->place, resource->level };
        if (merge_env(work, &resource->env, &spec->env) < 0)
            return -1;
        if ((spec->ready.kind == PROBE_HTTP || spec->ready.kind == PROBE_TCP) &&
            check_placeholders(work, &probe) < 0)
            return -1;
    }
    return 0;
}

/* A rule that several suites share restarts only what each of them uses. */
static int resolve_restart(const struct finishing *work, const struct mention *name, struct rule *rule)
{
    if (!declared(work, name->text))
        return -1;
    int position = position_in_use(work, name->text);
    if (position < 0)
        return name->level == AT_SUITE && work->draft->uses.level != AT_FLAGS
                   ? refuse_unused(work, name->text)
                   : 0;
    rule->restart |= (resource_set)1 << position;
    return 0;
}

static int resolve_rules(struct finishing *work)
{
    VEC_EACH (draft, &work->draft->rules) {
        struct rule rule = draft->rule;
        VEC_EACH (name, &draft->restart.names)
            if (resolve_restart(work, name, &rule) < 0)
                return error_wrap(work->err, "%s", name->place);
        ARENA_PUSH(work->arena, &work->settings.rules, rule);
    }
    return 0;
}

int settings_finish(struct settings_reader *reader, const struct settings_draft *draft,
                    struct settings_use use, struct settings *ret)
{
    struct finishing work = {
        .arena = &reader->arena, .draft = draft, .use = use, .settings = draft->settings, .err = reader->err
    };
    struct settings *settings = &work.settings;
    if (choose_resources(&work) < 0 || merge_env(&work, &draft->env, &settings->env) < 0 ||
        resolve_rules(&work) < 0)
        return -1;
    if (!draft->lanes_from_flag && settings->max_lanes > 0 && settings->lanes > settings->max_lanes)
        settings->lanes = settings->max_lanes;
    *ret = *settings;
    return 0;
}
