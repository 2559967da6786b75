/* proto/settings.h: what a run was told to do, after flags and bobcat.json have been merged and checked.
 * One table drives flags, keys, validation and help. Paths are absolute. A time or count of 0 is off. */
#pragma once
#include <regex.h>

#include "proto/filter.h"

enum { MOST_LANES = 256, MOST_RESOURCES = 64, SETTINGS_MOST_BYTES = 1024 * 1024 };
enum { LANES_AUTO = 0 };
#define REPEAT_UNTIL_FAILURE UINT32_MAX

/* Bit N stands for settings.resources.items[N]. */
typedef uint64_t resource_set;

enum group_by { GROUP_BY_COLLECTION, GROUP_BY_CLASS };
enum stall_action { ON_STALL_REPORT, ON_STALL_KILL, ON_STALL_ABORT };
enum rule_action { RULE_RETRY, RULE_FAIL, RULE_ABORT };

struct rule {
    const regex_t *error; /* null matches every error, and likewise for tests */
    const struct filter *tests;
    enum rule_action action;
    int64_t delay_ms;
    resource_set restart;
    bool restart_host;
};

enum probe_kind { PROBE_DEFAULT, PROBE_COMMAND, PROBE_EXEC, PROBE_HTTP, PROBE_TCP };

struct probe_spec {
    enum probe_kind kind;
    const char *text; /* a command, a URL, or "[HOST:]PORT"; the last two may hold placeholders */
    unsigned status, not_status;
};

enum resource_kind { RESOURCE_COMPOSE, RESOURCE_CONTAINER, RESOURCE_IMAGE, RESOURCE_COMMANDS };

struct resource_spec {
    const char *name;
    enum resource_kind kind;
    const char *compose, *service, *project;
    bool recreate;
    const char *container;
    const char *image;
    bool per_lane;
    id_vec ports;
    string_vec env;     /* for an image: NAME=VALUE */
    string_vec command; /* for an image: its arguments */
    const char *start, *restart, *stop;
    struct probe_spec ready;
    int64_t ready_timeout_ms;
    bool auto_restart;
    unsigned max_restarts;
};

struct settings {
    const char *file;   /* bobcat.json, or null */
    const char *folder; /* where commands run: the settings file's, else the client's */

    unsigned lanes;     /* or LANES_AUTO; already capped by max-lanes, unless it came from the flag */
    unsigned max_lanes; /* a share of the cores is already a number; it still caps LANES_AUTO */
    enum group_by group_by;
    filter_vec file_filters, flag_filters; /* a test must match them all */
    filter_vec together;
    filter_vec splittable, isolate, exclusive, quarantine; /* a test need match only one */
    bool run_explicit, only_failed;
    string_vec env; /* NAME=VALUE, each name once, placeholders checked but not filled */

    unsigned retries, retry_budget;
    VEC(struct rule) rules;
    bool fail_on_flaky;
    unsigned max_failures, repeat;

    int64_t stall_after_ms;
    enum stall_action on_stall;
    unsigned max_stall_kills;
    const char *before_kill;
    int64_t before_kill_timeout_ms, start_timeout_ms, timeout_ms, heartbeat_ms;

    VEC(struct resource_spec) resources; /* only those that this suite uses */
    const char *setup, *teardown, *lane_setup, *lane_teardown;
    const char *lock; /* null is the repository; "off" is none */

    unsigned shard_index, shard_count; /* from 1 */
    const char *durations, *out;
    bool monitor;
    const char *configuration, *framework;
    bool no_build;
};

/* Every default. Owns nothing. */
struct settings settings_default(void);
