/* xUnit's uids are made from the rows' data, so a batch is named with --filter-method wherever that is exact.
 * A host takes names or uids, not both. */
#include <string.h>

#include "daemon/host/batch.h"

/* Names the methods from `first` to the end of their class, and returns the next. xUnit tries each name on
 * each test, so a whole class gets a single name. */
static const struct method *name_class(struct batch *batch, const struct method *first, struct buffer *text)
{
    const struct program *program = batch->program;
    const struct method *end = program->methods.all.items + program->methods.all.count, *method = first;
    const char *class_name = program_first_row(program, first)->class_name;
    SCOPED(buffer_drop) struct buffer names = { 0 };
    bool whole = true;
    for (; method < end && strcasecmp(program_first_row(program, method)->class_name, class_name) == 0;
         method++) {
        if (batch_asking(batch, method) == ASK_NOTHING) {
            whole = false;
            continue;
        }
        batch_name_method(batch, method);
        buffer_printf(&names, "\"%s.%s\"\n", class_name, program_first_row(program, method)->method);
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
    if (!batch_can_be_named(batch, "*\"\\\r\n")) {
        batch_ask_by_uid(batch);
        return 0;
    }
    SCOPED(buffer_drop) struct buffer text = { 0 };
    buffer_printf(&text, "--filter-method\n");
    for (const struct method *method = methods->all.items; method < methods->all.items + methods->all.count;)
        method = name_class(batch, method, &text);
    return batch_add_response_file(batch, &text, err);
}
