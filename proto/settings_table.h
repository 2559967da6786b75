/* proto/settings_table.h: every setting, and every key of a rule, a resource and a probe.
 * Flags, bobcat.json, validation, help and completion all read these rows. Each table ends with a
 * null name. */
#pragma once
#include "proto/settings.h"

enum setting_kind {
    /* One value; a later level's replaces an earlier one's. */
    SETTING_SWITCH,
    SETTING_COUNT,
    SETTING_TIME,
    SETTING_WORD,
    SETTING_TEXT,
    SETTING_PATH,
    SETTING_LANES,
    SETTING_MAX_LANES,
    SETTING_REPEAT,
    SETTING_SHARD,
    SETTING_LOCK,
    SETTING_FILTER,
    SETTING_REGEX,
    SETTING_PROBE,
    /* Lists, whose flags may be repeated. */
    SETTING_SELECTION,
    SETTING_FILTERS,
    SETTING_ENV,
    SETTING_ARGUMENTS,
    SETTING_PORTS,
    SETTING_NAMES,
    SETTING_RULES,
    SETTING_RESOURCES,
};

struct setting {
    const char *name;
    enum setting_kind kind;
    size_t offset;
    const char *argument; /* what help calls the value; null for a switch */
    const char *help;
    const char *initial; /* the default, as it would be typed; null if that is off or nothing */
    const char *heading; /* help starts a section here */
    unsigned least, most;
    bool may_be_off;          /* a count, which is then 0 */
    const char *const *words; /* the choices; for other kinds, the words that are taken besides numbers */
    size_t word_count;
    unsigned resource_kinds; /* a bit for each kind of resource that has this key; none means all */
};

enum setting_level { AT_TOP, AT_SUITE, AT_FLAGS };

/* Something that names a resource or a port, kept with its place until all the resources are known. */
struct mention {
    const char *text, *place;
    enum setting_level level;
};

typedef VEC(struct mention) mention_vec;

struct name_list {
    mention_vec names;
    bool given;
    enum setting_level level;
};

struct rule_draft {
    struct rule rule;
    struct name_list restart;
};

struct probe_draft {
    const char *text[PROBE_TCP + 1];
    unsigned status, not_status;
};

struct resource_draft {
    struct resource_spec spec;
    mention_vec env;
    const char *place;
    enum setting_level level;
};

/* The levels read so far. Its lists live in an arena. */
struct settings_draft {
    struct settings settings;
    bool lanes_from_flag;
    mention_vec env;
    struct name_list uses;
    VEC(struct rule_draft) rules;
    enum setting_level rules_level;
    VEC(struct resource_draft) resources;
};

extern const struct setting run_settings[];  /* of a settings_draft */
extern const struct setting rule_keys[];     /* of a rule_draft */
extern const struct setting resource_keys[]; /* of a resource_draft */
extern const struct setting probe_keys[];    /* of a probe_draft */

const struct setting *setting_find(const struct setting *table, const char *name);
bool setting_is_list(const struct setting *setting);
