#include "client/github.h"

#include <inttypes.h>
#include <string.h>

#include "client/commentary.h"
#include "proto/text.h"

enum { MOST_NOTES = 10, MESSAGE_MOST_BYTES = 3000, TITLE_MOST_BYTES = 200, FILE_MOST_BYTES = 500 };

enum severity { SEVERITY_ERROR, SEVERITY_WARNING, N_SEVERITIES };

struct location {
    const char *file; /* in the workspace; or null */
    int64_t line;
};

struct known_test {
    struct location location; /* of its first failure, else of the test */
    const char *failure;
    bool annotated;
};

struct github {
    struct screen *screen;
    char *workspace;
    struct tally {
        int64_t count;
        struct buffer held;   /* the last that fits, until it is known whether more follow */
        struct buffer others; /* the titles from that one on */
    } tallies[N_SEVERITIES];

    /* Of the current run. */
    struct arena arena;
    VEC(struct known_test) tests;
    struct buffer excluded;
    int64_t excluded_count, errors_before;
};

static const char *const severity_names[N_SEVERITIES] = { "error", "warning" };

struct github *github_new(struct screen *screen, const char *workspace)
{
    struct github *github = xcalloc(1, sizeof *github);
    github->screen = screen;
    if (workspace && *workspace)
        github->workspace = xasprintf("%s%s", workspace, text_ends(workspace, "/") ? "" : "/");
    return github;
}

static void add_escaped(struct buffer *out, const char *text, size_t most, const char *specials)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_KEEP_LINES);
    size_t length = strlen(safe), kept = text_cut(safe, length, most);
    for (const char *at = safe; at < safe + kept; at++) {
        if (strchr(specials, *at))
            buffer_printf(out, "%%%02X", (unsigned)*at);
        else
            buffer_add(out, at, 1);
    }
    buffer_printf(out, "%s", kept < length ? "..." : "");
}

static void format_note(struct buffer *out, enum severity severity, struct location location,
                        const char *title, const char *message)
{
    buffer_printf(out, "::%s ", severity_names[severity]);
    if (location.file) {
        buffer_printf(out, "file=");
        add_escaped(out, location.file, FILE_MOST_BYTES, "%\n:,");
        if (location.line > 0)
            buffer_printf(out, ",line=%" PRId64, location.line);
        buffer_printf(out, ",");
    }
    buffer_printf(out, "title=");
    add_escaped(out, title, TITLE_MOST_BYTES, "%\n:,");
    buffer_printf(out, "::");
    add_escaped(out, message, MESSAGE_MOST_BYTES, "%\n");
    buffer_printf(out, "\n");
}

static void print_held(const struct github *github, struct tally *tally)
{
    screen_make_way(github->screen);
    fputs(buffer_text(&tally->held), github->screen->out);
    buffer_clear(&tally->held);
}

static void note(struct github *github, enum severity severity, struct location location, const char *what,
                 const char *subject, const char *message)
{
    struct tally *tally = &github->tallies[severity];
    AUTO_FREE char *title = xasprintf("%s: %s", what, subject);
    if (++tally->count <= MOST_NOTES)
        format_note(&tally->held, severity, location, title, message);
    if (tally->count < MOST_NOTES)
        print_held(github, tally);
    else if (tally->others.length < MESSAGE_MOST_BYTES)
        buffer_printf(&tally->others, "%s\n", title);
}

/* A deterministic build writes /_/ for the top of the repository. */
static const char *in_workspace(const struct github *github, const char *path)
{
    if (github->workspace && text_starts(path, github->workspace))
        return path + strlen(github->workspace);
    if (text_starts(path, "/_/"))
        return path + strlen("/_/");
    return *path == '/' || !*path ? NULL : path;
}

/* A frame is "at METHOD in FILE:line N". The test's own file is the best place; any of ours is the next. */
static struct location failing_frame(struct github *github, const char *stack, struct location declared)
{
    struct location found = declared;
    AUTO_FREE char *copy = xstrdup(stack ?: "");
    bool settled = false;
    for (char *rest = copy, *frame; (frame = strsep(&rest, "\n"));) {
        char *path = strstr(frame, " in /");
        char *line = path ? strstr(path, ":line ") : NULL;
        if (!line)
            continue;
        *line = '\0';
        const char *file = in_workspace(github, path + strlen(" in "));
        bool own = file && text_equal(file, declared.file);
        /* Packages are built with /_/ too, so only a real path proves that another file is ours. */
        if (!own && (!file || settled || text_starts(path, " in /_/")))
            continue;
        found = (struct location){ arena_strdup(&github->arena, file),
                                   strtoll(line + strlen(":line "), NULL, 10) };
        settled = true;
        if (own)
            break;
    }
    return found;
}

static struct known_test *test_at(const struct github *github, int64_t id)
{
    return id >= 0 && (size_t)id < github->tests.count ? &github->tests.items[id] : NULL;
}

static struct location location_of(const struct github *github, int64_t id)
{
    return test_at(github, id) ? test_at(github, id)->location : (struct location){ 0 };
}

static void take_test(struct github *github, const struct run_event *event)
{
    const char *file = event->file ? in_workspace(github, event->file) : NULL;
    const char *previous = github->tests.count > 0 ? VEC_LAST(&github->tests)->location.file : NULL;
    file = text_equal(file, previous) ? previous : arena_strdup(&github->arena, file);
    if (event->test == (int64_t)github->tests.count)
        VEC_PUSH(&github->tests, (struct known_test){ .location = { file, event->line } });
    if (event->excluded != EXCLUDED_BY_FILE_FILTER)
        return;
    github->excluded_count++;
    if (event->name && github->excluded.length < MESSAGE_MOST_BYTES)
        buffer_printf(&github->excluded, "%s\n", event->name);
}

static void take_failure(struct github *github, const struct run_event *event)
{
    struct known_test *test = test_at(github, event->test);
    if (!test || test->failure || event->outcome < OUTCOME_CANCELED)
        return;
    AUTO_FREE char *text = xasprintf("%s%s%s", event->error ?: outcome_names[event->outcome],
                                     event->stack_trace ? "\n" : "", event->stack_trace ?: "");
    test->failure = arena_strndup(&github->arena, text, text_cut(text, strlen(text), MESSAGE_MOST_BYTES + 4));
    test->location = failing_frame(github, event->stack_trace, test->location);
}

static void take_verdicts(struct github *github, const struct board_run *run, const struct run_event *event)
{
    static const char *const words[N_VERDICTS] = { [VERDICT_FLAKY] = "Passed on retry",
                                                   [VERDICT_INDETERMINATE] = "Indeterminate",
                                                   [VERDICT_FAILED] = "Failed" };
    for (size_t i = 0; words[event->verdict] && i < event->tests.count && i < event->names.count; i++) {
        struct known_test unknown = { 0 }, *test = test_at(github, event->tests.items[i]);
        test = test ?: &unknown;
        if (test->annotated)
            continue;
        test->annotated = true;
        bool quarantined = board_is_quarantined(run, event->tests.items[i]);
        const char *message = test->failure ?: event->reason ?: words[event->verdict];
        note(github, event->verdict == VERDICT_FLAKY || quarantined ? SEVERITY_WARNING : SEVERITY_ERROR,
             test->location, quarantined ? "Quarantined" : words[event->verdict], event->names.items[i],
             message);
    }
}

static void take_plan(struct github *github, const struct board_run *run)
{
    if (github->excluded_count == 0)
        return;
    AUTO_FREE char *message =
        xasprintf("The filter in bobcat.json leaves out %" PRId64 " test%s:\n%s", github->excluded_count,
                  text_plural(github->excluded_count), buffer_text(&github->excluded));
    note(github, SEVERITY_WARNING, (struct location){ 0 }, "Excluded", run->title, message);
}

/* A step that fails always has an error to show for it. */
static void take_end(struct github *github, const struct board_run *run, const struct run_event *event)
{
    bool explained = github->tallies[SEVERITY_ERROR].count > github->errors_before;
    if (event->exit_code != EXIT_PASSED && (!explained || event->stop == STOP_ABORTED))
        note(github, SEVERITY_ERROR, (struct location){ 0 },
             event->exit_code == EXIT_FAILED ? "Failed" : "Outcome unknown", run->title,
             event->reason ?: "The summary in the log says why.");
    github->errors_before = github->tallies[SEVERITY_ERROR].count;
    github->tests.count = 0;
    github->excluded_count = 0;
    buffer_clear(&github->excluded);
    arena_reset(&github->arena);
}

void github_take(struct github *github, const struct board_run *run, const struct run_event *event)
{
    AUTO_FREE char *text = NULL;
    const char *subject = event->name ?: run->title;
    switch (event->type) {
    case EVENT_TEST_DISCOVERED:
        take_test(github, event);
        break;
    case EVENT_TESTS_PLANNED:
        take_plan(github, run);
        break;
    case EVENT_TEST_FINISHED:
        take_failure(github, event);
        break;
    case EVENT_TESTS_SETTLED:
        if (!run->sweep)
            take_verdicts(github, run, event);
        break;
    case EVENT_STRAY_ERROR:
        note(github, SEVERITY_ERROR, failing_frame(github, event->stack_trace, (struct location){ 0 }),
             "Error", subject, event->error ?: "An error outside the tests that were asked for.");
        break;
    case EVENT_STALL:
        text = comment_on_stall(event);
        note(github, SEVERITY_WARNING, location_of(github, event->test), "Stalled", subject, text);
        break;
    case EVENT_CRASH_RESOLVED:
        if (event->crash_cause != CRASH_PINNED)
            note(github, event->tolerated ? SEVERITY_WARNING : SEVERITY_ERROR, (struct location){ 0 },
                 "Crashed", subject, "A test host crashed, and no single test could be shown to cause it.");
        break;
    case EVENT_FINDING:
        text = comment_on_finding(event);
        note(github, SEVERITY_WARNING, location_of(github, event->test), "Sweep", subject, text);
        break;
    case EVENT_RUN_FINISHED:
        take_end(github, run, event);
        break;
    default:
        break;
    }
}

void github_finish(struct github *github)
{
    for (enum severity severity = 0; severity < N_SEVERITIES; severity++) {
        struct tally *tally = &github->tallies[severity];
        if (tally->count > MOST_NOTES) {
            AUTO_FREE char *title =
                xasprintf("%" PRId64 " more %ss", tally->count - (MOST_NOTES - 1), severity_names[severity]);
            buffer_clear(&tally->held);
            format_note(&tally->held, severity, (struct location){ 0 }, title, buffer_text(&tally->others));
        }
        print_held(github, tally);
    }
}

void github_drop(struct github **github)
{
    struct github *dropped = MOVE(*github);
    if (!dropped)
        return;
    for (enum severity severity = 0; severity < N_SEVERITIES; severity++) {
        buffer_drop(&dropped->tallies[severity].held);
        buffer_drop(&dropped->tallies[severity].others);
    }
    arena_drop(&dropped->arena);
    buffer_drop(&dropped->excluded);
    free(dropped->tests.items);
    free(dropped->workspace);
    free(dropped);
}
