#include "daemon/host/batch.h"

#include <errno.h>
#include <string.h>

#include "proto/file.h"

enum asking batch_asking(const struct batch *batch, const struct method *method)
{
    const struct program *program = batch->program;
    uint32_t asked = 0, asked_apart = 0, unasked = 0;
    for (uint32_t place = method->first; place < method->first + method->count; place++) {
        uint32_t id = program->methods.order[place];
        bool comes_with_name = program_runs_unasked(program, &program->suite->tests.items[id]);
        bool wanted = batch->marks[id] & MARK_ASKED;
        asked += wanted;
        asked_apart += wanted && !comes_with_name;
        unasked += !wanted && comes_with_name;
    }
    if (asked == 0)
        return ASK_NOTHING;
    if (method->cut || (asked_apart > 0 && asked < method->count))
        return ASK_ROWS;
    /* Running the other rows again is the price of reaching one whose uid does not last. */
    return unasked == 0 || method->moves || batch->second_try ? ASK_METHOD : ASK_ROWS;
}

static bool is_plain(const char *name, const char *syntax)
{
    return name && *name && !strpbrk(name, syntax);
}

bool batch_can_be_named(const struct batch *batch, const char *syntax)
{
    VEC_EACH (method, &batch->program->methods.all) {
        enum asking asking = batch_asking(batch, method);
        const struct test *test = program_first_row(batch->program, method);
        bool plain = is_plain(test->class_name, syntax) && is_plain(test->method, syntax);
        if (asking == ASK_ROWS || (asking == ASK_METHOD && !plain))
            return false;
    }
    return true;
}

void batch_name_method(struct batch *batch, const struct method *method)
{
    batch->futile = false;
    for (uint32_t place = method->first; place < method->first + method->count; place++) {
        uint8_t *marks = &batch->marks[batch->program->methods.order[place]];
        if (!(*marks & MARK_ASKED))
            *marks |= MARK_WIDENED;
    }
}

void batch_ask_by_uid(struct batch *batch)
{
    const struct suite *suite = batch->program->suite;
    for (size_t id = 0; id < suite->tests.count; id++)
        if (batch->marks[id] & MARK_ASKED)
            VEC_PUSH(&batch->uids, suite->tests.items[id].uid);
}

const char *batch_make_file(struct batch *batch, const struct buffer *text, struct error *err)
{
    const char *path = arguments_make_file(text->bytes, text->length, &batch->file, &batch->arena);
    if (!path)
        error_write(err, errno, "write the list of tests for a host");
    return path;
}

int batch_add_response_file(struct batch *batch, const struct buffer *text, struct error *err)
{
    const char *path = batch_make_file(batch, text, err);
    if (!path)
        return -1;
    VEC_PUSH(&batch->arguments, arena_printf(&batch->arena, "@%s", path));
    return 0;
}

int batch_open(struct program *program, struct id_list tests, enum purpose purpose, struct batch **ret,
               struct error *err)
{
    const struct framework *framework = program->framework;
    SCOPED(batch_drop) struct batch *batch = xcalloc(1, sizeof *batch);
    batch->program = program;
    batch->file = -1;
    batch->marks = xcalloc(program->suite->tests.count, sizeof *batch->marks);
    /* The same question again could only run an explicit test that we did not know as one. */
    batch->second_try = batch->futile = purpose == PURPOSE_SILENT;
    bool plain = tests.count == program->plain_count;
    for (size_t i = 0; i < tests.count; i++) {
        batch->marks[tests.items[i]] = MARK_ASKED;
        plain = plain && program_runs_unasked(program, &program->suite->tests.items[tests.items[i]]);
    }
    VEC_EACH (word, &program->arguments.words)
        VEC_PUSH(&batch->arguments, *word);
    if (framework->explicit_option && program->settings->run_explicit) {
        VEC_PUSH(&batch->arguments, framework->explicit_option);
        VEC_PUSH(&batch->arguments, "on");
    }
    /* A request that names nothing is the framework's own plain run. */
    if (!plain && (!framework->select || program->classless))
        batch_ask_by_uid(batch);
    else if (!plain && framework->select(batch, err) < 0)
        return -1;
    *ret = MOVE(batch);
    return 0;
}

void batch_drop(struct batch **batch)
{
    struct batch *gone = MOVE(*batch);
    if (!gone)
        return;
    descriptor_drop(&gone->file);
    free(gone->marks);
    free(gone->next_rows.items);
    free(gone->arguments.items);
    free(gone->uids.items);
    map_drop(&gone->other_uids);
    arena_drop(&gone->arena);
    free(gone);
}
