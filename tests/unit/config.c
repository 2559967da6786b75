#include <unistd.h>

#include "client/arguments.h"
#include "proto/config.h"
#include "proto/file.h"
#include "proto/spelling.h"
#include "proto/text.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

#define WORDS(...) ((char *const[]){ "run", __VA_ARGS__, NULL })
#define NO_WORDS ((char *const[]){ "run", NULL })

static struct invocation invocation;
static struct config *config;
static struct error err;
static size_t count;

static void unload(void)
{
    config_drop(&config);
    invocation_drop(&invocation);
    invocation = (struct invocation){ 0 };
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(NULL, unload);
}

/* With " for each '. */
static void save(const char *path, const char *text)
{
    AUTO_FREE char *above = path_folder(path);
    ck_assert_int_eq(folder_make(above, 0700, &err), 0);
    FILE *file = fopen(path, "we");
    for (; *text; text++)
        fputc(*text == '\'' ? '"' : *text, file);
    fclose(file);
}

static int try_load(char *const *words)
{
    unload();
    ck_assert_msg(arguments_parse(words, &invocation, &err) == 0, "%s", err.text);
    ck_assert_int_eq(request_describe_caller(&invocation.request, &err), 0);
    return config_load(&invocation.request, &config, &err);
}

static const struct target *load(char *const *words)
{
    ck_assert_msg(try_load(words) == 0, "%s", err.text);
    return config_targets(config, &count);
}

TEST(without_a_file_the_defaults_hold)
{
    const struct target *target = load(NO_WORDS);
    const struct settings *got = &target->settings;
    ck_assert(count == 1 && !target->name && !got->file && !got->lock);
    ck_assert_str_eq(target->path, scratch_folder());
    ck_assert_str_eq(got->folder, scratch_folder());
    ck_assert(got->lanes == 1 && got->retries == 0 && got->retry_budget == 25 && got->max_stall_kills == 3);
    ck_assert(got->stall_after_ms == 300000 && got->start_timeout_ms == 300000 && got->timeout_ms == 0);
    ck_assert(got->heartbeat_ms == 30000 && got->before_kill_timeout_ms == 600000);
}
END_TEST

TEST(the_example_in_the_manual_means_what_it_says)
{
    SCOPED(buffer_drop) struct buffer page = { 0 };
    ck_assert_int_eq(file_read(SOURCE_DIR "/man/bobcat.json.5", SIZE_MAX, &page, &err), 0);
    char *example = strstr(page.bytes, "\n{\n");
    *strstr(example, "\n.Ed") = '\0';
    save("bobcat.json", example);
    const struct target *targets = load(NO_WORDS);
    const struct settings *unit = &targets[0].settings, *orders = &targets[1].settings;
    ck_assert(count == 2 && unit->lanes == LANES_AUTO && unit->retries == 2 && unit->resources.count == 0);
    ck_assert(text_ends(targets[1].path, "/tests/Orders.Tests") &&
              text_starts(targets[1].path, scratch_folder()));
    ck_assert(orders->resources.count == 2 && orders->rules.count == 2 && orders->env.count == 2);
    const struct resource_spec *postgres = &orders->resources.items[0], *redis = postgres + 1;
    ck_assert(postgres->kind == RESOURCE_COMPOSE && !postgres->auto_restart && postgres->compose[0] == '/');
    ck_assert(redis->kind == RESOURCE_IMAGE && redis->auto_restart && redis->per_lane &&
              redis->ports.items[0] == 6379);
    ck_assert(redis->ready_timeout_ms == 180000 && redis->max_restarts == 3);
    ck_assert(orders->rules.items[0].restart == 2 && orders->rules.items[1].delay_ms == 2000);
    ck_assert_int_eq(regexec(orders->rules.items[0].error, "a redisconnectionexception", 0, NULL, 0), 0);
}
END_TEST

TEST(flags_beat_a_suite_which_beats_the_top)
{
    save("bobcat.json",
         "{'lanes': 2, 'retries': 1, 'explicit': true, 'setup': 'top', 'filter': ['t1', 't2'], 'out': 'o',"
         " 'env': {'A': 'top', 'B': 'top', 'C': 3}, 'on-failure': {'do': 'abort'},"
         " 'suites': {'a': {'target': 'a', 'lanes': 3.0, 'retries': 2, 'setup': null, 'filter': 'a',"
         "                  'env': ['B=suite', 'A=suite'], 'on-failure': [{'do': 'fail'}]},"
         "            'b': {'target': 'b', 'filter': 'b'}}}");
    const struct target *targets =
        load(WORDS("--retries=5", "--no-explicit", "--env", "A=flag", "--filter", "f"));
    const struct settings *a = &targets[0].settings, *b = &targets[1].settings;
    ck_assert(a->lanes == 3 && b->lanes == 2 && a->retries == 5 && !a->run_explicit && !a->setup && b->setup);
    ck_assert(a->env.count == 3 && a->file_filters.count == 3 && a->flag_filters.count == 1);
    ck_assert_str_eq(a->env.items[0], "A=flag");
    ck_assert_str_eq(a->env.items[1], "B=suite");
    ck_assert_str_eq(b->env.items[1], "B=top");
    ck_assert_str_eq(a->env.items[2], "C=3");
    ck_assert_str_eq(filter_text(a->file_filters.items[2]), "a");
    ck_assert_str_eq(filter_text(b->file_filters.items[2]), "b");
    ck_assert(a->rules.count == 1 && a->rules.items[0].action == RULE_FAIL &&
              b->rules.items[0].action == RULE_ABORT);
    ck_assert_uint_eq(load(WORDS("a", "--no-filter", "--filter", ""))->settings.file_filters.count, 0);
}
END_TEST

TEST(max_lanes_caps_the_file_and_not_the_flag)
{
    save("bobcat.json", "{'lanes': 8, 'max-lanes': 3}");
    ck_assert_uint_eq(load(NO_WORDS)->settings.lanes, 3);
    ck_assert_uint_eq(load(WORDS("--lanes", "6"))->settings.lanes, 6);
    ck_assert_uint_eq(load(WORDS("--max-lanes", "off"))->settings.lanes, 8);
    ck_assert_uint_lt(load(WORDS("--max-lanes", "1%"))->settings.lanes, 8);
}
END_TEST

TEST(the_file_is_sought_up_to_the_top_of_the_repository)
{
    save("bobcat.json", "{'lanes': 9}");
    save("repository/.git/HEAD", "ref: refs/heads/main\n");
    save("repository/src/deep/file", "");
    ck_assert_int_eq(chdir("repository/src/deep"), 0);
    ck_assert_uint_eq(load(NO_WORDS)->settings.lanes, 1);
    save("../../bobcat.json",
         "\xef\xbb\xbf// ours\r\n{'lanes': ' 2', 'out': 'a\\\\b', 'on-stall': 'Kill'}\r\n// end");
    const struct settings *got = &load(WORDS("--durations", "d.json"))->settings;
    ck_assert(got->lanes == 2 && got->on_stall == ON_STALL_KILL && text_ends(got->folder, "/repository"));
    ck_assert(text_ends(got->out, "/repository/a/b") && text_ends(got->durations, "/deep/d.json"));
    ck_assert_uint_eq(load(WORDS("--config", "../../../bobcat.json"))->settings.lanes, 9);
}
END_TEST

TEST(a_path_gets_the_settings_of_the_suite_that_names_it)
{
    save("src/Orders/Orders.csproj", "");
    save("src/Other/Other.csproj", "");
    save("bobcat.json", "{'resources': {'db': {'container': 'db'}},"
                        " 'suites': {'orders': {'target': 'src/Orders', 'lanes': 4, 'uses': 'db'}}}");
    const struct target *targets =
        load(WORDS("./src/../src/Orders/", "src/Orders/Orders.csproj", "src/Other"));
    ck_assert(targets[0].settings.lanes == 4 && targets[1].settings.resources.count == 1);
    ck_assert(text_equal(targets[1].name, "orders") && text_ends(targets[1].path, ".csproj"));
    ck_assert(!targets[2].name && targets[2].settings.resources.count == 0);
    ck_assert_int_eq(try_load(WORDS("order")), -1);
    assert_has(err.text, "did you mean 'orders'?");
}
END_TEST

TEST(flags_and_shared_rules_need_suit_only_the_suites_that_run)
{
    save("bobcat.json", "{'resources': {'mq': {'container': 'mq'}, 'db': {'container': 'db'}},"
                        " 'on-failure': {'do': 'retry', 'restart': ['mq', 'db']},"
                        " 'suites': {'a': {'target': 'a', 'uses': ['db']}, 'b': {'target': 'b'}}}");
    ck_assert_uint_eq(load(WORDS("a", "--env", "P={db.port.1}"))->settings.rules.items[0].restart, 1);
    ck_assert_int_eq(try_load(WORDS("b", "--env", "P={db.port.1}")), -1);
    assert_has(err.text, "does not use 'db'");
    ck_assert_uint_eq(load(WORDS("b", "--uses", "db,mq"))->settings.resources.count, 2);
}
END_TEST

static const char *const bad_files[][2] = {
    { "", "bobcat.json:1: not valid JSON" },
    { "[]", "bobcat.json:1: must be an object" },
    { "{\n'lanes': 2,\n}", "no comma before" },
    { "{\n\n'retires': 2}", "bobcat.json:3: unknown key 'retires'; did you mean 'retries'?" },
    { "{'StallAfter': '1s'}", "did you mean 'stall-after'?" },
    { "{'suite': {}}", "did you mean 'suites'?" },
    { "{'lanes': 1,\n'lanes': 2}", "bobcat.json:2: the key 'lanes' is given twice, first on line 1" },
    { "{'lanes': 257}", "lanes: must be a whole number from 1 to 256 or auto, not '257'" },
    { "{'lanes': 0}", "from 1 to 256" },
    { "{'retries': 1.5}", "not '1.5'" },
    { "{'retries': [1]}", "whole number" },
    { "{'timeout': 30}", "with its unit" },
    { "{'explicit': 'maybe'}", "true or false" },
    { "{'shard': '0/2'}", "from 1 to N" },
    { "{'shard': '3/2'}", "from 1 to N" },
    { "{'setup': ['a']}", "setup: must be text" },
    { "{'setup': 'a\\u0000b'}", "NUL" },
    { "{'filter': 'caf\xe9'}", "not UTF-8" },
    { "{'quarantine': ''}", "quarantine: a condition or a value is missing" },
    { "{'env': 'secret'}", "must be NAME=VALUE" },
    { "{'env': {'A': ['secret']}}", "env.A: must be text" },
    { "{'env': {\n'A': 'secret{lnae}'}}", "bobcat.json:2: env.A: unknown placeholder {lnae}" },
    { "{'env': {'A': 'secret{db.port.1}'}}", "no resource is named 'db'" },
    { "{'env': {'A': '{r.port.2}'}, 'resources': {'r': {'image': 'i', 'ports': [1]}}}",
      "2 is not among the 'ports'" },
    { "{'uses': 'rabit', 'resources': {'rabbit': {'container': 'c'}}}", "did you mean 'rabbit'?" },
    { "{'on-failure': [{'error': 'x'}]}", "needs 'do'" },
    { "{'on-failure': [{'do': 'again'}]}", "on-failure.do: must be retry, fail or abort" },
    { "{'on-failure': [{'do': 'retry', 'error': '(x'}]}", "not a POSIX extended regular expression" },
    { "{'on-failure': [{'do': 'retry', 'error': 'x\\\\d'}]}", "write [0-9]" },
    { "{'on-failure': [{'do': 'retry', 'error': '((x{200}){200}){200}'}]}", "repeats too much" },
    { "{'on-failure': [{'do': 'retry', 'restart': ['mq']}]}",
      "on-failure.restart: no resource is named 'mq'" },
    { "{'on-failure': {'do': 'retry', 'error': ''}}", "is empty" },
    { "{'on-failure': {'do': 'retry', 'error': 'a\u00a0b'}}", "no-break space" },
    { "{'resources': {'a.b': {'container': 'c'}}}", "letters, digits" },
    { "{'resources': {'r': {}}}", "needs one of" },
    { "{'resources': {'r': {'compose': 'c.yml'}}}", "needs 'service'" },
    { "{'resources': {'r': {'container': 'c', 'per-lane': true}}}",
      "an existing container has no 'per-lane'" },
    { "{'resources': {'r': {'image': 'i', 'command': 'a b'}}}", "must be an array" },
    { "{'resources': {'r': {'image': 'i', 'ports': [70000]}}}", "resources.r.ports: must be" },
    { "{'resources': {'r': {'image': 'i', 'ready': {'tcp': 1, 'exec': 'x'}}}}", "exactly one" },
    { "{'resources': {'r': {'image': 'i', 'ready': {'tcp': 1, 'status': 200}}}}", "only http" },
    { "{'resources': {'r': {'start': 's', 'ready': {'exec': 'x'}}}}", "no container" },
    { "{'suites': {'a': {}}}", "suites.a: needs a 'target'" },
    { "{'suites': {'../a': {'target': 'a'}}}", "cannot name a suite" },
    { "{'suites': {'a': {'target': 'a', 'lanes': 'many'}}}", "suites.a.lanes: must be" },
};

TEST_EACH(a_mistake_in_the_file_is_named, LENGTH(bad_files))
{
    save("bobcat.json", bad_files[_i][0]);
    ck_assert_int_eq(try_load(NO_WORDS), -1);
    assert_has(err.text, bad_files[_i][1]);
    assert_lacks(err.text, "secret");
}
END_TEST

TEST(the_file_may_be_as_large_as_its_limit_and_no_larger)
{
    AUTO_FREE char *text = xasprintf("%*s{}", SETTINGS_MOST_BYTES - 1, "");
    save("bobcat.json", text + 1);
    ck_assert_int_eq(try_load(NO_WORDS), 0);
    save("bobcat.json", text);
    ck_assert_int_eq(try_load(NO_WORDS), -1);
    assert_has(err.text, "larger than the limit");
}
END_TEST

TEST(rules_and_resources_may_be_flags)
{
    const struct settings *got =
        &load(WORDS("--resources", "{\"mq\":{\"start\":\"up\",\"ready\":{\"tcp\":5672}}}", "--on-failure",
                    "{\"do\":\"retry\",\"restart\":\"mq\"}", "--on-failure", "{\"do\":\"fail\"}", "--repeat",
                    "until-failure", "--shard", "2/3", "--lock", "OFF"))
             ->settings;
    ck_assert(got->rules.count == 2 && got->rules.items[0].restart == 1 &&
              got->repeat == REPEAT_UNTIL_FAILURE);
    ck_assert(got->shard_index == 2 && got->shard_count == 3 && text_equal(got->lock, "off"));
    ck_assert_str_eq(got->resources.items[0].ready.text, "5672");
}
END_TEST

static const struct {
    const char *text;
    int64_t ms; /* -1 if it is refused */
} times[] = { { "500ms", 500 }, { "1.1s", 1100 }, { "5 M", 300000 }, { "1h30m", 5400000 }, { "Off", 0 },
              { "0", 0 },       { "0.1ms", 1 },   { "", -1 },        { "5", -1 },          { "-1s", -1 },
              { "1,5s", -1 },   { "5min", -1 },   { "1e9s", -1 },    { "9000h", -1 } };

TEST_EACH(times_need_a_unit, LENGTH(times))
{
    int64_t ms = -1;
    ck_assert_int_eq(spelling_time(times[_i].text, &ms), times[_i].ms >= 0);
    ck_assert_int_eq(ms, times[_i].ms);
}
END_TEST
