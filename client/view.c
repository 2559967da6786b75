#include "client/view.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/live.h"
#include "proto/clock.h"

enum { FRAME_MS = 100, OUTPUT_BUFFER_BYTES = 64 * 1024 };

static bool wants_colour(enum colour_choice choice)
{
    const char *no_colour = getenv("NO_COLOR");
    return choice == COLOUR_AUTO ? screen_is_terminal() && !(no_colour && *no_colour)
                                 : choice == COLOUR_ALWAYS;
}

/* A report that goes to a file is no runner's business, and stays exactly as it was made. */
static enum relay_mode relay_mode_for(const struct request *request, bool on_github)
{
    struct stat output;
    if (request->format == FORMAT_JSON)
        return RELAY_JSON;
    return on_github && !(fstat(STDOUT_FILENO, &output) == 0 && S_ISREG(output.st_mode)) ? RELAY_BROKEN
                                                                                         : RELAY_EXACT;
}

void view_start(struct view *view, const struct invocation *invocation)
{
    static char output_buffer[OUTPUT_BUFFER_BYTES];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    const struct request *request = &invocation->request;
    bool on_github = text_equal(getenv("GITHUB_ACTIONS"), "true");
    bool all_runs = request->command == COMMAND_WATCH && request->operands.count == 0;
    view->screen = (struct screen){ .out = stdout, .colour = wants_colour(invocation->colour) };
    view->relay.mode = relay_mode_for(request, on_github);
    view->board.interleaved = all_runs;
    view->json = request->json;
    view->listing = request->command == COMMAND_LIST;
    view->live = !view->json && !invocation->quiet && !invocation->plain && live_possible();
    view->commentary = (struct commentary){ .screen = &view->screen,
                                            .quiet = invocation->quiet,
                                            .progress = !invocation->quiet && !view->live,
                                            .tagged = all_runs };
    if (on_github && !view->json && !all_runs)
        view->github = github_new(&view->screen, getenv("GITHUB_WORKSPACE"));
    if (all_runs && view->live)
        puts("Watching every run. Ctrl-C leaves, and stops none of them.");
}

static void pass_through(struct view *view, const char *line, size_t length)
{
    relay_write(&view->relay, stdout, line, length);
    relay_write(&view->relay, stdout, "\n", 1);
}

/* Three events come for every test, and parsing is most of what the client does. */
static bool is_wanted(const struct view *view, enum event_type type, const char *line)
{
    switch (type) {
    case EVENT_TEST_DISCOVERED:
        return view->github || strstr(line, ",\"quarantined\":true");
    case EVENT_TEST_STARTED:
        return !view->commentary.quiet;
    case EVENT_TEST_FINISHED:
        return view->live || !strstr(line, ",\"outcome\":\"passed\"");
    case EVENT_TESTS_SETTLED:
        return view->live || !strstr(line, ",\"verdict\":\"passed\"");
    default:
        return true;
    }
}

void view_event(struct view *view, enum event_type type, const char *line, size_t length)
{
    if (view->json) {
        pass_through(view, line, length);
        return;
    }
    if (!is_wanted(view, type, line))
        return;
    struct run_event event;
    struct error err;
    arena_reset(&view->arena);
    if (event_read(&view->arena, line, length, &event, &err) < 0) {
        view_complain(view, "the daemon sent an event that is %s", err.text);
        return;
    }
    struct board_run *run = board_find(&view->board, &event);
    commentary_tick(&view->commentary, run, event.at_ms);
    if (view->live || type != EVENT_TEST_STARTED)
        board_take(run, &event);
    commentary_take(&view->commentary, run, &event);
    if (view->github)
        github_take(view->github, run, &event);
    if (type == EVENT_RUN_FINISHED)
        board_remove(&view->board, run);
}

/* The id alone goes to standard output, for a script to keep. */
static void show_detached(struct view *view, const char *id)
{
    screen_put(&view->screen, INK_PLAIN, id);
    putchar('\n');
    if (screen_is_terminal())
        view_complain(view, "follow it with: bobcatctl watch %.8s", id);
}

/* Standard output is the listing's alone. */
static void show_busy(struct view *view, const char *work)
{
    if (view->json || view->commentary.quiet)
        return;
    if (view->listing)
        view_complain(view, "%s", work);
    else
        commentary_busy(&view->commentary, work);
}

void view_message(struct view *view, const struct message *message, const char *line, size_t length)
{
    switch (message->type) {
    case MESSAGE_OUTPUT:
        screen_make_way(&view->screen);
        relay_write(&view->relay, stdout, message->text, strlen(message->text));
        break;
    case MESSAGE_BUSY:
        show_busy(view, message->text);
        break;
    case MESSAGE_WARNING:
    case MESSAGE_ERROR:
        view_complain(view, "%s%s", message->type == MESSAGE_WARNING ? "warning: " : "", message->text);
        break;
    case MESSAGE_DETACHED:
    case MESSAGE_OTHER:
        if (view->json)
            pass_through(view, line, length);
        else if (message->type == MESSAGE_DETACHED)
            show_detached(view, message->text);
        break;
    default:
        break;
    }
}

void view_complain(struct view *view, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    live_erase(&view->screen);
    complain(text);
}

static int refresh_live(struct view *view, bool idle)
{
    if (view->board.runs.count == 0) {
        live_erase(&view->screen);
        return -1;
    }
    int64_t now_ms = clock_monotonic_ms();
    if (now_ms - view->drawn_ms >= FRAME_MS || (idle && !view->screen.covered)) {
        live_draw(&view->screen, &view->board);
        view->drawn_ms = now_ms;
    }
    return (int)(view->drawn_ms + FRAME_MS - now_ms);
}

int view_refresh(struct view *view, bool idle)
{
    if (view->live)
        return refresh_live(view, idle);
    int wait_ms = -1;
    if (!idle)
        return wait_ms;
    VEC_EACH (run, &view->board.runs) {
        int due_ms = commentary_tick(&view->commentary, *run, clock_now_ms());
        wait_ms = wait_ms < 0 || (due_ms >= 0 && due_ms < wait_ms) ? due_ms : wait_ms;
    }
    fflush(stdout);
    return wait_ms;
}

void view_finish(struct view *view)
{
    if (view->github)
        github_finish(view->github);
    live_erase(&view->screen);
}

void view_drop(struct view *view)
{
    github_drop(&view->github);
    board_drop(&view->board);
    arena_drop(&view->arena);
}
