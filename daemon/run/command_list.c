/* daemon/run/command_list.c: `list`. What a run would do, as text or as a line of JSON for each test. */
#include <string.h>
#include <sys/param.h>

#include "daemon/engine/groups.h"
#include "daemon/run/commands.h"
#include "daemon/run/phases.h"
#include "daemon/run/targets.h"
#include "proto/text.h"

static const unsigned lane_counts[] = { 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 128, MOST_LANES };

struct estimate {
    unsigned lanes;
    double ms;
};

typedef VEC(struct estimate) estimate_vec;

/* Up to the first count of lanes that gains next to nothing. */
static estimate_vec estimate(const struct run *run)
{
    estimate_vec estimates = { 0 };
    for (size_t i = 0; i < LENGTH(lane_counts) && run->selected > 0; i++) {
        double ms = groups_expected_ms(&run->suite, lane_counts[i], run->figures.host_ms);
        if (ms < 0)
            break;
        VEC_PUSH(&estimates, (struct estimate){ lane_counts[i], ms });
        if (i > 0 && ms > estimates.items[i - 1].ms * 0.99)
            break;
    }
    return estimates;
}

static void open_line(struct json_writer *writer, const struct run *run, const char *type)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "type", type);
    json_put_string(writer, "suite", run->spec.executable.suite);
    json_put_string(writer, "framework", run->spec.executable.framework);
}

static void close_line(struct json_writer *writer)
{
    json_close_object(writer);
    json_end_line(writer);
}

static void write_test(struct json_writer *writer, const struct run *run, const struct test *test)
{
    open_line(writer, run, "test");
    json_put_string(writer, "name", test->name);
    json_put_string(writer, "uid", test->uid);
    json_put_string(writer, "class", test->class_name);
    json_put_measure(writer, "group", test->group == NO_ID ? UNMEASURED : (double)test->group);
    json_open_array(writer, "traits");
    for (const struct trait *trait = test->traits; trait && trait->key; trait++) {
        json_open_object(writer, NULL);
        json_put_string(writer, trait->key, trait->value);
        json_close_object(writer);
    }
    json_close_array(writer);
    json_put_string(writer, "excluded", exclusion_names[test->excluded]);
    json_put_bool(writer, "isolated", test->isolated);
    json_put_bool(writer, "exclusive", test->exclusive || test->not_parallel);
    json_put_bool(writer, "quarantined", test->quarantined);
    json_put_measure(writer, "expectedMs", test->expected_ms);
    close_line(writer);
}

static void write_json(FILE *out, const struct run *run, const estimate_vec *estimates)
{
    SCOPED(json_writer_drop) struct json_writer writer = { .file = out };
    VEC_EACH (test, &run->suite.tests)
        write_test(&writer, run, test);
    VEC_EACH (each, estimates) {
        open_line(&writer, run, "estimate");
        json_put_int(&writer, "lanes", each->lanes);
        json_put_real(&writer, "expectedMs", each->ms);
        close_line(&writer);
    }
}

static void put(FILE *out, const char *before, const char *text)
{
    fputs(before, out);
    text_put_safe(out, text, TEXT_ONE_LINE, "");
}

static void print_test(FILE *out, const struct test *test)
{
    put(out, "    ", test->name);
    for (const struct trait *trait = test->traits; trait && trait->key; trait++) {
        put(out, trait == test->traits ? "  [" : ", ", trait->key);
        put(out, *trait->value ? "=" : "", trait->value);
    }
    fputs(test->traits ? "]" : "", out);
    fputs(test->isolated ? "  isolated" : "", out);
    fputs(test->exclusive || test->not_parallel ? "  exclusive" : "", out);
    fputs(test->quarantined ? "  quarantined" : "", out);
    fputc('\n', out);
}

/* What the command line leaves out can be most of the suite, so it comes first and scrolls away. The selected
 * tests follow by group, and then the standing exclusions. */
static int64_t section_of(const struct test *test)
{
    if (test->excluded == EXCLUDED_BY_FILE_FILTER || test->excluded == EXCLUDED_EXPLICIT)
        return (int64_t)NO_ID + test->excluded;
    return test->excluded ? -(int64_t)test->excluded : test->group;
}

static int compare_sections(const void *left, const void *right)
{
    const struct test *a = *(const struct test *const *)left;
    const struct test *b = *(const struct test *const *)right;
    if (section_of(a) != section_of(b))
        return section_of(a) < section_of(b) ? -1 : 1;
    return (a > b) - (a < b);
}

static void print_section(FILE *out, const struct test *const *tests, size_t count)
{
    static const char *const headings[N_EXCLUSIONS] = {
        [EXCLUDED_BY_FILE_FILTER] = "Removed by the settings file's filter",
        [EXCLUDED_BY_FLAG_FILTER] = "Removed by --filter",
        [EXCLUDED_EXPLICIT] = "Explicit, so run only with --explicit",
        [EXCLUDED_NOT_FAILED] = "Did not fail last time",
        [EXCLUDED_BY_SHARD] = "In other shards",
    };
    const char *least = tests[0]->class_name;
    bool mixed = false;
    double ms = 0;
    for (size_t i = 0; i < count; i++) {
        mixed = mixed || tests[i]->class_name != tests[0]->class_name;
        least = strcmp(tests[i]->class_name, least) < 0 ? tests[i]->class_name : least;
        ms = ms < 0 || tests[i]->expected_ms < 0 ? UNMEASURED : ms + tests[i]->expected_ms;
    }
    enum exclusion excluded = tests[0]->excluded;
    put(out, "  ", excluded ? headings[excluded] : least);
    fprintf(out, "%s (%zu test%s%s%s)\n", mixed && !excluded ? " and other classes" : "", count,
            text_plural((int64_t)count), ms < 0 ? "" : ", ", ms < 0 ? "" : text_duration(ms).text);
    for (size_t i = 0; i < count; i++)
        print_test(out, tests[i]);
}

static void print_sections(FILE *out, const struct suite *suite)
{
    size_t count = suite->tests.count;
    AUTO_FREE const struct test **sorted = xcalloc(count, sizeof(const struct test *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &suite->tests.items[i];
    qsort(sorted, count, sizeof(const struct test *), compare_sections);
    for (size_t first = 0, end = 1; first < count; end++) {
        if (end == count || section_of(sorted[end]) != section_of(sorted[first])) {
            print_section(out, sorted + first, end - first);
            first = end;
        }
    }
}

static void print_text(FILE *out, const struct run *run, const estimate_vec *estimates)
{
    put(out, "", run->spec.executable.suite);
    if (run->spec.executable.framework)
        put(out, " on ", run->spec.executable.framework);
    fputc('\n', out);
    print_sections(out, &run->suite);
    fprintf(out, "%zu of %zu test%s selected, in %zu group%s\n", run->selected, run->suite.tests.count,
            text_plural((int64_t)run->suite.tests.count), run->groups, text_plural((int64_t)run->groups));
    VEC_EACH (each, estimates)
        fprintf(out, "%s%s on %u lane%s", each == estimates->items ? "Expected time: " : ", ",
                text_duration(each->ms).text, each->lanes, text_plural(each->lanes));
    if (run->selected > 0)
        fputs(estimates->count > 0 ? "\n" : "Expected time: not known until the suite has run once\n", out);
}

static enum exit_code list_one(struct run *run)
{
    struct session *session = run->session;
    phases_survey(run);
    if (run->stopping) {
        session_send(session, MESSAGE_ERROR, run->stop_reason);
        return EXIT_UNKNOWN;
    }
    estimate_vec estimates = estimate(run);
    (session->request.json ? write_json : print_text)(session->out, run, &estimates);
    fflush(session->out);
    free(estimates.items);
    return EXIT_PASSED;
}

enum exit_code command_list(struct session *session)
{
    SCOPED(targets_drop) struct targets targets = { 0 };
    struct error err;
    if (targets_open(&targets, session, &err) < 0)
        return session_fail(session, EXIT_USAGE, &err);
    enum exit_code worst = EXIT_PASSED;
    while (targets_remain(&targets) && !session->cancelled) {
        struct run_spec spec = targets_next(&targets);
        SCOPED(run_drop) struct run *run = run_new(session, &spec, NULL);
        enum exit_code code = list_one(run);
        worst = MAX(worst, code);
        targets.selected_any = targets.selected_any || run->selected_any;
    }
    return session->cancelled ? EXIT_UNKNOWN : worst;
}
