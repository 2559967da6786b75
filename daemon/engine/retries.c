/* What follows a failure: the file's rules, then the test's traits, within the retries and the budget. */
#include "daemon/engine/inside.h"

#include <string.h>

#include "daemon/suite/select.h"
#include "proto/text.h"

/* What the first matching rule, or the traits, ask for. */
struct wish {
    struct rule rule;
    bool stated;         /* by a rule or a trait */
    unsigned retries;    /* the most that a trait asks for */
    const char *source;  /* for the user */
    const char *problem; /* why it cannot be had */
};

static bool rule_matches(const struct rule *rule, const struct test *test, const char *text)
{
    return (!rule->tests || test_matches(test, rule->tests)) &&
           (!rule->error || regexec(rule->error, text, 0, NULL, 0) == 0);
}

static void recycle(struct engine *engine, struct wish *wish, const char *name)
{
    const struct settings *settings = engine->settings;
    for (size_t i = 0; i < settings->resources.count; i++) {
        if (filter_same(settings->resources.items[i].name, name)) {
            wish->rule.restart |= (resource_set)1 << i;
            return;
        }
    }
    wish->problem = arena_printf(
        &engine->scratch, "the trait RecycleOnRetry names '%s', but this suite uses no such resource", name);
}

static void read_trait(struct engine *engine, struct wish *wish, const struct trait *trait)
{
    const char *value = trait->value ?: "";
    if (filter_same(trait->key, "RecycleOnRetry")) {
        char *names = arena_strdup(&engine->scratch, value), *rest = NULL;
        for (char *name = strtok_r(names, ", \t", &rest); name; name = strtok_r(NULL, ", \t", &rest))
            recycle(engine, wish, name);
    } else if (filter_same(trait->key, "Retry")) {
        char *end;
        long attempts = strtol(value, &end, 10);
        if (attempts >= 1 && attempts <= INT32_MAX && !end[strspn(end, " ")])
            wish->retries = (unsigned)attempts - 1;
    } else if (!filter_same(trait->key, "Isolated") || !filter_same(value, "true")) {
        return;
    }
    wish->stated = true;
    wish->source = arena_printf(&engine->scratch, "the trait %s=%s", trait->key, value);
}

static struct wish wish_for(struct engine *engine, const struct test *test, const char *error,
                            const char *stack_trace)
{
    const struct settings *settings = engine->settings;
    struct wish wish = { .retries = UINT32_MAX };
    AUTO_FREE char *text = NULL;
    if (settings->rules.count > 0)
        text = xasprintf("%s%s%s", error ?: "", stack_trace ? "\n" : "", stack_trace ?: "");
    VEC_EACH (rule, &settings->rules) {
        if (!rule_matches(rule, test, text))
            continue;
        wish.rule = *rule;
        wish.stated = true;
        wish.source = arena_printf(&engine->scratch, "on-failure rule %td", rule - settings->rules.items + 1);
        return wish;
    }
    for (const struct trait *trait = test->traits; trait && trait->key; trait++)
        read_trait(engine, &wish, trait);
    if (!wish.stated && settings->rules.count > 0)
        wish.problem = "no on-failure rule matches the failure";
    return wish;
}

/* Whether the test could be retried at all. If not, nobody expects it, and so nothing is refused. */
static bool is_wanted(const struct engine *engine, const struct pass *pass, const struct entry *entry,
                      const struct wish *wish)
{
    if (!pass->spec.retries || test_of(engine, entry)->quarantined || entry->retries >= wish->retries)
        return false;
    if (entry->retries < engine->settings->retries)
        return true;
    return wish->stated && wish->rule.action == RULE_RETRY &&
           (entry->retries == 0 || wish->retries != UINT32_MAX);
}

/* Null if nothing stands in the way. */
static const char *obstacle(struct engine *engine, const struct entry *entry, const struct wish *wish)
{
    const struct settings *settings = engine->settings;
    if (wish->rule.action != RULE_RETRY)
        return arena_printf(&engine->scratch, "%s says not to retry", wish->source);
    if (wish->problem)
        return wish->problem;
    if (entry->retries >= settings->retries)
        return arena_printf(&engine->scratch, "%s asks for it, but retries is %u", wish->source,
                            settings->retries);
    if (engine->retries_spent >= settings->retry_budget)
        return arena_printf(&engine->scratch, "the run's retry-budget of %u is spent",
                            settings->retry_budget);
    return NULL;
}

static void grant(struct engine *engine, struct engine_lane *lane, struct entry *entry,
                  const struct wish *wish)
{
    unsigned allowed = MIN(wish->retries, engine->settings->retries);
    VEC_PUSH(&lane->retries, (struct granted_retry){ .entry = (uint32_t)(entry - entry_at(lane, 0)),
                                                     .last = allowed > 1 && entry->retries + 1 == allowed,
                                                     .delay_ms = wish->rule.delay_ms });
    struct run_event *event = engine_emit_at(engine, EVENT_RETRY_SCHEDULED, lane, entry);
    event->attempt = entry->retries + 2;
    event->reason = wish->source;
    event->delay_ms = (double)wish->rule.delay_ms;
}

/* Each failing row must allow the retry, or one row's excuse would cover another's real failure. */
static void decide(struct engine *engine, struct engine_lane *lane, struct entry *entry,
                   const struct wish *wish)
{
    bool granted_before = entry->retry == RETRY_GRANTED;
    entry->retries -= granted_before;
    engine->retries_spent -= granted_before;
    bool wanted = is_wanted(engine, lane->batch.pass, entry, wish);
    const char *refusal = wanted ? obstacle(engine, entry, wish) : NULL;
    if (!wanted && granted_before)
        refusal = "another of its rows may not be retried";
    if (refusal)
        engine_emit_at(engine, EVENT_RETRY_REFUSED, lane, entry)->reason = refusal;
    if (refusal || !wanted) {
        entry->retry = RETRY_DENIED;
        return;
    }
    if (!granted_before)
        grant(engine, lane, entry, wish);
    entry->retry = RETRY_GRANTED;
    entry->retries++;
    engine->retries_spent++;
}

void retries_judge(struct engine *engine, struct engine_lane *lane, struct entry *entry, const char *error,
                   const char *stack_trace)
{
    const struct pass *pass = lane->batch.pass;
    const struct test *test = test_of(engine, entry);
    struct wish wish = wish_for(engine, test, error, stack_trace);
    if (wish.rule.action == RULE_ABORT && !test->quarantined) {
        stop_run(engine, STOP_ABORTED,
                 arena_printf(&engine->scratch, "%s failed, and %s says to abort", test->name, wish.source));
        return;
    }
    if (entry->retry != RETRY_DENIED)
        decide(engine, lane, entry, &wish);
    if (entry->retry == RETRY_DENIED && outcome_is_failure(entry->outcome))
        pass_count_failure(engine, pass, entry);
    /* A pass on one host is there to show what its tests do to each other. */
    if (wish.rule.restart_host && lane->entries.count > 1 && !pass->spec.one_host)
        engine_halt(engine, lane, HALT_SPOILED);
    if (wish.rule.restart && (entry->retry == RETRY_GRANTED || wish.rule.action == RULE_FAIL))
        restarts_ask(engine, wish.rule.restart, lane->number,
                     arena_printf(&engine->scratch, "%s failed (%s)", test->name, wish.source));
}

void retries_queue(struct engine *engine, struct engine_lane *lane)
{
    for (size_t i = lane->retries.count; i-- > 0;) {
        const struct granted_retry *retry = &lane->retries.items[i];
        if (entry_at(lane, retry->entry)->retry == RETRY_GRANTED)
            queue_add_alone(engine, lane->batch.pass,
                            (struct terms){ .purpose = PURPOSE_RETRY, .idle = retry->last }, retry->entry,
                            engine->now_ms + retry->delay_ms);
    }
}
