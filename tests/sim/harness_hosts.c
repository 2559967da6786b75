/* Hosts as awkward as real ones. All that a host will say is worked out when it starts; a stop cuts
 * it off. */
#include "tests/sim/harness.h"

#include <sys/param.h>

#include "proto/clock.h"

void agenda_add(struct agenda *agenda, int64_t at_ms, struct fact fact)
{
    VEC_PUSH(&agenda->facts, (struct timed_fact){ at_ms, fact });
    for (struct timed_fact *at = VEC_LAST(&agenda->facts);
         at > agenda->facts.items + agenda->next && at[-1].at_ms > at_ms; at--) {
        struct timed_fact later = at[-1];
        at[-1] = *at;
        *at = later;
    }
}

struct performance {
    struct world *world;
    struct agenda *agenda;
    int64_t *clock_ms; /* of the track that the test runs on; CLOCK_NEVER once that hangs */
    int64_t crash_ms;
    uint32_t test;
};

static void take_time(struct performance *at)
{
    struct dice *dice = &at->world->dice;
    *at->clock_ms += dice_below(dice, dice_percent(dice, 50) ? 20 : 600);
}

static void begin(struct performance *at)
{
    if (!dice_percent(&at->world->dice, 5))
        agenda_add(at->agenda, *at->clock_ms, (struct fact){ .type = FACT_TEST_STARTED, .test = at->test });
    take_time(at);
}

static void report(struct performance *at, enum outcome outcome, bool superseded)
{
    struct fact fact = { .type = FACT_TEST_FINISHED,
                         .test = at->test,
                         .outcome = outcome,
                         .superseded = superseded,
                         .duration_ms = (double)dice_below(&at->world->dice, 300) - 1,
                         .error = outcome > OUTCOME_PASSED ? at->world->characters[at->test].error : NULL };
    agenda_add(at->agenda, *at->clock_ms, fact);
    if (dice_percent(&at->world->dice, 3))
        agenda_add(at->agenda, *at->clock_ms, fact);
}

static void run_row(struct performance *at, enum outcome outcome)
{
    begin(at);
    report(at, outcome, false);
}

static enum habit habit_now(struct character *character)
{
    if (character->times == 0)
        return HABIT_PASSES;
    character->times -= character->times != ALWAYS;
    return character->habit;
}

static void perform(struct performance *at, enum habit habit)
{
    if (at->world->suite.tests.items[at->test].may_have_rows && habit != HABIT_SILENT)
        run_row(at, OUTCOME_PASSED);
    switch (habit) {
    case HABIT_SILENT:
        break;
    case HABIT_FAILS:
    case HABIT_FAILS_IN_LAST_ROW:
        run_row(at, OUTCOME_FAILED);
        break;
    case HABIT_CRASHES:
    case HABIT_CRASHES_BETWEEN_ROWS:
        begin(at);
        at->crash_ms = MIN(at->crash_ms, *at->clock_ms);
        break;
    case HABIT_HANGS:
        begin(at);
        *at->clock_ms = CLOCK_NEVER;
        break;
    case HABIT_HANGS_IN_FIXTURE:
        *at->clock_ms = CLOCK_NEVER;
        break;
    case HABIT_FAILS_UNTIL_FRAMEWORK_RETRIES:
        begin(at);
        report(at, OUTCOME_FAILED, true);
        run_row(at, OUTCOME_PASSED);
        break;
    default:
        run_row(at, habit == HABIT_SKIPS ? OUTCOME_SKIPPED : OUTCOME_PASSED);
    }
}

static void clean_up(struct performance *at, enum habit habit)
{
    if (habit == HABIT_FAILS_IN_CLEANUP)
        agenda_add(at->agenda, *at->clock_ms + 50,
                   (struct fact){ .type = FACT_TEST_FINISHED, .test = at->test, .outcome = OUTCOME_ERROR });
    if (habit == HABIT_CRASHES_IN_CLEANUP)
        at->crash_ms = MIN(at->crash_ms, *at->clock_ms + 250);
}

/* Updates leave together, some time after the first of them. */
static void hold_updates(struct agenda *agenda, int64_t held_ms)
{
    int64_t sent_ms = 0;
    for (struct timed_fact *timed = agenda->facts.items + 1; timed <= VEC_LAST(&agenda->facts); timed++)
        timed->at_ms = sent_ms = timed->at_ms < sent_ms ? sent_ms : timed->at_ms + held_ms;
}

static void end_at(struct agenda *agenda, int64_t at_ms, enum batch_ending ending)
{
    while (agenda->facts.count > agenda->next && VEC_LAST(&agenda->facts)->at_ms > at_ms)
        agenda->facts.count--;
    agenda_add(agenda, at_ms,
               (struct fact){ .type = FACT_HOST_ENDED, .ending = ending, .output = "last words" });
}

/* Returns when the last test is over, or CLOCK_NEVER. */
static int64_t run_tests(struct performance *at, struct id_list tests, int64_t from_ms)
{
    struct world *world = at->world;
    int64_t clocks_ms[] = { from_ms, from_ms, from_ms };
    for (size_t i = 0; i < tests.count; i++) {
        at->test = tests.items[i];
        at->clock_ms = &clocks_ms[world->suite.tests.items[at->test].group % world->tracks];
        if (*at->clock_ms >= at->crash_ms)
            continue;
        enum habit habit = habit_now(&world->characters[at->test]);
        perform(at, habit);
        clean_up(at, habit);
    }
    return MAX(clocks_ms[0], MAX(clocks_ms[1], clocks_ms[2]));
}

static void start_host(struct world *world, const struct order *order)
{
    struct dice *dice = &world->dice;
    struct agenda *agenda = &world->hosts[order->lane];
    agenda->facts.count = agenda->next = 0;
    int64_t from_ms = world->now_ms + dice_below(dice, 300);
    if (dice_percent(dice, world->mishap_percent)) {
        end_at(agenda, from_ms, BATCH_NEVER_BEGAN);
        return;
    }
    agenda_add(agenda, from_ms, (struct fact){ .type = FACT_HOST_RUNNING });
    if (dice_percent(dice, world->mishap_percent))
        agenda_add(agenda, from_ms, (struct fact){ .type = FACT_STRAY_ERROR, .row = "nobody" });
    struct performance performance = { .world = world, .agenda = agenda, .crash_ms = CLOCK_NEVER };
    if (dice_percent(dice, world->mishap_percent / 2))
        performance.crash_ms = from_ms + dice_below(dice, 1000);
    int64_t end_ms = run_tests(&performance, order->tests, from_ms);
    hold_updates(agenda, world->held_ms);
    if (performance.crash_ms != CLOCK_NEVER) {
        end_at(agenda, performance.crash_ms, BATCH_DIED);
        VEC_LAST(&agenda->facts)->fact.out_of_memory = dice_percent(dice, 15);
    } else if (end_ms == CLOCK_NEVER) {
        world->hung[order->lane] = true;
    } else {
        end_ms = MAX(end_ms, VEC_LAST(&agenda->facts)->at_ms);
        agenda_add(agenda, end_ms, (struct fact){ .type = FACT_HOST_ANSWERED });
        end_at(agenda, end_ms + (dice_percent(dice, 5) ? 6000 : 10), BATCH_FINISHED);
    }
}

static void stop_host(struct world *world, const struct order *order)
{
    struct agenda *agenda = &world->hosts[order->lane];
    int64_t at_ms = world->now_ms + dice_below(&world->dice, order->stalled ? 2000 : 50);
    bool answers = world->audit.hosts[order->lane].answered;
    for (size_t i = agenda->next; i < agenda->facts.count && agenda->facts.items[i].at_ms <= at_ms; i++) {
        if (agenda->facts.items[i].fact.type == FACT_HOST_ENDED)
            return;
        answers |= agenda->facts.items[i].fact.type == FACT_HOST_ANSWERED;
    }
    world->hung[order->lane] = false;
    end_at(agenda, at_ms, answers ? BATCH_FINISHED : BATCH_STOPPED);
}

void hosts_obey(struct world *world, const struct order *order)
{
    if (order->type == ORDER_START_HOST)
        start_host(world, order);
    else if (order->type == ORDER_STOP_HOST)
        stop_host(world, order);
    else
        agenda_add(&world->others, world->now_ms + dice_below(&world->dice, 1500),
                   (struct fact){ .type = FACT_RESTARTED, .lane = order->lane });
}
