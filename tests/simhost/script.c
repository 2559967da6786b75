#include "tests/simhost/script.h"

#include <ctype.h>
#include <string.h>

#include "proto/file.h"
#include "proto/text.h"
#include "tests/simhost/steps.h"

enum { SCRIPT_MOST_BYTES = 256 * 1024 * 1024, REAL_BATCH_MS = 200 };

struct script script = { .parallel = 1, .batch_ms = REAL_BATCH_MS };
static struct arena arena;

static void add_escape(struct buffer *text, const char **at)
{
    char letter = *(*at)++;
    if (letter == 'x' && isxdigit((unsigned char)(*at)[0]) && isxdigit((unsigned char)(*at)[1])) {
        letter = (char)strtol((char[]){ (*at)[0], (*at)[1], '\0' }, NULL, 16);
        *at += 2;
    } else if (letter == 'n' || letter == 't') {
        letter = letter == 'n' ? '\n' : '\t';
    }
    buffer_add(text, letter ? &letter : SCRIPT_NUL, letter ? 1 : strlen(SCRIPT_NUL));
}

/* The text up to one of `stops`, where it leaves `*at`. */
static const char *take(const char **at, const char *stops)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    *at += strspn(*at, " ");
    while (**at && !strchr(stops, **at)) {
        const char *letter = (*at)++;
        if (*letter == '\\' && **at)
            add_escape(&text, at);
        else
            buffer_add(&text, letter, 1);
    }
    return arena_strdup(&arena, buffer_text(&text));
}

static int parse_step(const char **at, struct step **ret, struct error *err)
{
    static unsigned count;
    struct step *step = *ret = arena_alloc(&arena, 1, sizeof *step);
    const char *name = take(at, " ;");
    step->number = count++;
    step->negated = text_starts(name, "unless-");
    step->verb = verb_named(step->negated ? arena_printf(&arena, "if%s", strchr(name, '-')) : name);
    if (!step->verb)
        return error_set(err, 0, "unknown step '%s'", name);
    step->word = step->verb->takes_word ? take(at, " ;") : "";
    step->text = "";
    if (step->verb->holds)
        return parse_step(at, &step->guarded, err);
    if (step->verb->takes_line) {
        step->text = arena_strdup(&arena, *at);
        *at += strlen(*at);
    } else {
        step->text = take(at, ";");
    }
    return 0;
}

static int parse_steps(const char *at, struct step **ret, struct error *err)
{
    for (; *at && at[1 + strspn(at + 1, " ")]; ret = &(*ret)->next) {
        at++;
        if (parse_step(&at, ret, err) < 0)
            return -1;
    }
    return 0;
}

static void add_class(const char *name, struct step *steps)
{
    struct class_of_tests *added = arena_alloc(&arena, 1, sizeof *added);
    *added = (struct class_of_tests){ .name = name, .steps = steps, .first = script.tests.count };
    VEC_PUSH(&script.classes, added);
}

static struct class_of_tests *current_class(void)
{
    if (script.classes.count == 0)
        add_class("Tests", NULL);
    return *VEC_LAST(&script.classes);
}

static void add_test(const char *name, struct step *steps)
{
    struct class_of_tests *owner = current_class();
    const char *full = arena_printf(&arena, "%s.%s", owner->name, name);
    VEC_PUSH(&script.tests, (struct test){ .owner = owner, .name = full, .steps = steps });
    owner->count++;
}

static void add_tests(unsigned long count, struct step *steps)
{
    for (unsigned long i = 0; i < count; i++) {
        AUTO_FREE char *name = xasprintf("t%zu", current_class()->count + 1);
        add_test(name, steps);
    }
}

static void add_classes(const char *counts, struct step *steps)
{
    static unsigned made;
    char *each;
    for (unsigned long left = strtoul(counts, &each, 10); left > 0; left--) {
        add_class(arena_printf(&arena, "C%u", ++made), NULL);
        add_tests(strtoul(each, NULL, 10), steps);
    }
}

static int add_hook(const char *name, struct step *steps, struct error *err)
{
    static const char *const phases[N_PHASES] = { "start", "initialize", "discover", "run", "done", "exit" };
    int phase = text_index(phases, N_PHASES, name);
    struct step **list;
    if (phase >= 0)
        list = &script.on[phase];
    else if (text_equal(name, "setup"))
        list = &current_class()->on_setup;
    else if (text_equal(name, "cleanup"))
        list = &current_class()->on_cleanup;
    else
        return error_set(err, 0, "unknown moment '%s'", name);
    while (*list)
        list = &(*list)->next;
    *list = steps;
    return 0;
}

static int set_option(const char *at, struct error *err)
{
    static const char *const names[] = { "drop-in-progress", "short-names", "controller", "deaf",
                                         "no-record" };
    bool *const flags[] = { &script.drop_in_progress, &script.short_names, &script.controller, &script.deaf,
                            &script.no_record };
    const char *name = take(&at, " ");
    int flag = text_index(names, LENGTH(names), name);
    if (flag >= 0)
        *flags[flag] = true;
    else if (text_equal(name, "parallel"))
        script.parallel = (unsigned)strtoul(at, NULL, 10);
    else if (text_equal(name, "batch"))
        script.batch_ms = script_time_ms(at);
    else
        return error_set(err, 0, "unknown option '%s'", name);
    return 0;
}

static int parse_line(const char *at, struct error *err)
{
    const char *head = take(&at, " ");
    if (*head == '\0' || *head == '#')
        return 0;
    const char *name = take(&at, ":");
    struct step *steps = NULL;
    if (parse_steps(at, &steps, err) < 0)
        return -1;
    if (text_equal(head, "on"))
        return add_hook(name, steps, err);
    if (text_equal(head, "option"))
        return set_option(name, err);
    if (text_equal(head, "class"))
        add_class(name, steps);
    else if (text_equal(head, "classes"))
        add_classes(name, steps);
    else if (text_equal(head, "test"))
        add_test(name, steps);
    else if (text_equal(head, "tests"))
        add_tests(strtoul(name, NULL, 10), steps);
    else
        return error_set(err, 0, "unknown head '%s'", head);
    return 0;
}

int script_load(const char *program, struct error *err)
{
    script.program = path_join(NULL, program);
    AUTO_FREE char *path = xasprintf("%s.script", script.program);
    SCOPED(buffer_drop) struct buffer source = { 0 };
    if (file_read(path, SCRIPT_MOST_BYTES, &source, err) < 0)
        return -1;
    char *rest = source.bytes;
    for (unsigned line = 1; rest; line++)
        if (parse_line(strsep(&rest, "\n"), err) < 0)
            return error_wrap(err, "%s:%u", path, line);
    return 0;
}

static const struct step *find_step(const struct step *step, const char *verb)
{
    for (; step; step = step->next)
        for (const struct step *inner = step; inner; inner = inner->guarded)
            if (text_equal(inner->verb->name, verb))
                return inner;
    return NULL;
}

const struct step *script_find(const struct test *test, const char *verb)
{
    const struct step *own = find_step(test->steps, verb);
    return own ? own : find_step(test->owner->steps, verb);
}

int64_t script_time_ms(const char *text)
{
    char *unit;
    int64_t count = strtoll(text, &unit, 10);
    return *unit == 's' ? count * 1000 : count;
}
