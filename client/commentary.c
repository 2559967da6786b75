#include "client/commentary.h"

#include <inttypes.h>
#include <string.h>

#include "proto/text.h"

#define INDENT "         "
#define FRAME "   at "

enum {
    SLOW_PHASE_MS = 1000,
    MESSAGE_LINES = 100,
    STACK_LINES = 30,
    OUTPUT_LINES = 40,
    OUTPUT_FRAMES = 8,
    NAMES_SHOWN = 5
};

/* One event being told. */
struct telling {
    struct commentary *commentary;
    const struct screen *screen;
    const struct board_run *run;
    const struct run_event *event;
};

static void begin_line(const struct telling *telling)
{
    screen_make_way(telling->commentary->screen);
    telling->commentary->began = true;
    if (!telling->commentary->tagged)
        return;
    AUTO_FREE char *tag = xasprintf("[%s %.8s] ", telling->run->title, telling->run->id);
    screen_put(telling->screen, INK_CYAN, tag);
}

/* "   LABEL subject", and the rest in a quieter ink. */
static void tell(const struct telling *telling, enum ink ink, const char *label, const char *subject,
                 const char *format, ...) PRINTF(5, 6);
static void tell(const struct telling *telling, enum ink ink, const char *label, const char *subject,
                 const char *format, ...)
{
    const struct screen *screen = telling->screen;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *rest = xvasprintf(format, arguments);
    va_end(arguments);
    begin_line(telling);
    fputs(&INDENT[strlen(label) + 1], screen->out);
    screen_put(screen, ink, label);
    fputc(' ', screen->out);
    screen_put(screen, ink == INK_RED ? INK_BOLD : INK_PLAIN, subject ?: "(no name)");
    if (*rest) {
        fputc(' ', screen->out);
        screen_put(screen, INK_DIM, rest);
    }
    fputc('\n', screen->out);
}

static void tell_lines(const struct telling *telling, enum ink ink, const char *label, const char *text)
{
    AUTO_FREE char *first = xstrndup(text, strcspn(text, "\r\n"));
    tell(telling, ink, label, first, "%s", "");
    screen_block(telling->screen, INK_PLAIN, INDENT, text + strlen(first), SIZE_MAX, BLOCK_START);
}

/* A dying .NET process prints the cause and then a long stack, which must not crowd the cause out. */
static void fold_frames(struct buffer *out, const char *text)
{
    for (size_t frames = 0; *text;) {
        size_t length = strcspn(text, "\n");
        length += text[length] == '\n';
        frames = text_starts(text, FRAME) ? frames + 1 : 0;
        if (frames <= OUTPUT_FRAMES)
            buffer_add(out, text, length);
        text += length;
        if (frames > OUTPUT_FRAMES && !text_starts(text, FRAME))
            buffer_printf(out, "   ... and %zu more\n", frames - OUTPUT_FRAMES);
    }
}

static void tell_output(const struct telling *telling)
{
    SCOPED(buffer_drop) struct buffer output = { 0 };
    fold_frames(&output, telling->event->output ?: "");
    screen_block(telling->screen, INK_PLAIN, INDENT "| ", output.bytes, OUTPUT_LINES, BLOCK_END);
}

static void tell_error(const struct telling *telling)
{
    screen_block(telling->screen, INK_PLAIN, INDENT, telling->event->error, MESSAGE_LINES, BLOCK_START);
    screen_block(telling->screen, INK_DIM, INDENT, telling->event->stack_trace, STACK_LINES, BLOCK_START);
    tell_output(telling);
}

static void tell_names(const struct telling *telling, const char *heading)
{
    const struct string_list *names = &telling->event->names;
    SCOPED(buffer_drop) struct buffer text = { 0 };
    text_add_names(&text, heading, names->items, names->count, NAMES_SHOWN);
    screen_block(telling->screen, INK_DIM, INDENT, text.bytes, SIZE_MAX, BLOCK_START);
}

static void tell_heading(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    if (telling->commentary->began) {
        screen_make_way(telling->commentary->screen);
        fputc('\n', telling->screen->out);
    }
    SCOPED(buffer_drop) struct buffer facts = { 0 };
    if (event->shard)
        buffer_printf(&facts, "shard %s, ", event->shard);
    if (event->lanes > 1)
        buffer_printf(&facts, "%" PRId64 " lanes, ", event->lanes);
    tell(telling, INK_GREEN, event->sweep ? "SWEEP" : "RUN", telling->run->title, "(%srun %.8s)",
         buffer_text(&facts), telling->run->id);
}

static void tell_plan(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    SCOPED(buffer_drop) struct buffer text = { 0 };
    buffer_printf(&text, "%" PRId64, event->count);
    if (event->total > event->count)
        buffer_printf(&text, " of %" PRId64, event->total);
    buffer_printf(&text, " test%s", text_plural(event->total));
    if (event->groups > 0)
        buffer_printf(&text, " in %" PRId64 " group%s", event->groups, text_plural(event->groups));
    if (event->expected_ms >= SLOW_PHASE_MS)
        buffer_printf(&text, ", expected to take %s", text_duration(event->expected_ms).text);
    tell(telling, INK_GREEN, "TESTS", text.bytes, "%s", "");
}

static void tell_resource(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    const char *name = event->resource ?: "a resource", *reason = event->reason ?: "no reason given";
    AUTO_FREE char *subject =
        event->lane >= 0 ? xasprintf("%s of lane %" PRId64, name, event->lane) : xstrdup(name);
    if (event->type == EVENT_RESOURCE_READY) {
        tell(telling, INK_GREEN, "READY", subject, "(%s)", text_duration(event->duration_ms).text);
    } else if (event->type == EVENT_RESOURCE_RESTARTED) {
        tell(telling, INK_YELLOW, "RESTART", subject, "(%s; took %s)", reason,
             text_duration(event->duration_ms).text);
    } else {
        tell(telling, INK_RED, "DOWN", subject, "(%s)", reason);
        tell_output(telling);
    }
}

/* The commonest line of all, so it is written without formatting. */
static void tell_start(const struct telling *telling)
{
    FILE *out = telling->screen->out;
    char label[16] = "  lane 0 ";
    unsigned lane = (unsigned)telling->event->lane;
    if (lane < 10)
        label[strlen("  lane ")] = (char)('0' + lane);
    else
        snprintf(label, sizeof label, "%slane %u ", lane < 100 ? " " : "", lane % 1000);
    begin_line(telling);
    screen_put(telling->screen, INK_DIM, label);
    screen_put(telling->screen, INK_PLAIN, telling->event->name ?: "");
    putc_unlocked('\n', out);
}

static void tell_result(const struct telling *telling)
{
    static const char *const labels[N_OUTCOMES] = {
        [OUTCOME_MISSING] = "SILENT", [OUTCOME_CANCELED] = "CANCELED", [OUTCOME_TIMED_OUT] = "TIMEOUT",
        [OUTCOME_FAILED] = "FAIL",    [OUTCOME_ERROR] = "ERROR",
    };
    const struct run_event *event = telling->event;
    enum pass_kind kind = board_lane_kind(telling->run, event->lane);
    /* A crash or a stall has its own line, and a search fails on purpose. */
    if (!labels[event->outcome] || kind == PASS_BISECT || kind == PASS_CONFIRM)
        return;
    SCOPED(buffer_drop) struct buffer circumstances = { 0 };
    buffer_printf(&circumstances, "lane %" PRId64, event->lane);
    if (event->duration_ms >= 0)
        buffer_printf(&circumstances, ", %s", text_duration(event->duration_ms).text);
    if (event->superseded)
        buffer_printf(&circumstances, ", retried by its framework");
    if (kind == PASS_SOLO || kind == PASS_BASELINE)
        buffer_printf(&circumstances, kind == PASS_SOLO ? ", alone" : ", in the whole suite");
    bool quarantined = board_is_quarantined(telling->run, event->test);
    tell(telling, quarantined ? INK_YELLOW : INK_RED, labels[event->outcome], event->name, "(%s%s)",
         circumstances.bytes, quarantined ? ", quarantined" : "");
    AUTO_FREE char *row = event->row ? xasprintf("row: %s", event->row) : NULL;
    screen_block(telling->screen, INK_PLAIN, INDENT, row, MESSAGE_LINES, BLOCK_START);
    tell_error(telling);
}

static void tell_flakes(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    for (size_t i = 0; event->verdict == VERDICT_FLAKY && i < event->names.count; i++)
        tell(telling, INK_YELLOW, "FLAKY", event->names.items[i], "(%s)", event->reason ?: "passed on retry");
}

static void tell_retry(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    bool delayed = event->delay_ms > 0;
    tell(telling, INK_YELLOW, "RETRY", event->name, "(attempt %" PRId64 "%s%s%s%s)", event->attempt,
         delayed ? " in " : "", delayed ? text_duration(event->delay_ms).text : "", event->reason ? ": " : "",
         event->reason ?: "");
}

char *comment_on_stall(const struct run_event *event)
{
    static const char *const places[N_STALL_PLACES] = {
        [STALL_IN_TEST] = "a test has been running for",
        [STALL_IN_FIXTURE] = "a host with no test in flight has been silent for",
        [STALL_IN_DISCOVERY] = "a host has been discovering tests for",
        [STALL_IN_EXIT] = "a host that was told to exit is still there after",
    };
    struct short_text time = text_duration(event->in_flight_ms);
    return event->name ? xasprintf("%s has been running for %s", event->name, time.text)
                       : xasprintf("%s %s", places[event->place], time.text);
}

static void tell_stall(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    bool killed = event->type == EVENT_STALL_KILLED;
    AUTO_FREE char *subject = !killed ? comment_on_stall(event)
                              : event->name
                                  ? xasprintf("the host of %s", event->name)
                                  : xasprintf("a host stuck in its %s", stall_place_names[event->place]);
    tell(telling, killed ? INK_RED : INK_YELLOW, killed ? "KILLED" : "STALL", subject, "(%s)",
         text_host(event->lane, event->pid).text);
}

static void tell_crash(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    AUTO_FREE char *subject =
        xasprintf("a host %sended with %s", event->out_of_memory ? "ran out of memory, and " : "",
                  text_exit(event->exit_code, event->signal).text);
    tell(telling, INK_RED, "CRASH", subject, "(%s)", text_host(event->lane, event->pid).text);
    tell_output(telling);
    tell_names(telling, "left without a result: ");
}

static void tell_cause(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    for (size_t i = 0; event->crash_cause == CRASH_PINNED && i < event->names.count; i++)
        tell(telling, INK_RED, "CAUSE", event->names.items[i], "(kills its host when it runs alone)");
    if (event->crash_cause == CRASH_PINNED)
        return;
    tell(telling, event->tolerated ? INK_YELLOW : INK_RED, "CAUSE", "unknown", "(the crash %s)",
         event->crash_cause == CRASH_VANISHED ? "did not come back" : "came back, and fits no single test");
    tell_names(telling, "suspects: ");
}

static void tell_heartbeat(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    AUTO_FREE char *subject =
        event->name ? xasprintf("%s for %s", event->name, text_duration(event->in_flight_ms).text)
                    : xstrdup("no test in flight");
    bool measured = event->bytes > 0;
    tell(telling, INK_CYAN, "RUNNING", subject, "(%s%s%" PRId64 " of %" PRId64 " done after %s%s%s)",
         event->name ? text_host(event->lane, event->pid).text : "", event->name ? "; " : "", event->count,
         event->total, text_duration(event->duration_ms).text, measured ? "; peak memory " : "",
         measured ? text_bytes(event->bytes).text : "");
}

char *comment_on_finding(const struct run_event *event)
{
    return xasprintf("%s%s%s%s%s", finding_kind_names[event->finding], event->cause ? ", because of " : "",
                     event->cause ?: "", event->reason ? ": " : "", event->reason ?: "");
}

static void tell_finding(const struct telling *telling)
{
    AUTO_FREE char *text = comment_on_finding(telling->event);
    tell(telling, INK_YELLOW, "FOUND", telling->event->name, "(%s)", text);
    screen_block(telling->screen, INK_PLAIN, INDENT "$ ", telling->event->command, SIZE_MAX, BLOCK_START);
}

static void tell_notice(const struct telling *telling)
{
    enum level level = telling->event->level;
    if (telling->commentary->quiet && level < LEVEL_WARNING)
        return;
    tell_lines(telling, level == LEVEL_INFO ? INK_CYAN : ink_of_level(level),
               level == LEVEL_ERROR     ? "ERROR"
               : level == LEVEL_WARNING ? "WARNING"
                                        : "NOTE",
               telling->event->message ?: "");
    tell_output(telling);
}

/* The summary has the whole reason, and before any test has run it is not long in coming. */
static void tell_stopping(const struct telling *telling)
{
    const struct run_event *event = telling->event;
    const char *reason = event->reason ?: stop_cause_names[event->stop] ?: "";
    bool asked = event->stop == STOP_MAX_FAILURES || event->stop == STOP_CANCELLED;
    AUTO_FREE char *first = xstrndup(reason, strcspn(reason, "\r\n"));
    if (asked || telling->run->selected > 0)
        tell(telling, asked ? INK_YELLOW : INK_RED, "STOPPING", first, "%s", "");
}

static void tell_summary(const struct telling *telling)
{
    struct commentary *commentary = telling->commentary;
    const struct run_event *event = telling->event;
    if (commentary->quiet && event->level == LEVEL_INFO)
        return;
    screen_make_way(commentary->screen);
    if (commentary->began && commentary->last != EVENT_SUMMARY)
        fputc('\n', telling->screen->out);
    commentary->last = EVENT_SUMMARY;
    begin_line(telling);
    screen_put(telling->screen, ink_of_level(event->level), event->message ?: "");
    fputc('\n', telling->screen->out);
}

static void tell_refusal(const struct telling *telling)
{
    tell(telling, INK_YELLOW, "NO RETRY", telling->event->name, "(%s)", telling->event->reason ?: "refused");
}

static void tell_stray(const struct telling *telling)
{
    tell(telling, INK_RED, "ERROR", telling->event->name, "(not a test that was asked for; %s)",
         text_host(telling->event->lane, telling->event->pid).text);
    tell_error(telling);
}

static void tell_waiting(const struct telling *telling)
{
    static const char label_again[] = "Waiting ";
    const char *why = telling->run->waiting;
    tell_lines(telling, INK_CYAN, "WAITING", text_starts(why, label_again) ? why + strlen(label_again) : why);
}

static void tell_gap(const struct telling *telling)
{
    tell(telling, INK_YELLOW, "GAP", "some events are missing here", "(%s)",
         telling->event->reason ?: "no reason given");
}

enum weight { TROUBLE, NEWS, PROGRESS };

static const struct teller {
    void (*tell)(const struct telling *telling);
    enum weight weight;
} tellers[N_EVENT_TYPES] = {
    [EVENT_RUN_STARTED] = { tell_heading, NEWS },
    [EVENT_RUN_WAITING] = { tell_waiting, TROUBLE },
    [EVENT_NOTICE] = { tell_notice, TROUBLE },
    [EVENT_RESOURCE_READY] = { tell_resource, NEWS },
    [EVENT_RESOURCE_DOWN] = { tell_resource, TROUBLE },
    [EVENT_RESOURCE_RESTARTED] = { tell_resource, TROUBLE },
    [EVENT_TESTS_PLANNED] = { tell_plan, NEWS },
    [EVENT_TEST_STARTED] = { tell_start, PROGRESS },
    [EVENT_TEST_FINISHED] = { tell_result, TROUBLE },
    [EVENT_TESTS_SETTLED] = { tell_flakes, TROUBLE },
    [EVENT_STRAY_ERROR] = { tell_stray, TROUBLE },
    [EVENT_RETRY_SCHEDULED] = { tell_retry, TROUBLE },
    [EVENT_RETRY_REFUSED] = { tell_refusal, TROUBLE },
    [EVENT_STALL] = { tell_stall, TROUBLE },
    [EVENT_STALL_KILLED] = { tell_stall, TROUBLE },
    [EVENT_CRASH] = { tell_crash, TROUBLE },
    [EVENT_CRASH_RESOLVED] = { tell_cause, TROUBLE },
    [EVENT_HEARTBEAT] = { tell_heartbeat, PROGRESS },
    [EVENT_FINDING] = { tell_finding, TROUBLE },
    [EVENT_RUN_STOPPING] = { tell_stopping, TROUBLE },
    [EVENT_SUMMARY] = { tell_summary, TROUBLE },
    [EVENT_GAP] = { tell_gap, TROUBLE },
};

void commentary_take(struct commentary *commentary, const struct board_run *run,
                     const struct run_event *event)
{
    const struct teller *teller = &tellers[event->type];
    if (event->type != EVENT_SUMMARY)
        commentary->last = event->type;
    if (!teller->tell || (teller->weight == NEWS && commentary->quiet) ||
        (teller->weight == PROGRESS && !commentary->progress))
        return;
    teller->tell(&(struct telling){ commentary, commentary->screen, run, event });
}

const char *comment_on_phase(enum phase phase)
{
    static const char *const doings[N_PHASES + 1] = {
        [PHASE_BUILD] = "building",      [PHASE_RESOURCES] = "starting resources",
        [PHASE_SETUP] = "setting up",    [PHASE_DISCOVERY] = "discovering tests",
        [PHASE_TESTS] = "running tests", [PHASE_TEARDOWN] = "tearing down",
        [N_PHASES] = "starting",
    };
    return doings[phase];
}

int commentary_tick(struct commentary *commentary, struct board_run *run, int64_t now_ms)
{
    if (!run->phase_untold || !commentary->progress)
        return -1;
    if (now_ms < run->phase_ms + SLOW_PHASE_MS)
        return now_ms < run->phase_ms ? SLOW_PHASE_MS : (int)(run->phase_ms + SLOW_PHASE_MS - now_ms);
    run->phase_untold = false;
    tell(&(struct telling){ commentary, commentary->screen, run, NULL }, INK_CYAN, "BUSY",
         comment_on_phase(run->phase), "%s", "");
    return -1;
}

void commentary_busy(struct commentary *commentary, const char *work)
{
    screen_make_way(commentary->screen);
    if (commentary->began)
        fputc('\n', commentary->screen->out);
    tell(&(struct telling){ commentary, commentary->screen, NULL, NULL }, INK_CYAN, "BUSY", work, "%s", "");
    commentary->began = false;
    fflush(commentary->screen->out);
}
