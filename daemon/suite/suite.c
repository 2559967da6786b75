#include "daemon/suite/suite.h"

#include <string.h>

#include "proto/text.h"

struct test *suite_add(struct suite *suite, const char *uid)
{
    if (suite->tests.count == SUITE_MOST_TESTS)
        return NULL;
    const char *kept = arena_strdup(&suite->arena, uid);
    if (kept)
        map_add(&suite->by_uid, kept, (uint32_t)suite->tests.count);
    VEC_PUSH(
        &suite->tests,
        (struct test){
            .uid = kept ?: "", .name = "", .class_name = "", .line = -1, .expected_ms = -1, .group = NO_ID });
    return VEC_LAST(&suite->tests);
}

uint32_t suite_find(const struct suite *suite, const char *uid, size_t length)
{
    return map_find(&suite->by_uid, uid, length);
}

const char *suite_intern(struct suite *suite, const char *text)
{
    if (!text)
        return NULL;
    uint32_t id = map_get(&suite->interned, text);
    if (id == MAP_ABSENT) {
        const char *kept = arena_strdup(&suite->arena, text);
        id = map_add(&suite->interned, kept, (uint32_t)suite->strings.count);
        VEC_PUSH(&suite->strings, kept);
    }
    return suite->strings.items[id];
}

const struct trait *suite_intern_traits(struct suite *suite, const struct trait *traits, size_t count)
{
    if (count == 0)
        return NULL;
    /* Clean text never holds the byte 0xff. */
    SCOPED(buffer_drop) struct buffer key = { 0 };
    for (const struct trait *trait = traits; trait < traits + count; trait++) {
        buffer_add(&key, trait->key, strlen(trait->key));
        buffer_add(&key, "\xff", 1);
        buffer_add(&key, trait->value, strlen(trait->value));
        buffer_add(&key, "\xff", 1);
    }
    uint32_t id = map_get(&suite->trait_set_ids, key.bytes);
    if (id == MAP_ABSENT) {
        struct trait *kept = arena_alloc(&suite->arena, count + 1, sizeof *kept);
        for (size_t i = 0; i < count; i++)
            kept[i] =
                (struct trait){ suite_intern(suite, traits[i].key), suite_intern(suite, traits[i].value) };
        id = map_add(&suite->trait_set_ids, arena_strdup(&suite->arena, key.bytes),
                     (uint32_t)suite->trait_sets.count);
        VEC_PUSH(&suite->trait_sets, kept);
    }
    return suite->trait_sets.items[id];
}

void suite_name_test(struct suite *suite, struct test *test, const char *class_name, const char *display)
{
    size_t class_length = strlen(class_name);
    test->class_name = suite_intern(suite, class_name);
    if (class_length == 0 || (text_starts(display, class_name) && strchr(".(<", display[class_length]))) {
        test->name = arena_strdup(&suite->arena, display);
        test->display_at = 0;
        return;
    }
    char *name = arena_alloc(&suite->arena, class_length + 1 + strlen(display) + 1, 1);
    stpcpy(stpcpy(stpcpy(name, class_name), "."), display);
    test->name = name;
    test->display_at = (uint32_t)class_length + 1;
}

void suite_drop(struct suite *suite)
{
    free(suite->tests.items);
    free(suite->dependencies.items);
    free(suite->strings.items);
    free(suite->trait_sets.items);
    map_drop(&suite->by_uid);
    map_drop(&suite->interned);
    map_drop(&suite->trait_set_ids);
    arena_drop(&suite->arena);
    *suite = (struct suite){ 0 };
}

const char *test_trait(const struct test *test, const char *key)
{
    for (const struct trait *trait = test->traits; trait && trait->key; trait++)
        if (strcasecmp(trait->key, key) == 0)
            return trait->value;
    return NULL;
}

uint64_t test_family(const struct test *test)
{
    const char *method = test->method ?: "";
    uint64_t of_class = hash_bytes(0, test->class_name, strcspn(test->class_name, "("));
    return hash_bytes(of_class, method, strcspn(method, "("));
}
