#include "daemon/store/locks.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"
#include "tests/unit/harness_story.h"

USE_SCRATCH

static struct event_base *base;
static const char *state = "state";
static char told[256];

static void on_wait(void *user, const char *name, const char *holder_id, const char *holder_suite)
{
    size_t used = strlen(told);
    snprintf(told + used, sizeof told - used, "%s:%s:%s:%s ", (const char *)user, name, holder_id,
             holder_suite);
}

static struct locks *join(const char *run, struct string_list names)
{
    base = base ? base : event_base_new();
    struct locks *locks;
    struct error err;
    const struct locks_spec spec = { state, run, "a suite", names, on_wait, (void *)run };
    ck_assert_msg(locks_request(base, &spec, &locks, &err) == 0, "%s", err.text);
    return locks;
}

static void await_turn(const struct locks *locks)
{
    while (!locks_held(locks))
        event_base_loop(base, EVLOOP_ONCE);
}

TEST(turns_go_in_order_and_waiters_hear_who_is_in_front)
{
    struct string_list db = NAMES("db");
    struct locks *a = join("a", db), *b = join("b", db), *c = join("c", db);
    ck_assert(locks_held(a) && !locks_held(b) && !locks_held(c));
    locks_drop(&a);
    /* The place at the front is free, and still not a newcomer's. */
    struct locks *d = join("d", db);
    ck_assert(!locks_held(d));
    await_turn(b);
    while (!strstr(told, "c:db:b"))
        event_base_loop(base, EVLOOP_ONCE);
    ck_assert_str_eq(told, "b:db:a:a suite c:db:a:a suite d:db:b:a suite c:db:b:a suite ");
    locks_drop(&c);
    ck_assert(!locks_held(d));
    locks_drop(&b);
    await_turn(d);
    locks_drop(&d);
}

TEST(several_names_are_granted_together_and_nobody_slips_in_front)
{
    struct string_list x = NAMES("x"), y = NAMES("y"), z = NAMES("z"), both = NAMES("y", "x", "y");
    struct locks *a = join("a", x), *b = join("b", both), *c = join("c", y), *d = join("d", z);
    struct locks *e = join("e", (struct string_list){ 0 });
    ck_assert(locks_held(a) && !locks_held(b) && !locks_held(c) && locks_held(d) && locks_held(e));
    locks_drop(&a);
    await_turn(b);
    ck_assert(!locks_held(c));
    locks_drop(&b);
    await_turn(c);
    locks_drop(&c);
    locks_drop(&d);
    locks_drop(&e);
}

TEST(they_hold_where_the_state_folder_cannot_be_made)
{
    fclose(fopen("file", "w"));
    state = "file/state";
    struct string_list db = NAMES("db");
    struct locks *a = join("a", db), *b = join("b", db);
    ck_assert(locks_held(a) && !locks_held(b));
    ck_assert_str_eq(told, "b:db:unknown:unknown ");
    locks_drop(&a);
    await_turn(b);
    locks_drop(&b);
}
