#include "daemon/plan/trial.h"

static bool company_ran_first(const struct trial *trial, const struct evidence *evidence)
{
    const struct trace *probe = &evidence->probe;
    if (trial->company.everything)
        return !probe->overlapped;
    for (size_t i = 0; i < trial->company.classes.count; i++)
        if (trace_position(probe, trial->company.classes.items[i], trial->lead) != RAN_BEFORE)
            return false;
    return true;
}

static void keep_those_that_agree(struct trial *trial, const struct trace *probe, bool with)
{
    size_t kept = 0;
    VEC_EACH (test, trial->subjects) {
        enum sight sight = trace_sight(probe, *test);
        if (sight != SIGHT_NONE && (sight == trial->effect) == with)
            trial->subjects->items[kept++] = *test;
    }
    trial->subjects->count = kept;
}

static enum trial_end spend_spare(struct trial *trial, enum trial_end otherwise)
{
    if (trial->spare == 0)
        return otherwise;
    trial->spare--;
    return TRIAL_RUNNING;
}

static enum trial_end judge(struct trial *trial, const struct evidence *evidence)
{
    bool with = trial->with > 0;
    if (trial->lead != NO_ID) {
        enum sight sight = trace_sight(&evidence->probe, trial->lead);
        if (evidence->standings[trial->lead] == STANDING_LOST)
            return TRIAL_BLIND;
        if (sight == SIGHT_NONE)
            return spend_spare(trial, TRIAL_BLIND);
        if (!with && sight == trial->effect)
            return TRIAL_NO_CONTROL;
        if (with && sight != trial->effect) {
            trial->missed++;
            return company_ran_first(trial, evidence) ? TRIAL_NO_EFFECT
                                                      : spend_spare(trial, TRIAL_OUT_OF_ORDER);
        }
    }
    keep_those_that_agree(trial, &evidence->probe, with);
    trial->shown += with;
    if (with)
        trial->with--;
    else
        trial->without--;
    return TRIAL_RUNNING;
}

static void drop_the_lost(struct trial *trial, const struct evidence *evidence)
{
    size_t kept = 0;
    VEC_EACH (test, trial->subjects)
        if (evidence->standings[*test] != STANDING_LOST)
            trial->subjects->items[kept++] = *test;
    trial->subjects->count = kept;
}

enum trial_end trial_step(struct trial *trial, struct evidence *evidence)
{
    enum trial_end end = trial->probing ? judge(trial, evidence) : TRIAL_RUNNING;
    if (end != TRIAL_RUNNING)
        return end;
    drop_the_lost(trial, evidence);
    if (trial->subjects->count == 0 || trial->with + trial->without == 0)
        return TRIAL_HELD;
    struct selection selection = trial->with > 0 ? trial->company : (struct selection){ 0 };
    selection.subjects = id_list_of(trial->subjects);
    selection.serial = trial->company.serial;
    evidence_gather(evidence, PASS_BISECT, selection, &evidence->probe);
    trial->probing = true;
    return TRIAL_RUNNING;
}
