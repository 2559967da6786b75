#include "daemon/plan/bisect.h"

#include "daemon/plan/conclude.h"

/* One cause among 64 classes takes a confirmation or two, six halvings and seven probes for these trials. */
enum { STEADY_PROBES = 2, PAIR_PROBES = 3, PAIR_CONTROLS = 2, SHARED_PROBES = 2 };
enum { WITNESS_PROBES = 2, WITNESS_CONTROLS = 4 };
enum { SPARE_PROBES = 3, ROUNDS = 3, MOST_NAMED_CLASSES = 16 };

static void finish(struct bisect *bisect, enum conclusion conclusion, struct selection company)
{
    company.subjects = id_list_of(&bisect->subjects);
    conclude(bisect->evidence, conclusion, company);
    bisect->stage = BISECT_IDLE;
}

/* What is said then rests on the lead alone. */
static void finish_lead(struct bisect *bisect, enum conclusion conclusion)
{
    bisect->subjects.count = 0;
    VEC_PUSH(&bisect->subjects, bisect->search.test);
    finish(bisect, conclusion, (struct selection){ .everything = true });
}

static void give_up(struct bisect *bisect)
{
    bisect->evidence->standings[bisect->search.test] = STANDING_LOST;
    bisect->stage = BISECT_IDLE;
}

static void begin_trial(struct bisect *bisect, enum bisect_stage stage, struct selection company,
                        unsigned with, unsigned without)
{
    bisect->stage = stage;
    bisect->trial = (struct trial){ .subjects = &bisect->subjects,
                                    .lead = stage == BISECT_OTHERS ? NO_ID : bisect->search.test,
                                    .effect = bisect->search.effect,
                                    .company = company,
                                    .with = with,
                                    .without = without,
                                    .spare = SPARE_PROBES };
    if (trial_step(&bisect->trial, bisect->evidence) != TRIAL_RUNNING)
        bisect->stage = BISECT_IDLE;
}

static void open_search(struct bisect *bisect)
{
    const struct evidence *evidence = bisect->evidence;
    if (bisect->confirmed)
        search_open(&bisect->search, evidence, &evidence->together, NULL);
    else
        search_open(&bisect->search, evidence, &evidence->baseline, &evidence->together);
}

static void shrink(struct bisect *bisect)
{
    const struct search *search = &bisect->search;
    bisect->stage = BISECT_SHRINK;
    if (shrink_probe(&bisect->shrink, search, bisect->evidence))
        return;
    bool too_many = bisect->confirmed && search->witness.count > MOST_NAMED_CLASSES;
    struct selection company = { .classes = id_list_of(&search->witness), .serial = search->serial };
    if (too_many || search->witness.count == 0)
        company = (struct selection){ .everything = true };
    begin_trial(bisect, BISECT_WITNESS, company, WITNESS_PROBES, WITNESS_CONTROLS);
}

static void try_without_cause(struct bisect *bisect)
{
    if (!bisect->confirmed && bisect->search.witness.count == 0) {
        finish_lead(bisect, CONCLUDE_ONCE_IN_ANOTHER_ORDER);
        return;
    }
    if (bisect->search.witness.count == 0)
        open_search(bisect);
    shrink_open(&bisect->shrink, &bisect->search);
    shrink(bisect);
}

static void halve(struct bisect *bisect)
{
    struct search *search = &bisect->search;
    if (search->candidates.count == 0 && bisect->rounds_left > 0) {
        bisect->rounds_left--;
        search_next_round(search);
    }
    if (search->candidates.count == 0) {
        try_without_cause(bisect);
    } else if (search->candidates.count == 1) {
        struct selection pair = { .classes = id_list_of(&search->candidates), .serial = search->serial };
        begin_trial(bisect, BISECT_PAIR, pair, PAIR_PROBES,
                    PAIR_CONTROLS + (bisect->confirmed ? 0 : STEADY_PROBES));
    } else {
        bisect->stage = BISECT_HALVE;
        search_probe(search, bisect->evidence, search->candidates.count / 2);
    }
}

static bool classes_race(const struct bisect *bisect)
{
    return !bisect->search.serial &&
           (bisect->evidence->baseline.overlapped || bisect->evidence->together.overlapped);
}

/* Where classes race, a probe with fewer of them has another timing. In a row, they have one order. */
static void begin_search(struct bisect *bisect)
{
    struct evidence *evidence = bisect->evidence;
    struct search *search = &bisect->search;
    if (!classes_race(bisect) || evidence->planner->setup.serial_arguments.count == 0) {
        halve(bisect);
        return;
    }
    VEC_EACH (class, &search->deferred)
        VEC_PUSH(&search->candidates, *class);
    search->deferred.count = 0;
    search->serial = true;
    bisect->stage = BISECT_SERIAL;
    search_probe(search, evidence, search->candidates.count);
}

static void after_search_probe(struct bisect *bisect)
{
    struct search *search = &bisect->search;
    enum sight sight = trace_sight(&bisect->evidence->probe, search->test);
    if (bisect->evidence->standings[search->test] == STANDING_LOST ||
        (sight == SIGHT_NONE && ++bisect->blind_probes > SPARE_PROBES)) {
        give_up(bisect);
        return;
    }
    if (bisect->stage == BISECT_SHRINK) {
        shrink_learn(&bisect->shrink, search, bisect->evidence);
        shrink(bisect);
        return;
    }
    if (sight == SIGHT_NONE) {
        search_probe(search, bisect->evidence, search->probed);
        return;
    }
    if (bisect->stage == BISECT_SERIAL && sight != search->effect)
        open_search(bisect);
    else
        search_learn(search, bisect->evidence);
    bisect->out_of_order |= search->deferred.count > 0;
    halve(bisect);
}

static bool shows_effect(const struct bisect *bisect, uint32_t test, const struct trace *trace)
{
    return bisect->evidence->standings[test] == STANDING_SUSPECT &&
           effect_on(bisect->evidence, test) == bisect->search.effect &&
           trace_sight(trace, test) == bisect->search.effect;
}

static void pin_cause(struct bisect *bisect)
{
    const struct evidence *evidence = bisect->evidence;
    struct selection cause = bisect->trial.company;
    finish(bisect, bisect->trial.missed > 0 ? CONCLUDE_CAUSE_IN_A_RACE : CONCLUDE_CAUSE, cause);
    bisect->subjects.count = 0;
    VEC_EACH (test, &evidence->planner->selected)
        if (shows_effect(bisect, *test, &evidence->together) &&
            search_is_outside(evidence, cause.classes.items[0], *test) &&
            trace_position(&evidence->together, cause.classes.items[0], *test) != RAN_AFTER_OR_NOT)
            VEC_PUSH(&bisect->subjects, *test);
    begin_trial(bisect, BISECT_OTHERS, cause, SHARED_PROBES, SHARED_PROBES);
}

static void after_trial(struct bisect *bisect, enum trial_end end)
{
    /* The same two classes in the same order have given both results, which only chance explains. */
    bool contradicts =
        (bisect->trial.shown > 0 || bisect->search.witness.count == 1) && !classes_race(bisect);
    bool missed = (end == TRIAL_NO_EFFECT && !contradicts) || end == TRIAL_OUT_OF_ORDER;
    if (end == TRIAL_BLIND) {
        give_up(bisect);
    } else if (bisect->stage == BISECT_PAIR && missed) {
        bisect->out_of_order |= end == TRIAL_OUT_OF_ORDER;
        bisect->search.candidates.count = 0;
        halve(bisect);
    } else if (end != TRIAL_HELD) {
        finish_lead(bisect, end == TRIAL_OUT_OF_ORDER ? CONCLUDE_ONCE_IN_ANOTHER_ORDER : CONCLUDE_FLAKY);
    } else if (bisect->stage == BISECT_STEADY) {
        begin_search(bisect);
    } else if (bisect->stage == BISECT_PAIR) {
        pin_cause(bisect);
    } else if (bisect->stage == BISECT_OTHERS) {
        finish(bisect, CONCLUDE_CAUSE, bisect->trial.company);
    } else {
        finish(bisect, bisect->out_of_order ? CONCLUDE_OUT_OF_ORDER : CONCLUDE_NO_SINGLE_CAUSE,
               bisect->trial.company);
    }
}

void bisect_advance(struct bisect *bisect)
{
    if (bisect->stage == BISECT_SERIAL || bisect->stage == BISECT_HALVE || bisect->stage == BISECT_SHRINK) {
        after_search_probe(bisect);
        return;
    }
    enum trial_end end = trial_step(&bisect->trial, bisect->evidence);
    if (end != TRIAL_RUNNING)
        after_trial(bisect, end);
}

static void gather_subjects(struct bisect *bisect)
{
    const struct evidence *evidence = bisect->evidence;
    const struct trace *shown = bisect->confirmed ? &evidence->together : &evidence->baseline;
    struct id_list unit = partition_tests(&evidence->units, evidence->units.part_of[bisect->search.test]);
    bisect->subjects.count = 0;
    for (size_t i = 0; i < unit.count; i++)
        if (shows_effect(bisect, unit.items[i], shown))
            VEC_PUSH(&bisect->subjects, unit.items[i]);
}

void bisect_begin(struct bisect *bisect, struct evidence *evidence, uint32_t test)
{
    bisect->evidence = evidence;
    bisect->search.test = test;
    bisect->search.effect = effect_on(evidence, test);
    bisect->confirmed = trace_sight(&evidence->together, test) == bisect->search.effect;
    bisect->rounds_left = bisect->confirmed ? ROUNDS - 1 : 0;
    bisect->blind_probes = 0;
    bisect->out_of_order = false;
    open_search(bisect);
    if (!bisect->confirmed && bisect->search.candidates.count == 0) {
        finish_lead(bisect, bisect->search.effect == SIGHT_FAIL ? CONCLUDE_CONTENTION : CONCLUDE_FLAKY);
        return;
    }
    gather_subjects(bisect);
    if (bisect->confirmed)
        begin_trial(bisect, BISECT_STEADY, (struct selection){ 0 }, 0, STEADY_PROBES);
    else
        begin_search(bisect);
}

void bisect_drop(struct bisect *bisect)
{
    free(bisect->subjects.items);
    search_drop(&bisect->search);
    shrink_drop(&bisect->shrink);
}
