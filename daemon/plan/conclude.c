#include "daemon/plan/conclude.h"

#include "daemon/plan/reproduce.h"

enum { MOST_SPELT_CLASSES = 4 };

static const char *const reasons[] = {
    [CONCLUDE_FAILS_ANYWHERE] = "it fails alone and with the suite",
    [CONCLUDE_CONTENTION] =
        "it failed once or twice, and passed with the other lanes idle: contention, or a flake",
    [CONCLUDE_ONCE_IN_ANOTHER_ORDER] =
        "its result with the suite changed, but so did the order, and no class "
        "brought the first result back",
    [CONCLUDE_FLAKY] = "it both passed and failed in the same company: a flake",
    [CONCLUDE_CAUSE_IN_A_RACE] = "; the two race inside the host, so this shows only some of the time",
    [CONCLUDE_NO_SINGLE_CAUSE] = "; no single cause could be pinned",
    [CONCLUDE_OUT_OF_ORDER] =
        "; no single cause could be pinned, as the framework would not run the suspected "
        "classes first",
    [CONCLUDE_CUT_SHORT] = "; the search for its cause was cut short",
};

enum sight effect_on(const struct evidence *evidence, uint32_t test)
{
    return trace_sight(&evidence->alone, test) == SIGHT_PASS ? SIGHT_FAIL : SIGHT_PASS;
}

static const char *name_company(const struct evidence *evidence, struct selection company)
{
    if (company.everything)
        return "the suite";
    struct arena *arena = &evidence->planner->scratch;
    size_t count = company.classes.count;
    if (count > MOST_SPELT_CLASSES)
        return arena_printf(arena, "%zu classes", count);
    const char *names = "";
    for (size_t i = 0; i < count; i++)
        names = arena_printf(arena, "%s%s%s", names,
                             i == 0          ? ""
                             : i + 1 < count ? ", "
                                             : " and ",
                             evidence_class_name(evidence, company.classes.items[i]));
    return names;
}

static struct finding finding_of_effect(const struct evidence *evidence, enum conclusion conclusion,
                                        struct selection company, uint32_t test)
{
    struct arena *arena = &evidence->planner->scratch;
    bool is_victim = effect_on(evidence, test) == SIGHT_FAIL;
    bool has_cause = conclusion == CONCLUDE_CAUSE || conclusion == CONCLUDE_CAUSE_IN_A_RACE;
    struct finding finding = { .kind = is_victim ? FINDING_INTERFERENCE_VICTIM : FINDING_ORDER_DEPENDENT,
                               .cause = has_cause ? company.classes.items[0] : NO_ID };
    finding.reason = arena_printf(arena, "it %s alone, and %s with %s%s", is_victim ? "passes" : "fails",
                                  is_victim ? "fails" : "passes", name_company(evidence, company),
                                  reasons[conclusion] ?: "");
    if (!is_victim)
        company = (struct selection){ 0 };
    company.subjects = (struct id_list){ &test, 1 };
    finding.command = reproduce_command(evidence, company);
    return finding;
}

static struct finding finding_of(const struct evidence *evidence, enum conclusion conclusion,
                                 struct selection company, uint32_t test)
{
    if (conclusion >= CONCLUDE_CAUSE)
        return finding_of_effect(evidence, conclusion, company, test);
    if (conclusion != CONCLUDE_FAILS_ANYWHERE)
        return (struct finding){ FINDING_ENVIRONMENT_SENSITIVE, NO_ID, reasons[conclusion], NULL };
    return (struct finding){ FINDING_FAILED_IN_BOTH, NO_ID, reasons[conclusion],
                             reproduce_command(evidence, (struct selection){ .subjects = { &test, 1 } }) };
}

void conclude(struct evidence *evidence, enum conclusion conclusion, struct selection company)
{
    struct finding finding = { 0 };
    uint32_t previous = NO_ID;
    for (size_t i = 0; i < company.subjects.count; i++) {
        uint32_t test = company.subjects.items[i];
        /* A command takes time in step with its unit, so the unit's tests share one. */
        if (previous == NO_ID || evidence->units.part_of[test] != evidence->units.part_of[previous] ||
            effect_on(evidence, test) != effect_on(evidence, previous))
            finding = finding_of(evidence, conclusion, company, test);
        evidence_report(evidence, test, &finding);
        previous = test;
    }
}
