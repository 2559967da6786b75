#include "daemon/result/ledger.h"

#include <string.h>

#include "proto/text.h"

/* Another branch, or a filter of the host's own, may hide a test for many runs. */
enum { RUNS_KEPT = 500, RUNS_KEPT_IF_SEEN_ONCE = 20, MOST_TROUBLED_STRANGERS = 1000 };
#define LATEST_WEIGHT 0.7F

const struct book_test *book_test(const struct book *book, uint64_t key)
{
    uint32_t place = key_map_get(&book->test_places, key);
    return place == MAP_ABSENT ? NULL : &book->tests.items[place];
}

const struct book_trouble *book_trouble(const struct book *book, const char *name)
{
    uint32_t place = key_map_get(&book->trouble_places, digest_key(name));
    return place == MAP_ABSENT ? NULL : &book->troubles.items[place];
}

static void add_trouble(struct book *book, const struct digest *digest, const struct digest_test *test)
{
    uint32_t place = key_map_add(&book->trouble_places, test->key, (uint32_t)book->troubles.count);
    if (place == book->troubles.count) {
        const char *name = arena_strdup(&book->arena, digest->suite->tests.items[test->id].name);
        VEC_PUSH(&book->troubles, (struct book_trouble){ .name = name, .error = { "", "" } });
    }
    struct book_trouble *trouble = &book->troubles.items[place];
    for (unsigned kind = 0; kind < N_TROUBLES; kind++)
        trouble->counts[digest->retries][kind] += (digest_troubles(test) >> kind) & 1;
    int length;
    const char *error = result_first_error(digest->result, test->id, &length);
    const char **kept = &trouble->error[digest->retries];
    if (length > 0 && (strlen(*kept) != (size_t)length || memcmp(*kept, error, (size_t)length) != 0))
        *kept = arena_strndup(&book->arena, error, (size_t)length);
}

static void add_test(struct book *book, const struct digest *digest, const struct digest_test *test)
{
    uint32_t place = key_map_add(&book->test_places, test->key, (uint32_t)book->tests.count);
    if (place == book->tests.count)
        VEC_PUSH(&book->tests,
                 (struct book_test){ .key = test->key, .ms = UNMEASURED, .first_seen = book->serial });
    struct book_test *kept = &book->tests.items[place];
    kept->family = test->family;
    kept->last_seen = book->serial;
    kept->runs[digest->retries] += test->verdict > VERDICT_NOT_RUN || test->stalled;
    if (test->ms >= 0)
        kept->ms = kept->ms < 0 ? test->ms : kept->ms + LATEST_WEIGHT * (test->ms - kept->ms);
    if (digest_troubles(test))
        add_trouble(book, digest, test);
}

void book_add(struct book *book, const struct digest *digest)
{
    tally_add(&book->tallies[digest->retries], &digest->tally);
    book->serial += digest->tests.count > 0;
    key_map_reserve(&book->test_places, digest->tests.count);
    VEC_EACH (test, &digest->tests)
        add_test(book, digest, test);
}

/* A row that was seen once, and whose method now has a new one, had a GUID or the time in its name. */
static bool is_forgotten(const struct book *book, const struct book_test *test, const struct key_map *renewed,
                         size_t *troubled_strangers)
{
    uint32_t absence = book->serial - test->last_seen;
    if (absence == 0 || absence > RUNS_KEPT || test->first_seen != test->last_seen)
        return absence > RUNS_KEPT;
    if (key_map_get(&book->trouble_places, test->key) != MAP_ABSENT &&
        ++*troubled_strangers <= MOST_TROUBLED_STRANGERS)
        return false;
    return absence > RUNS_KEPT_IF_SEEN_ONCE || key_map_get(renewed, test->family) != MAP_ABSENT;
}

void book_forget(struct book *book)
{
    SCOPED(key_map_drop) struct key_map renewed = { 0 };
    VEC_EACH (test, &book->tests)
        if (test->first_seen == book->serial && book->serial > 1)
            key_map_add(&renewed, test->family, 0);
    size_t troubled_strangers = 0;
    size_t first = book->tests.count;
    /* From the end, where the newest are, since only so many troubled strangers are kept. */
    for (size_t at = book->tests.count; at-- > 0;) {
        struct book_test test = book->tests.items[at];
        uint32_t trouble = key_map_get(&book->trouble_places, test.key);
        if (!is_forgotten(book, &test, &renewed, &troubled_strangers))
            book->tests.items[--first] = test;
        else if (trouble != MAP_ABSENT)
            book->troubles.items[trouble].name = NULL;
    }
    book->tests.count -= first;
    if (first > 0)
        memmove(book->tests.items, book->tests.items + first, book->tests.count * sizeof(struct book_test));
    size_t kept = 0;
    VEC_EACH (trouble, &book->troubles)
        if (trouble->name)
            book->troubles.items[kept++] = *trouble;
    book->troubles.count = kept;
    key_map_drop(&book->test_places);
    key_map_drop(&book->trouble_places);
}

void book_index(struct book *book)
{
    key_map_drop(&book->test_places);
    key_map_drop(&book->trouble_places);
    key_map_reserve(&book->test_places, book->tests.count);
    for (uint32_t at = 0; at < book->tests.count; at++)
        key_map_add(&book->test_places, book->tests.items[at].key, at);
    for (uint32_t at = 0; at < book->troubles.count; at++)
        key_map_add(&book->trouble_places, digest_key(book->troubles.items[at].name), at);
}

void book_drop(struct book *book)
{
    free(book->tests.items);
    free(book->troubles.items);
    key_map_drop(&book->test_places);
    key_map_drop(&book->trouble_places);
    arena_drop(&book->arena);
    *book = (struct book){ 0 };
}

static size_t place_of(const struct ledger *ledger, const char *suite, const char *framework)
{
    size_t at = 0;
    while (at < ledger->books.count && !(text_equal(ledger->books.items[at].suite, suite) &&
                                         text_equal(ledger->books.items[at].framework, framework)))
        at++;
    return at;
}

const struct book *ledger_find(const struct ledger *ledger, const char *suite, const char *framework)
{
    size_t place = place_of(ledger, suite, framework);
    return place < ledger->books.count ? &ledger->books.items[place] : NULL;
}

void ledger_add(struct ledger *ledger, const struct result *result)
{
    const char *suite = result->header.suite ?: "";
    size_t place = place_of(ledger, suite, result->header.framework);
    if (place == ledger->books.count) {
        struct book book = { 0 };
        book.suite = arena_strdup(&book.arena, suite);
        book.framework = arena_strdup(&book.arena, result->header.framework);
        VEC_PUSH(&ledger->books, book);
    }
    SCOPED(digest_drop) struct digest digest = digest_of_result(result);
    book_add(&ledger->books.items[place], &digest);
}

void ledger_drop(struct ledger *ledger)
{
    VEC_EACH (book, &ledger->books)
        book_drop(book);
    free(ledger->books.items);
    *ledger = (struct ledger){ 0 };
}
