/* Before MSTest 4, uids are made from the rows' data, so a batch is named in a filter wherever that
 * is exact. */
#include "daemon/host/batch.h"

int mstest_select(struct batch *batch, struct error *err)
{
    const struct methods *methods = program_methods(batch->program);
    if (!batch_can_be_named(batch, "()&|=!~\"\\\r\n")) {
        batch_ask_by_uid(batch);
        return 0;
    }
    SCOPED(buffer_drop) struct buffer text = { 0 };
    VEC_EACH (method, &methods->all) {
        if (batch_asking(batch, method) == ASK_NOTHING)
            continue;
        const struct test *test = program_first_row(batch->program, method);
        batch_name_method(batch, method);
        buffer_printf(&text, "%sFullyQualifiedName=%s.%s", text.length > 0 ? "|" : "--filter\n\"",
                      test->class_name, test->method);
    }
    buffer_printf(&text, "\"\n");
    return batch_add_response_file(batch, &text, err);
}
