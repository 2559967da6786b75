/* NUnit's adapter turns uids into a filter expression that many names break, and runs everything when given
 * more than 2,000. So a batch goes into a copy of the user's run settings, in NUnit's own
 * selection language. */
#include <ctype.h>
#include <string.h>

#include "daemon/host/batch.h"
#include "proto/text.h"

/* NUnit's parser tidies a name, dropping spaces and pairing quotes and brackets. These pass unchanged. */
static bool is_plain(const char *name)
{
    const char *at = name;
    while (isalnum((unsigned char)*at) || (*at && strchr("._+", *at)))
        at++;
    if (*at != '(')
        return !*at;
    return text_equal(at + 1 + strspn(at + 1, "0123456789,.-"), ")");
}

/* Any other name becomes a regular expression of nothing but letters, digits and escapes. */
static void add_name(struct buffer *where, const char *name)
{
    const char *joint = where->length > 0 ? " or " : "";
    if (is_plain(name)) {
        buffer_printf(where, "%stest=='%s'", joint, name);
        return;
    }
    buffer_printf(where, "%stest=~'^", joint);
    for (const char *end = name + strlen(name); name < end;) {
        uint32_t character;
        size_t size = text_decode(name, (size_t)(end - name), &character);
        if (character > 0xFFFF || (character < 0x80 && isalnum((int)character)))
            buffer_add(where, name, size);
        else
            buffer_printf(where, "\\\\u%04x", character);
        name += size;
    }
    buffer_printf(where, "$'");
}

static void add_method(struct batch *batch, const struct method *method, struct buffer *where)
{
    const struct program *program = batch->program;
    enum asking asking = batch_asking(batch, method);
    const char *named = NULL;
    if (asking == ASK_METHOD)
        batch_name_method(batch, method);
    for (uint32_t place = method->first; place < method->first + method->count; place++) {
        uint32_t id = program->methods.order[place];
        const struct test *test = &program->suite->tests.items[id];
        if (!(batch->marks[id] & MARK_ASKED))
            continue;
        if (asking == ASK_ROWS || program->methods_guessed)
            add_name(where, test->name);
        if (asking == ASK_ROWS || !test->method)
            continue;
        const char *name = arena_printf(&batch->arena, "%s.%s", test->class_name, test->method);
        if (!text_equal(name, named))
            add_name(where, named = name);
    }
}

/* Cuts out each `open`…`close`. If `ret_content` is given, it gets what the first of them held. */
static void cut_all(char *xml, const char *open, const char *close, struct buffer *ret_content)
{
    for (char *start = xml, *end; (start = strstr(start, open)) && (end = strstr(start, close));) {
        if (ret_content && ret_content->length == 0 && end >= start + strlen(open))
            buffer_add(ret_content, start + strlen(open), (size_t)(end - start) - strlen(open));
        end += strlen(close);
        memmove(start, end, strlen(end) + 1);
    }
}

/* The adapter reads the first NUnit element, and the first of each name in that. */
static int write_settings(const struct program *program, const struct buffer *where, struct buffer *out,
                          struct error *err)
{
    AUTO_FREE char *xml = xstrdup(program->run_settings.length > 0 ? program->run_settings.bytes
                                                                   : "<RunSettings></RunSettings>");
    SCOPED(buffer_drop) struct buffer their_where = { 0 };
    cut_all(xml, "<!--", "-->", NULL);
    cut_all(xml, "<NUnit/", ">", NULL);
    cut_all(xml, "<NUnit /", ">", NULL);
    /* Discovery has applied the filter already; here it would override ours. */
    cut_all(xml, "<TestCaseFilter>", "</TestCaseFilter>", NULL);
    cut_all(xml, "<Where>", "</Where>", &their_where);
    const char *section = strstr(xml, "<NUnit>");
    const char *rest = section ? section + strlen("<NUnit>") : strstr(xml, "</RunSettings");
    if (!rest)
        return error_set(err, 0, "the run settings have no <RunSettings> element with something in it");
    buffer_printf(out, "%.*s%s<AssemblySelectLimit>%d</AssemblySelectLimit><Where>(%s)", (int)(rest - xml),
                  xml, section ? "" : "<NUnit>", INT32_MAX, where->bytes);
    if (strspn(buffer_text(&their_where), " \t\r\n") < their_where.length)
        buffer_printf(out, " and (%s)", their_where.bytes);
    buffer_printf(out, "</Where>%s%s", section ? "" : "</NUnit>", rest);
    return 0;
}

int nunit_select(struct batch *batch, struct error *err)
{
    SCOPED(buffer_drop) struct buffer where = { 0 }, settings = { 0 };
    VEC_EACH (method, &program_methods(batch->program)->all)
        add_method(batch, method, &where);
    if (write_settings(batch->program, &where, &settings, err) < 0)
        return -1;
    const char *path = batch_make_file(batch, &settings, err);
    if (!path)
        return -1;
    arguments_remove(&batch->arguments, "--filter");
    arguments_remove(&batch->arguments, "--settings");
    VEC_PUSH(&batch->arguments, "--settings");
    VEC_PUSH(&batch->arguments, path);
    return 0;
}
