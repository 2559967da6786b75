/* daemon/suite/suite.h: the table of a suite's tests. A test's id is its place in the table.
 * Discovery fills it, selection and grouping mark it, and from then on it is only read. */
#pragma once
#include "proto/map.h"
#include "proto/words.h"

enum { SUITE_MOST_TESTS = 500000 };
#define NO_ID MAP_ABSENT

/* A category is {"Category", NAME} in every framework. */
struct trait {
    const char *key, *value;
};

/* Strings are clean text, owned by the suite. Those marked "shared" are interned: equal text,
 * same pointer. */
struct test {
    const char *uid;
    const char *name;           /* the display name, with the class in front unless already there */
    const char *class_name;     /* shared; never null */
    const char *method;         /* without class or parameters; may be null */
    const char *collection;     /* shared; of a named xUnit collection, else null */
    const char *file;           /* shared; may be null */
    const struct trait *traits; /* shared; ends with a null key; may be null */
    int32_t line;               /* -1 when unknown */
    uint32_t display_at;        /* where the framework's own display name starts in `name` */

    /* From discovery. */
    uint8_t apart; /* tests that differ here cannot be asked of one host */
    bool is_explicit : 1;
    bool may_have_rows : 1; /* one result may not be its last */
    bool not_parallel : 1;  /* the framework runs it with nothing beside it */

    /* From history. */
    bool failed_last : 1;
    float expected_ms; /* negative when unknown */

    /* From selection. */
    enum exclusion excluded : 8;
    bool quarantined : 1, splittable : 1, isolated : 1, exclusive : 1;

    /* From grouping; NO_ID for a test that is in no group because it is excluded. */
    uint32_t group;
};

struct dependency {
    uint32_t test, needs;
};

struct suite {
    VEC(struct test) tests;
    VEC(struct dependency) dependencies; /* these tests must share a group */
    uint32_t group_count;                /* groups count from 0, in the order of their least class name */
    uint32_t batch_limit;                /* the most tests that one host may be asked for; 0 is any number */

    struct arena arena;
    struct map by_uid, interned, trait_set_ids;
    string_vec strings;
    VEC(const struct trait *) trait_sets;
};

/* Adds a test with nothing known of it but a uid, which is copied; null leaves it out of suite_find.
 * The pointer is good until the next call. Returns null when the suite is at its limit. */
struct test *suite_add(struct suite *suite, const char *uid);
uint32_t suite_find(const struct suite *suite, const char *uid, size_t length);
/* A null `text` gives null. */
const char *suite_intern(struct suite *suite, const char *text);
const struct trait *suite_intern_traits(struct suite *suite, const struct trait *traits, size_t count);
/* Sets class_name, name and display_at. */
void suite_name_test(struct suite *suite, struct test *test, const char *class_name, const char *display);
void suite_drop(struct suite *suite);

/* The first value of a trait, whose key ignores case; or null. */
const char *test_trait(const struct test *test, const char *key);
/* A hash of its class and method without their arguments, which may be made from a GUID or the clock. It is
 * the same for all of a method's data rows, in every run and on every machine. */
uint64_t test_family(const struct test *test);
