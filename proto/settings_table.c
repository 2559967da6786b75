#include "proto/settings_table.h"

#include <string.h>

enum { MOST_RETRIES = 1000, MOST_COUNT = 1000000000 };

static const char *const group_by_words[] = {
    [GROUP_BY_COLLECTION] = "collection", [GROUP_BY_CLASS] = "class"
};
static const char *const stall_words[] = {
    [ON_STALL_REPORT] = "report", [ON_STALL_KILL] = "kill", [ON_STALL_ABORT] = "abort"
};
static const char *const rule_words[] = {
    [RULE_RETRY] = "retry", [RULE_FAIL] = "fail", [RULE_ABORT] = "abort"
};
static const char *const lanes_words[] = { "auto" };
static const char *const repeat_words[] = { "until-failure" };

/* clang-format off */
#define ROW(type, key, sort, member) .name = (key), .kind = SETTING_##sort, .offset = offsetof(type, member)
#define RUN(key, sort, member, value, text) \
    ROW(struct settings_draft, key, sort, member), .argument = (value), .help = (text)
#define SET(key, sort, member, value, text) RUN(key, sort, settings.member, value, text)
#define WORDS(list) .words = (list), .word_count = LENGTH(list)

const struct setting run_settings[] = {
    { SET("filter", SELECTION, file_filters, "FILTER", "only the tests that match, as in dotnet test --filter"),
      .heading = "Choosing tests" },
    { SET("explicit", SWITCH, run_explicit, NULL, "also run the selected explicit tests") },
    { SET("failed", SWITCH, only_failed, NULL, "only tests whose latest verdict here is not a pass") },
    { SET("shard", SHARD, shard_index, "I/N", "run part I of N, counting from 1") },
    { SET("repeat", REPEAT, repeat, "N", "run every test N times, or until-failure"),
      .least = 1, .most = MOST_COUNT, .may_be_off = true, WORDS(repeat_words) },

    { SET("lanes", LANES, lanes, "N", "hosts to run side by side, or auto"),
      .heading = "Lanes", .initial = "1", .least = 1, .most = MOST_LANES, WORDS(lanes_words) },
    { SET("max-lanes", MAX_LANES, max_lanes, "N", "cap the file's lanes at a number, or a share of the cores (50%)"),
      .least = 1, .most = MOST_LANES, .may_be_off = true },
    { SET("group-by", WORD, group_by, "UNIT", "what stays in one host: collection or class"),
      .initial = "collection", WORDS(group_by_words) },
    { SET("together", FILTERS, together, "FILTER", "keep these tests in one group") },
    { SET("splittable", FILTERS, splittable, "FILTER", "these tests may leave their class") },
    { SET("isolate", FILTERS, isolate, "FILTER", "give each of these tests a host of its own") },
    { SET("exclusive", FILTERS, exclusive, "FILTER", "run these tests with the other lanes idle") },
    { SET("durations", PATH, durations, "PATH", "expected times: a JSON file, or an earlier out folder") },
    { RUN("env", ENV, env, "NAME=VALUE", "set a variable; {lane} and {RESOURCE.port.N} are filled in") },

    { SET("retries", COUNT, retries, "N", "extra attempts for a test that fails"),
      .heading = "Failures", .initial = "0", .most = MOST_RETRIES, .may_be_off = true },
    { SET("retry-budget", COUNT, retry_budget, "N", "most retries in the whole run"),
      .initial = "25", .most = MOST_COUNT },
    { RUN("on-failure", RULES, rules, "JSON", "a rule for what to do about a failure") },
    { SET("quarantine", FILTERS, quarantine, "FILTER", "these tests are reported, but never fail the run") },
    { SET("fail-on-flaky", SWITCH, fail_on_flaky, NULL, "exit 1 on a flake, or a crash or stall that was survived") },
    { SET("max-failures", COUNT, max_failures, "N", "stop after N failed tests"),
      .most = MOST_COUNT, .may_be_off = true },

    { SET("stall-after", TIME, stall_after_ms, "TIME", "how long a test may run before it is a stall"),
      .heading = "Time (500ms, 30s, 5m, 1h or off)", .initial = "5m" },
    { SET("on-stall", WORD, on_stall, "ACTION", "report, kill or abort"), .initial = "report", WORDS(stall_words) },
    { SET("max-stall-kills", COUNT, max_stall_kills, "N", "kills after which the next stall aborts the run"),
      .initial = "3", .most = MOST_COUNT },
    { SET("before-kill", TEXT, before_kill, "COMMAND", "run before an unresponsive host is killed") },
    { SET("before-kill-timeout", TIME, before_kill_timeout_ms, "TIME", "limit for that command"), .initial = "10m" },
    { SET("start-timeout", TIME, start_timeout_ms, "TIME", "limit for a host to connect and discover"),
      .initial = "5m" },
    { SET("timeout", TIME, timeout_ms, "TIME", "limit for the whole run") },
    { SET("heartbeat", TIME, heartbeat_ms, "TIME", "time between progress lines"), .initial = "30s" },

    { RUN("resources", RESOURCES, resources, "JSON", "containers and services, by name"), .heading = "Resources" },
    { RUN("uses", NAMES, uses, "NAME", "a resource that the suite needs") },
    { SET("setup", TEXT, setup, "COMMAND", "run once, before the tests") },
    { SET("teardown", TEXT, teardown, "COMMAND", "run once at the end, whatever happened") },
    { SET("lane-setup", TEXT, lane_setup, "COMMAND", "run for each lane, before its tests") },
    { SET("lane-teardown", TEXT, lane_teardown, "COMMAND", "run for each lane at the end") },
    { SET("lock", LOCK, lock, "NAME", "take turns under this name instead of the repository's, or off") },

    { SET("configuration", TEXT, configuration, "NAME", "the build configuration, such as Release"),
      .heading = "Building and reporting" },
    { SET("framework", TEXT, framework, "NAME", "only this target framework, such as net8.0") },
    { SET("no-build", SWITCH, no_build, NULL, "use what is already built") },
    { SET("out", PATH, out, "DIR", "write the reports and logs under this folder") },
    { SET("monitor", SWITCH, monitor, NULL, "publish to a Bobcat console") },
    { 0 },
};

#define RULE(key, sort, member) ROW(struct rule_draft, key, sort, member)

const struct setting rule_keys[] = {
    { RULE("error", REGEX, rule.error) },
    { RULE("tests", FILTER, rule.tests) },
    { RULE("do", WORD, rule.action), WORDS(rule_words) },
    { RULE("delay", TIME, rule.delay_ms) },
    { RULE("restart", NAMES, restart) },
    { RULE("restart-host", SWITCH, rule.restart_host) },
    { 0 },
};

#define RESOURCE(key, sort, member) ROW(struct resource_draft, key, sort, member)
#define ONLY(kind) .resource_kinds = 1U << RESOURCE_##kind

const struct setting resource_keys[] = {
    { RESOURCE("compose", PATH, spec.compose), ONLY(COMPOSE) },
    { RESOURCE("service", TEXT, spec.service), ONLY(COMPOSE) },
    { RESOURCE("project", TEXT, spec.project), ONLY(COMPOSE) },
    { RESOURCE("recreate", SWITCH, spec.recreate), ONLY(COMPOSE) },
    { RESOURCE("container", TEXT, spec.container), ONLY(CONTAINER) },
    { RESOURCE("image", TEXT, spec.image), ONLY(IMAGE) },
    { RESOURCE("per-lane", SWITCH, spec.per_lane), ONLY(IMAGE) },
    { RESOURCE("ports", PORTS, spec.ports), ONLY(IMAGE), .least = 1, .most = UINT16_MAX },
    { RESOURCE("env", ENV, env), ONLY(IMAGE) },
    { RESOURCE("command", ARGUMENTS, spec.command), ONLY(IMAGE) },
    { RESOURCE("start", TEXT, spec.start), ONLY(COMMANDS) },
    { RESOURCE("restart", TEXT, spec.restart), ONLY(COMMANDS) },
    { RESOURCE("stop", TEXT, spec.stop), ONLY(COMMANDS) },
    { RESOURCE("ready", PROBE, spec.ready) },
    { RESOURCE("ready-timeout", TIME, spec.ready_timeout_ms), .initial = "3m" },
    { RESOURCE("auto-restart", SWITCH, spec.auto_restart) },
    { RESOURCE("max-restarts", COUNT, spec.max_restarts), .initial = "3", .most = MOST_COUNT },
    { 0 },
};

#define PROBE(key, sort, member) ROW(struct probe_draft, key, sort, member)

const struct setting probe_keys[] = {
    { PROBE("command", TEXT, text[PROBE_COMMAND]) },
    { PROBE("exec", TEXT, text[PROBE_EXEC]) },
    { PROBE("http", TEXT, text[PROBE_HTTP]) },
    { PROBE("tcp", TEXT, text[PROBE_TCP]) },
    { PROBE("status", COUNT, status), .least = 100, .most = 599 },
    { PROBE("not-status", COUNT, not_status), .least = 100, .most = 599 },
    { 0 },
};
/* clang-format on */

const struct setting *setting_find(const struct setting *table, const char *name)
{
    for (; table->name; table++)
        if (strcmp(table->name, name) == 0)
            return table;
    return NULL;
}

bool setting_is_list(const struct setting *setting)
{
    return setting->kind >= SETTING_SELECTION;
}
