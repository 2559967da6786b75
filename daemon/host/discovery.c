#include "daemon/host/discovery.h"

#include <string.h>

#include "daemon/host/metadata.h"
#include "proto/ids.h"
#include "proto/text.h"

/* The length of the class in "Ns.Class(1.5).Method("a.b")". */
static size_t class_length(const char *full_name)
{
    size_t length = 0;
    int depth = 0;
    bool quoted = false;
    for (const char *at = full_name; *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        else if (!quoted && *at == '.' && depth == 0)
            length = (size_t)(at - full_name);
        else if (!quoted)
            depth += (*at == '(') - (*at == ')');
    }
    return length;
}

/* NUnit's own idea of the class is wrong for a test whose name holds a dot. */
static size_t length_before_display(const char *full_name, const char *display)
{
    size_t whole = strlen(full_name), last = strlen(display);
    return whole > last + 1 && text_ends(full_name, display) && full_name[whole - last - 1] == '.'
               ? whole - last - 1
               : 0;
}

/* xUnit v3 before 3.0 gives the namespace twice. */
static bool is_within(const char *type, const char *type_namespace)
{
    return text_starts(type, type_namespace) && type[strlen(type_namespace)] == '.';
}

struct identity node_identity(const struct framework *framework, const struct node *node, struct arena *arena)
{
    struct identity identity = { .class_name = node->type, .guessed = !node->method };
    const char *full_name = node->full_name, *method = node->method;
    if (!full_name && framework->uid_is_full_name && strchr(node->uid, '.'))
        full_name = node->uid;
    if (!full_name && !node->type && framework->names_classes_since)
        return (struct identity){ .class_name = "" };
    full_name = full_name ?: node->display;
    size_t length = framework->uid_is_full_name ? length_before_display(full_name, node->display) : 0;
    if (length > 0 || !node->type) {
        length = length > 0 ? length : class_length(full_name);
        identity.class_name = arena_strndup(arena, full_name, length);
        method = method ?: full_name + length + (length > 0);
    } else if (node->type_namespace && *node->type_namespace &&
               !is_within(node->type, node->type_namespace)) {
        identity.class_name = arena_printf(arena, "%s.%s", node->type_namespace, node->type);
    }
    if (method) {
        const char *parameters = strchr(method, '(');
        identity.has_parameters = parameters && parameters[1] != ')';
        identity.method = parameters ? arena_strndup(arena, method, (size_t)(parameters - method)) : method;
    }
    return identity;
}

/* Outside xUnit, a category comes as a key with no value. */
static void set_traits(const struct framework *framework, struct suite *suite, struct test *test,
                       struct node *node)
{
    size_t kept = 0;
    VEC_EACH (trait, &node->traits) {
        if (*trait->value || framework->lists_natively)
            node->traits.items[kept++] = *trait;
        else if (text_equal(trait->key, framework->explicit_trait))
            test->is_explicit = true;
        else
            node->traits.items[kept++] = (struct trait){ "Category", trait->key };
    }
    test->traits = suite_intern_traits(suite, node->traits.items, kept);
}

/* Rows share one copy of the name, and so does a test that is named after its method. */
static const char *keep_method(struct suite *suite, const struct test *test, const char *method)
{
    if (!method)
        return NULL;
    if (test > suite->tests.items && text_equal(test[-1].method, method))
        return test[-1].method;
    return text_ends(test->name, method) ? test->name + strlen(test->name) - strlen(method)
                                         : arena_strdup(&suite->arena, method);
}

uint32_t discovery_add(struct program *program, struct suite *suite, struct node *node, struct error *err)
{
    uint32_t id = suite_find(suite, node->uid, strlen(node->uid));
    if (id != NO_ID) {
        suite->tests.items[id].may_have_rows = true;
        return id;
    }
    struct test *test = suite_add(suite, node->uid);
    if (!test) {
        error_write(err, 0, "the suite has more than %d tests, which is the limit", SUITE_MOST_TESTS);
        return NO_ID;
    }
    arena_reset(&program->scratch);
    struct identity identity = node_identity(program->framework, node, &program->scratch);
    suite_name_test(suite, test, identity.class_name, node->display);
    test->method = keep_method(suite, test, identity.method);
    test->file = suite_intern(suite, node->file);
    test->line = node->line;
    test->may_have_rows = identity.has_parameters && !strchr(node->display, '(');
    set_traits(program->framework, suite, test, node);
    program->classless |= !*identity.class_name && program->framework->names_classes_since;
    program->methods_guessed |= identity.guessed;
    return (uint32_t)suite->tests.count - 1;
}

static void bind_tests(struct suite *suite, uint32_t test, uint32_t needs)
{
    if (test != needs)
        VEC_PUSH(&suite->dependencies, (struct dependency){ test, needs });
}

/* Classes that depend on one another, directly or not, form a family, whose tests are bound to its first. */
static void bind_families(struct suite *suite, const class_link_vec *links, struct arena *arena)
{
    SCOPED(map_drop) struct map members = { 0 };
    id_vec parents = { 0 };
    VEC_EACH (link, links) {
        uint32_t next = (uint32_t)parents.count;
        VEC_PUSH(&parents, next);
        VEC_PUSH(&parents, next + 1);
        uint32_t from = ids_root(parents.items, map_add(&members, link->from, next));
        parents.items[from] = ids_root(parents.items, map_add(&members, link->to, next + 1));
    }
    AUTO_FREE uint32_t *first_after = xcalloc(parents.count + 1, sizeof *first_after); /* its id plus one */
    for (uint32_t id = 0; parents.count > 0 && id < suite->tests.count; id++) {
        const char *class_name = suite->tests.items[id].class_name;
        uint32_t member = map_get(&members, metadata_bare_name(arena, class_name, strlen(class_name)));
        if (member == MAP_ABSENT)
            continue;
        uint32_t *first = &first_after[ids_root(parents.items, member)];
        *first = *first ?: id + 1;
        bind_tests(suite, id, *first - 1);
    }
    free(parents.items);
}

static void bind_everything(struct suite *suite)
{
    for (uint32_t id = 0; id < suite->tests.count; id++)
        bind_tests(suite, id, 0);
}

static bool mentions(const struct buffer *image, const char *attribute)
{
    return attribute && memmem(image->bytes, image->length, attribute, strlen(attribute) + 1);
}

static bool has_explicit_test(const struct suite *suite)
{
    VEC_EACH (test, &suite->tests)
        if (test->is_explicit)
            return true;
    return false;
}

static void read_assembly(struct program *program, string_vec *warnings)
{
    const struct framework *framework = program->framework;
    SCOPED(buffer_drop) struct buffer image = { 0 };
    if (!program_read_file(program, ".dll", &image) || image.length == 0)
        return;
    for (size_t i = 0; i < LENGTH(framework->blind_spots); i++) {
        const struct blind_spot *spot = &framework->blind_spots[i];
        if (!mentions(&image, spot->attribute))
            continue;
        VEC_PUSH(warnings, spot->warning);
        if (spot->needs_plain_run)
            bind_everything(program->suite);
    }
    /* A batch of nothing but explicit tests would run them. */
    if (mentions(&image, framework->explicit_attribute) && !has_explicit_test(program->suite)) {
        VEC_PUSH(warnings,
                 arena_printf(&program->arena,
                              "This version of %s does not show which tests are explicit, so the suite is "
                              "kept in one host and they are indeterminate. Upgrade it, or filter them out.",
                              framework->name));
        bind_everything(program->suite);
    }
    if (framework->dependency_attribute) {
        SCOPED(arena_drop) struct arena names = { 0 };
        class_link_vec links = { 0 };
        metadata_links(image.bytes, image.length, framework->dependency_attribute, &names, &links);
        bind_families(program->suite, &links, &names);
        free(links.items);
    }
}

void discovery_finish(struct program *program, string_vec *warnings)
{
    if (program->framework->blind_spots[0].attribute)
        read_assembly(program, warnings);
    if (program->classless) {
        VEC_PUSH(warnings,
                 arena_printf(&program->arena,
                              "The suite does not report its tests' classes, so it is kept in one host "
                              "and no filter can match a class. That needs %s or later.",
                              program->framework->names_classes_since));
        program->suite->batch_limit = program->framework->most_uids;
    }
    VEC_EACH (test, &program->suite->tests)
        program->plain_count += program_runs_unasked(program, test);
}
