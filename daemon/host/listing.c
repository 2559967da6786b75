#include "daemon/host/listing.h"

#include <string.h>

#include "daemon/host/discovery.h"
#include "daemon/host/frames.h"
#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/text.h"

static const char TEST_MARK[] = "{\"$type\":\"test-case-discovered\"";
/* xUnit's names for a collection of a type, "PREFIX Ns.Type (id: …)", and of an assembly, without the id. */
static const char MADE_UP_PREFIX[] = "Test collection for ", MADE_UP_ID[] = " (id: ";

void listing_add_arguments(string_vec *command)
{
    static const char *const words[] = { "-automated", "-preEnumerateTheories", "-list", "discovery/json" };
    for (size_t i = 0; i < LENGTH(words); i++)
        VEC_PUSH(command, words[i]);
}

static int base64_digit(char character)
{
    if (character >= 'a' && character <= 'z')
        return character - 'a' + 26;
    if (character >= 'A' && character <= 'Z')
        return character - 'A';
    if (character >= '0' && character <= '9')
        return character - '0' + 52;
    return character == '+' ? 62 : character == '/' ? 63 : -1;
}

/* xUnit serialises an object as lines of "key:type:value". A string's value is base64, and an object's is
 * "class:lines" with both in base64. This decodes what follows the last colon on the line; null gives "". */
static const char *decode(struct arena *arena, const char *field)
{
    size_t length = field ? strcspn(field, "\n") : 0;
    const char *colon = length ? memrchr(field, ':', length) : NULL;
    if (!colon)
        return "";
    char *text = arena_alloc(arena, length, 1), *out = text;
    unsigned bits = 0, count = 0;
    for (int digit; (digit = base64_digit(*++colon)) >= 0;) {
        bits = bits << 6 | (unsigned)digit;
        count += 6;
        if (count >= 8) {
            count -= 8;
            *out++ = (char)(bits >> count & 0xFF);
        }
    }
    return text;
}

/* `key` includes its colon. */
static const char *field_of(const char *object, const char *key)
{
    for (const char *line = object; *line; line += strcspn(line, "\n"), line += *line == '\n')
        if (text_starts(line, key))
            return line;
    return NULL;
}

static void read_collection(struct listing *listing, struct test *test, const struct json *line)
{
    /* A case holds its method, which holds its class, which holds its collection. */
    static const char *const path[] = { "tm:", "tc:", "tc:" };
    if (test > listing->tests.tests.items && test[-1].class_name == test->class_name) {
        test->collection = test[-1].collection;
        test->not_parallel = test[-1].not_parallel;
        return;
    }
    const char *object = decode(&listing->scratch, json_get_string(line, "Serialization"));
    for (size_t depth = 0; depth < LENGTH(path); depth++)
        object = decode(&listing->scratch, field_of(object, path[depth]));
    test->not_parallel = field_of(object, "dp:13:True") != NULL;
    const char *name = decode(&listing->scratch, field_of(object, "dn:"));
    const char *id = strstr(name, MADE_UP_ID);
    bool made_up = text_starts(name, MADE_UP_PREFIX);
    if (made_up && !id)
        return;
    name = *name ? name : json_get_string(line, "TestCollectionUniqueID");
    if (name) {
        size_t length = made_up ? (size_t)(id - name) : strlen(name);
        test->collection = suite_intern(&listing->tests, text_clean(&listing->scratch, name, length));
    }
}

static const char *text_of(struct listing *listing, const struct json *value)
{
    return value && value->kind == JSON_STRING ? text_clean(&listing->scratch, value->text, value->length)
                                               : NULL;
}

static bool add_test(struct listing *listing, const struct json *line)
{
    int64_t line_number = json_get_int(line, "SourceLineNumber", -1);
    struct node node = {
        .uid = text_of(listing, json_get(line, "TestCaseUniqueID")),
        .display = text_of(listing, json_get(line, "TestCaseDisplayName")),
        .type = text_of(listing, json_get(line, "TestClassName")),
        .method = text_of(listing, json_get(line, "TestMethodName")),
        .file = text_of(listing, json_get(line, "SourceFilePath")),
        .line = line_number > 0 && line_number <= INT32_MAX ? (int32_t)line_number : -1,
    };
    if (!node.uid || !node.display || !node.type || !node.method)
        return false;
    /* Only whether it has parameters matters. */
    bool has_parameters = json_first(json_get(line, "TestMethodParameterTypesVSTest"));
    node.method = arena_printf(&listing->scratch, "%s%s", node.method, has_parameters ? "(_)" : "");
    JSON_EACH (trait, json_get(line, "Traits"))
        JSON_EACH (value, trait)
            if (value->kind == JSON_STRING)
                VEC_PUSH(&node.traits, (struct trait){ trait->key, text_of(listing, value) });
    struct error ignored;
    uint32_t id = discovery_add(listing->program, &listing->tests, &node, &ignored);
    free(node.traits.items);
    if (id == NO_ID)
        return false;
    listing->tests.tests.items[id].is_explicit = json_get_bool(line, "Explicit");
    read_collection(listing, &listing->tests.tests.items[id], line);
    return true;
}

/* The suite's own code may print too, and need not end its line. */
static void end_line(struct listing *listing)
{
    const struct buffer *line = &listing->line;
    const char *start = memmem(buffer_text(line), line->length, TEST_MARK, strlen(TEST_MARK));
    const struct json *parsed;
    struct error ignored;
    if (start && (json_parse(&listing->scratch, start, line->length - (size_t)(start - line->bytes),
                             JSON_FROM_PROGRAM, &parsed, &ignored) < 0 ||
                  !add_test(listing, parsed)))
        listing->spoilt = true;
    arena_reset(&listing->scratch);
    buffer_clear(&listing->line);
}

void listing_feed(struct listing *listing, const char *bytes, size_t length)
{
    while (length > 0 && !listing->spoilt) {
        const char *newline = memchr(bytes, '\n', length);
        size_t used = newline ? (size_t)(newline - bytes) + 1 : length;
        buffer_add(&listing->line, bytes, used);
        listing->spoilt = listing->line.length > FRAME_MOST_BYTES;
        if (newline)
            end_line(listing);
        bytes += used;
        length -= used;
    }
}

/* Every class is in a collection. One that xUnit made up counts only if a second class has joined it. */
static void forget_lone_collections(struct suite *suite)
{
    SCOPED(map_drop) struct map first_tests = { 0 }, shared = { 0 };
    for (uint32_t id = 0; id < suite->tests.count; id++) {
        const struct test *test = &suite->tests.items[id];
        if (test->collection &&
            suite->tests.items[map_add(&first_tests, test->collection, id)].class_name != test->class_name)
            map_add(&shared, test->collection, id);
    }
    VEC_EACH (test, &suite->tests)
        if (test->collection && text_starts(test->collection, MADE_UP_PREFIX) &&
            map_get(&shared, test->collection) == MAP_ABSENT)
            test->collection = NULL;
}

void listing_finish(struct listing *listing, bool process_succeeded)
{
    end_line(listing);
    if (listing->spoilt || !process_succeeded)
        suite_drop(&listing->tests);
    forget_lone_collections(&listing->tests);
}

/* The listing is told to enumerate theories, which overrides these files; and it does not read the first. */
static bool is_configured_otherwise(const struct program *program)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    struct error ignored;
    AUTO_FREE char *shared = path_join(program->folder, "xunit.runner.json");
    if (program_read_file(program, ".testconfig.json", &text))
        return true;
    if (!program_read_file(program, ".xunit.runner.json", &text))
        file_read(shared, SETTINGS_MOST_BYTES, &text, &ignored);
    return strcasestr(buffer_text(&text), "preEnumerateTheories");
}

bool listing_stands_alone(struct listing *listing)
{
    struct program *program = listing->program;
    if (listing->tests.tests.count == 0 || program->arguments.shape_tests || is_configured_otherwise(program))
        return false;
    suite_drop(program->suite);
    *program->suite = listing->tests;
    listing->tests = (struct suite){ 0 };
    return true;
}

void listing_describe(struct listing *listing, struct test *test)
{
    const struct suite *listed = &listing->tests;
    if (listed->tests.count == 0)
        return;
    if (listing->methods.all.count == 0)
        methods_build(&listing->methods, listed);
    const struct method *method = methods_find(&listing->methods, listed, test->class_name, test->method);
    if (!method)
        return;
    const uint32_t *rows = listing->methods.order + method->first;
    uint32_t id = suite_find(listed, test->uid, strlen(test->uid));
    /* Under another uid, it is explicit only if the whole method is. */
    for (uint32_t row = 0; id == NO_ID; row++)
        if (!listed->tests.items[rows[row]].is_explicit || row == method->count - 1)
            id = rows[row];
    const struct test *known = &listed->tests.items[id];
    test->is_explicit = known->is_explicit;
    test->not_parallel = known->not_parallel;
    test->collection = suite_intern(listing->program->suite, known->collection);
}

void listing_drop(struct listing *listing)
{
    suite_drop(&listing->tests);
    methods_drop(&listing->methods);
    buffer_drop(&listing->line);
    arena_drop(&listing->scratch);
}
