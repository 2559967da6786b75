/* xUnit's uids are made from the rows' data, so a batch is named with --filter-method wherever that is exact.
 * A host takes names or uids, not both. */
#include <string.h>

#include "daemon/host/batch.h"

static const struct test *first_row(const struct program *program, const struct method *method)
{
    return &program->suite->tests.items[program->methods.order[method->first]];
}

/* An F# name can hold what a filter or a response file would take for its own syntax. */
static bool is_plain(const char *name)
{
    return name && *name && !strpbrk(name, "*\"\\\r\n");
}

static bool can_be_named(const struct batch *batch)
{
    const struct program *program = batch->program;
    VEC_EACH (method, &program->methods.all) {
        enum asking asking = batch_asking(batch, method);
        const struct test *test = first_row(program, method);
        if (asking == ASK_ROWS ||
            (asking == ASK_METHOD && !(is_plain(test->class_name) && is_plain(test->method))))
            return false;
    }
    return true;
}

/* Names the methods from `first` to the end of their class, and returns the next. xUnit tries each name on
 * each test, so a whole class gets a single name. */
static const struct method *name_class(struct batch *batch, const struct method *first, struct buffer *text)
{
    const struct program *program = batch->program;
    const struct method *end = program->methods.all.items + program->methods.all.count, *method = first;
    const char *class_name = first_row(program, first)->class_name;
    SCOPED(buffer_drop) struct buffer names = { 0 };
    bool whole = true;
    for (; method < end && strcasecmp(first_row(program, method)->class_name, class_name) == 0; method++) {
        if (batch_asking(batch, method) == ASK_NOTHING) {
            whole = false;
            continue;
        }
        batch_name_method(batch, method);
        buffer_printf(&names, "\"%s.%s\"\n", class_name, first_row(program, method)->method);
    }
    if (whole)
        buffer_printf(text, "\"%s.*\"\n", class_name);
    else
        buffer_add(text, buffer_text(&names), names.length);
    return method;
}

int xunit_select(struct batch *batch, struct error *err)
{
    const struct methods *methods = program_methods(batch->program);
    if (!can_be_named(batch)) {
        batch_ask_by_uid(batch);
        return 0;
    }
    SCOPED(buffer_drop) struct buffer text = { 0 };
    buffer_printf(&text, "--filter-method\n");
    for (const struct method *method = methods->all.items; method < methods->all.items + methods->all.count;)
        method = name_class(batch, method, &text);
    const char *path = batch_make_file(batch, &text, err);
    if (!path)
        return -1;
    VEC_PUSH(&batch->arguments, arena_printf(&batch->arena, "@%s", path));
    return 0;
}
