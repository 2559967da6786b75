/* xUnit's uids are made from the rows' data, so a batch is named with --filter-method wherever that is exact.
 * A host takes names or uids, not both. */
#include <string.h>

#include "daemon/host/batch.h"

struct names {
    struct buffer wanted, unwanted;
};

static void names_drop(struct names *names)
{
    buffer_drop(&names->wanted);
    buffer_drop(&names->unwanted);
}

/* What a filter or a response file would take for its own. An F# name can hold these. */
static const char SYNTAX[] = "*\"\\\r\n";

/* Names the methods from `first` to the end of their class, and returns the next. xUnit tries each name on
 * each test, so most of a class is asked for as all of it but the rest. */
static const struct method *name_class(struct batch *batch, const struct method *first, struct names *all)
{
    const struct program *program = batch->program;
    const struct method *end = program->methods.all.items + program->methods.all.count, *method = first;
    const char *class_name = program_first_row(program, first)->class_name;
    SCOPED(names_drop) struct names names = { 0 };
    bool rest_is_plain = true;
    for (; method < end; method++) {
        const struct test *test = program_first_row(program, method);
        if (strcasecmp(test->class_name, class_name) != 0)
            break;
        bool wanted = batch_asking(batch, method) != ASK_NOTHING;
        if (wanted)
            batch_name_method(batch, method);
        rest_is_plain = rest_is_plain && test->method && !strpbrk(test->method, SYNTAX);
        buffer_printf(wanted ? &names.wanted : &names.unwanted, "\"%s.%s\"\n", class_name,
                      test->method ?: "");
    }
    if (rest_is_plain && names.unwanted.length < names.wanted.length) {
        buffer_printf(&all->wanted, "\"%s.*\"\n", class_name);
        buffer_printf(&all->unwanted, "%s", buffer_text(&names.unwanted));
    } else {
        buffer_printf(&all->wanted, "%s", buffer_text(&names.wanted));
    }
    return method;
}

int xunit_select(struct batch *batch, struct error *err)
{
    const struct methods *methods = program_methods(batch->program);
    if (!batch_can_be_named(batch, SYNTAX)) {
        batch_ask_by_uid(batch);
        return 0;
    }
    SCOPED(names_drop) struct names names = { 0 };
    buffer_printf(&names.wanted, "--filter-method\n");
    for (const struct method *method = methods->all.items; method < methods->all.items + methods->all.count;)
        method = name_class(batch, method, &names);
    if (names.unwanted.length > 0)
        buffer_printf(&names.wanted, "--filter-not-method\n%s", names.unwanted.bytes);
    return batch_add_response_file(batch, &names.wanted, err);
}
