/* Random suites, settings and passes. Most worlds have only a few kinds of trouble, so that runs go deep. */
#include "tests/sim/harness.h"

#include "daemon/engine/groups.h"

static const struct trait retry_traits[][2] = {
    { { "Retry", "1" } },
    { { "retry", "3" } },
    { { "RecycleOnRetry", "BROKER, cache" } },
    { { "RecycleOnRetry", "nonesuch" } },
};

/* A rate for this world, which is usually none. */
static unsigned rate(struct dice *dice, unsigned most_percent)
{
    return dice_percent(dice, 30) ? dice_between(dice, 1, most_percent) : 0;
}

static void make_characters(struct world *world)
{
    struct dice *dice = &world->dice;
    unsigned rates[N_HABITS];
    for (enum habit habit = 0; habit < N_HABITS; habit++)
        rates[habit] = rate(dice, 30);
    for (size_t id = 0; id < world->suite.tests.count; id++) {
        struct character *character = &world->characters[id];
        for (int tries = 0; tries < 6 && character->habit == HABIT_PASSES; tries++) {
            enum habit habit = dice_below(dice, N_HABITS);
            character->habit = dice_percent(dice, rates[habit]) ? habit : HABIT_PASSES;
        }
        character->times = dice_percent(dice, 40) ? ALWAYS : dice_between(dice, 1, 2);
        character->error = dice_percent(dice, 50) ? "Broker is down" : "expected 1";
        enum habit habit = character->habit;
        bool rows = habit == HABIT_FAILS_IN_LAST_ROW || habit == HABIT_CRASHES_BETWEEN_ROWS;
        world->suite.tests.items[id].may_have_rows = rows || dice_percent(dice, 10);
        world->incorrigible[id] =
            character->times == ALWAYS && (rows || habit == HABIT_FAILS || habit == HABIT_CRASHES ||
                                           habit == HABIT_HANGS || habit == HABIT_SILENT);
    }
}

static void make_suite(struct world *world)
{
    static const char *const classes[] = { "A", "B", "C", "D", "E", "F", "G", "H" };
    struct dice *dice = &world->dice;
    struct suite *suite = &world->suite;
    unsigned count = dice_between(dice, 1, dice_percent(dice, 30) ? SIM_MOST_TESTS : 12);
    unsigned class_count = dice_between(dice, 1, LENGTH(classes)), known = dice_below(dice, 3) * 50;
    unsigned isolated = rate(dice, 30), alone = rate(dice, 10), splittable = rate(dice, 60),
             apart = rate(dice, 40);
    unsigned quarantined = rate(dice, 40), traits = rate(dice, 50), excluded = rate(dice, 30);
    for (unsigned id = 0; id < count; id++) {
        struct test *test = suite_add(suite, NULL);
        unsigned class_number = dice_below(dice, class_count);
        suite_name_test(suite, test, classes[class_number], arena_printf(&suite->arena, "t%u", id));
        test->collection = class_number % 3 == 2 ? suite_intern(suite, "Database") : NULL;
        test->expected_ms = dice_percent(dice, known) ? (float)dice_below(dice, 900) : -1;
        test->failed_last = dice_percent(dice, 10);
        test->isolated = dice_percent(dice, isolated);
        test->exclusive = dice_percent(dice, alone);
        test->not_parallel = dice_percent(dice, alone);
        test->splittable = dice_percent(dice, splittable);
        test->apart = dice_percent(dice, apart);
        test->quarantined = dice_percent(dice, quarantined);
        test->traits =
            dice_percent(dice, traits) ? retry_traits[dice_below(dice, LENGTH(retry_traits))] : NULL;
        test->excluded = id > 0 && dice_percent(dice, excluded) ? EXCLUDED_BY_FLAG_FILTER : EXCLUDED_NOT;
    }
    suite->batch_limit = dice_percent(dice, 10) ? dice_between(dice, 1, 6) : 0;
}

static void make_rules(struct world *world)
{
    static const enum rule_action actions[] = { RULE_RETRY, RULE_RETRY, RULE_RETRY,
                                                RULE_RETRY, RULE_FAIL,  RULE_ABORT };
    struct dice *dice = &world->dice;
    PROMISE(world, regcomp(&world->error_pattern, "broker", REG_EXTENDED | REG_ICASE | REG_NOSUB) == 0);
    for (unsigned left = dice_percent(dice, 40) ? dice_between(dice, 1, 2) : 0; left > 0; left--) {
        struct rule rule = { .action = actions[dice_below(dice, LENGTH(actions))] };
        rule.error = dice_percent(dice, 60) ? &world->error_pattern : NULL;
        rule.delay_ms = dice_percent(dice, 30) ? 700 : 0;
        rule.restart = dice_percent(dice, 40) ? dice_between(dice, 1, 3) : 0;
        rule.restart_host = dice_percent(dice, 30);
        VEC_PUSH(&world->settings.rules, rule);
    }
}

static void make_settings(struct world *world)
{
    static const enum stall_action actions[] = { ON_STALL_KILL, ON_STALL_KILL, ON_STALL_KILL, ON_STALL_REPORT,
                                                 ON_STALL_ABORT };
    struct dice *dice = &world->dice;
    struct settings *settings = &world->settings;
    settings->group_by = dice_percent(dice, 50) ? GROUP_BY_CLASS : GROUP_BY_COLLECTION;
    settings->retries = dice_below(dice, 4);
    settings->retry_budget = dice_percent(dice, 30) ? dice_below(dice, 4) : 25;
    settings->max_failures = dice_percent(dice, 12) ? dice_between(dice, 1, 3) : 0;
    settings->stall_after_ms = dice_percent(dice, 10) ? 0 : dice_percent(dice, 15) ? 500 : 5000;
    settings->on_stall = actions[dice_below(dice, LENGTH(actions))];
    settings->max_stall_kills = dice_percent(dice, 50) ? dice_below(dice, 4) : 100;
    VEC_PUSH(&settings->resources, (struct resource_spec){ .name = "broker" });
    VEC_PUSH(&settings->resources, (struct resource_spec){ .name = "cache", .per_lane = true });
    make_rules(world);
}

void world_make(struct world *world)
{
    struct dice *dice = &world->dice;
    world->lanes = world->audit.room = dice_between(dice, 1, SIM_MOST_LANES);
    world->mishap_percent = rate(dice, 25);
    world->tracks = dice_percent(dice, 30) ? 3 : 1;
    world->held_ms = dice_percent(dice, 70) ? 200 : 0;
    make_suite(world);
    make_characters(world);
    make_settings(world);
    groups_assign(&world->suite, &world->settings);
}

struct pass_spec world_make_pass(struct world *world, uint32_t *ids)
{
    struct dice *dice = &world->dice;
    bool plain = world->audit.pass_count == 0 && dice_percent(dice, 85);
    struct pass_spec spec = { .kind = PASS_MAIN, .retries = true };
    if (!plain) {
        spec.kind = dice_between(dice, PASS_REPEAT, PASS_BISECT);
        spec.retries = dice_percent(dice, 20);
        spec.one_host = dice_percent(dice, 50);
        spec.idle_lanes = dice_percent(dice, 30);
    }
    size_t count = 0;
    for (uint32_t id = 0; id < world->suite.tests.count; id++)
        if (!world->suite.tests.items[id].excluded && (plain || id == 0 || dice_percent(dice, 60)))
            ids[count++] = id;
    spec.tests = (struct id_list){ ids, count };
    return spec;
}

void world_drop(struct world *world)
{
    for (unsigned lane = 0; lane < world->lanes; lane++)
        free(world->hosts[lane].facts.items);
    free(world->others.facts.items);
    free(world->audit.crashes.items);
    free(world->settings.rules.items);
    free(world->settings.resources.items);
    regfree(&world->error_pattern);
    suite_drop(&world->suite);
}
