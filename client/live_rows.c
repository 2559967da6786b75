#include <inttypes.h>
#include <langinfo.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "client/commentary.h"
#include "client/live.h"
#include "proto/text.h"

enum {
    MOST_COLUMNS = 120,
    BAR_COLUMNS = 30,
    LEAST_BAR_COLUMNS = 8,
    LEAST_NAME_COLUMNS = 24,
    TIME_COLUMNS = 9,
    MEMORY_COLUMNS = 9,
    PID_COLUMNS = 13,
    NAME_MOST_BYTES = 1000,
    SLOW_MS = 60000,
};

struct canvas {
    const struct screen *screen;
    int columns, rows_left, used; /* `used` is of the current row */
    int64_t now_ms;
    bool unicode;
};

/* A character of unknown width counts as wide, so that a row never overflows. */
static size_t measure(const char *text, int *ret_width)
{
    uint32_t point;
    size_t size = text_decode(text, strnlen(text, sizeof point), &point);
    int width = point < 0x80 ? 1 : wcwidth((wchar_t)point);
    *ret_width = width >= 0 ? width : point < 0x1100 ? 1 : 2;
    return size;
}

static int width_of(const char *text)
{
    int total = 0;
    for (int width; *text; total += width)
        text += measure(text, &width);
    return total;
}

/* The bytes of the longest start of `text` that fits. */
static size_t fitting(const char *text, int columns)
{
    const char *at = text;
    for (int width; *at; columns -= width) {
        size_t size = measure(at, &width);
        if (width > columns)
            break;
        at += size;
    }
    return (size_t)(at - text);
}

static void put(struct canvas *canvas, enum ink ink, const char *text)
{
    AUTO_FREE char *shown = xstrndup(text, fitting(text, canvas->columns - canvas->used));
    screen_put(canvas->screen, ink, shown);
    canvas->used += width_of(shown);
}

/* All of it, or nothing. */
static void put_part(struct canvas *canvas, enum ink ink, const char *format, ...) PRINTF(3, 4);
static void put_part(struct canvas *canvas, enum ink ink, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    if (canvas->used + width_of(text) <= canvas->columns)
        put(canvas, ink, text);
}

/* The end of a test's name tells it from its neighbours, and the start of its arguments does too. */
static void put_name(struct canvas *canvas, enum ink ink, const char *name, int columns)
{
    const char *dots = canvas->unicode ? "…" : "~";
    AUTO_FREE char *text = xstrndup(name, text_cut(name, strlen(name), NAME_MOST_BYTES));
    char *start = text, *arguments = text + strcspn(text, "(");
    int excess = width_of(text) - columns;
    if (excess > 0 && width_of(arguments) > columns / 3) {
        excess -= width_of(arguments);
        arguments[fitting(arguments, MAX(columns / 3, -excess) - 1)] = '\0';
        excess += width_of(arguments) + 1;
    } else {
        arguments = NULL;
    }
    if (excess > 0) {
        put(canvas, INK_DIM, dots);
        for (int width; *start && excess >= 0; excess -= width)
            start += measure(start, &width);
        size_t fragment = strcspn(start, ".(");
        start += start[fragment] == '.' && strchr(start + fragment + 1, '.') ? fragment + 1 : *start == '.';
    }
    put(canvas, ink, start);
    if (arguments)
        put(canvas, INK_DIM, dots);
}

static void start_row(struct canvas *canvas)
{
    fputs("\n\r\033[K", canvas->screen->out);
    canvas->rows_left--;
    canvas->used = 0;
}

static struct short_text clock_face(double ms)
{
    struct short_text face;
    if (ms >= SLOW_MS)
        return text_duration(ms);
    snprintf(face.text, sizeof face.text, "%d s", (int)(MAX(ms, 0) / 1000));
    return face;
}

static void put_bar(struct canvas *canvas, const struct board_run *run, int columns)
{
    int64_t filled = columns * run->done / MAX(board_total(run), 1);
    SCOPED(buffer_drop) struct buffer done = { 0 };
    SCOPED(buffer_drop) struct buffer rest = { 0 };
    for (int i = 0; i < columns; i++) {
        if (i < filled)
            buffer_printf(&done, canvas->unicode ? "█" : "=");
        else
            buffer_printf(&rest, canvas->unicode ? "░" : "-");
    }
    put(canvas, run->failing > 0 ? INK_RED : run->flaky > 0 ? INK_YELLOW : INK_GREEN, buffer_text(&done));
    put(canvas, INK_DIM, buffer_text(&rest));
    put(canvas, INK_PLAIN, " ");
}

static void put_progress(struct canvas *canvas, const struct board_run *run)
{
    int bar_columns = MIN(BAR_COLUMNS, (canvas->columns - canvas->used) / 4);
    if (bar_columns >= LEAST_BAR_COLUMNS)
        put_bar(canvas, run, bar_columns);
    put_part(canvas, INK_BOLD, "%" PRId64 "/%" PRId64, run->done, board_total(run));
    if (run->failing > 0)
        put_part(canvas, INK_RED, "  %" PRId64 " failing", run->failing);
    if (run->flaky > 0)
        put_part(canvas, INK_YELLOW, "  %" PRId64 " flaky", run->flaky);
    double left_ms = board_time_left(run, canvas->now_ms);
    if (run->stopping || run->phase == PHASE_TEARDOWN)
        put_part(canvas, INK_YELLOW, "  %s",
                 run->phase == PHASE_TEARDOWN ? comment_on_phase(run->phase) : "stopping");
    else if (left_ms >= 0)
        put_part(canvas, INK_PLAIN, "  about %s left", clock_face(left_ms + 999).text);
}

static void render_heading(struct canvas *canvas, const struct board_run *run, bool named)
{
    start_row(canvas);
    if (named) {
        put_name(canvas, INK_CYAN, run->title, canvas->columns / 4);
        put_part(canvas, INK_DIM, " %.8s ", run->id);
    }
    if (run->tests_ms > 0)
        put_progress(canvas, run);
    else
        put(canvas, INK_BOLD,
            run->stopping  ? "stopping"
            : run->waiting ? "waiting for its turn"
                           : comment_on_phase(run->phase));
    put_part(canvas, INK_DIM, "  %s elapsed", clock_face((double)(canvas->now_ms - run->started_ms)).text);
}

static bool is_idle(const struct board_lane *lane)
{
    return !lane->busy && lane->pid <= 0;
}

static const char *activity_of(const struct board_lane *lane)
{
    if (is_idle(lane))
        return "idle";
    if (!lane->busy)
        return lane->purpose == PURPOSE_DISCOVERY ? "discovering tests" : "standing by";
    return lane->heard ? "between tests" : "starting a host";
}

static void put_work(struct canvas *canvas, const struct board_lane *lane, int end)
{
    static const char *const marks[N_PURPOSES] = {
        [PURPOSE_RETRY] = "retry ", [PURPOSE_CRASH] = "after a crash ", [PURPOSE_STALL] = "after a stall "
    };
    const char *mark = lane->stalled ? "stalled " : lane->busy ? marks[lane->purpose] : NULL;
    if (mark && end - canvas->used >= LEAST_NAME_COLUMNS)
        put(canvas, lane->stalled ? INK_RED : INK_YELLOW, mark);
    if (lane->flights.count == 0) {
        put_name(canvas, INK_DIM, activity_of(lane), end - canvas->used);
        return;
    }
    AUTO_FREE char *others =
        lane->flights.count > 1 ? xasprintf(" +%zu", lane->flights.count - 1) : xstrdup("");
    put_name(canvas, INK_PLAIN, lane->flights.items[0].name, end - canvas->used - width_of(others));
    put(canvas, INK_DIM, others);
}

/* As the terminal narrows, the pid goes first, then the memory. */
static void render_lane(struct canvas *canvas, const struct board_run *run, const struct board_lane *lane)
{
    start_row(canvas);
    put_part(canvas, INK_DIM, "%s%*d  ", canvas->columns >= 2 * LEAST_NAME_COLUMNS ? "lane " : "",
             1 + (run->lanes.count > 10) + (run->lanes.count > 100), (int)(lane - run->lanes.items));
    int end = canvas->columns - TIME_COLUMNS;
    bool shows_memory = end - canvas->used >= LEAST_NAME_COLUMNS + MEMORY_COLUMNS;
    bool shows_pid = end - canvas->used >= LEAST_NAME_COLUMNS + MEMORY_COLUMNS + PID_COLUMNS;
    end -= shows_memory * MEMORY_COLUMNS + shows_pid * PID_COLUMNS;
    if (end - canvas->used < TIME_COLUMNS)
        end = canvas->columns;
    put_work(canvas, lane, end);
    if (is_idle(lane))
        return;
    double ms = (double)(canvas->now_ms -
                         (lane->flights.count > 0 ? lane->flights.items[0].since_ms : lane->since_ms));
    put_part(canvas,
             lane->stalled   ? INK_RED
             : ms >= SLOW_MS ? INK_YELLOW
                             : INK_PLAIN,
             "%*s", MAX(end - canvas->used, 0) + TIME_COLUMNS, clock_face(ms).text);
    if (shows_pid && lane->pid > 0)
        put_part(canvas, INK_DIM, "  pid %-7" PRId64, lane->pid);
    if (shows_memory && lane->bytes > 0)
        put_part(canvas, INK_DIM, "%*s", MEMORY_COLUMNS, text_bytes(lane->bytes).text);
}

static int64_t busy_since(const struct board_lane *lane)
{
    return lane->flights.count > 0 ? lane->flights.items[0].since_ms
           : is_idle(lane)         ? INT64_MAX
                                   : INT64_MAX - 1;
}

/* How many lanes have a better claim to a row: those whose tests have run longer. */
static int rank_of(const struct board_run *run, const struct board_lane *lane)
{
    int rank = 0;
    VEC_EACH (other, &run->lanes)
        rank +=
            busy_since(other) < busy_since(lane) || (busy_since(other) == busy_since(lane) && other < lane);
    return rank;
}

static void render_lanes(struct canvas *canvas, const struct board_run *run, int rows)
{
    int count = (int)run->lanes.count;
    int shown = count <= rows ? count : rows > 1 ? rows - 1 : rows;
    VEC_EACH (lane, &run->lanes)
        if (shown == count || rank_of(run, lane) < shown)
            render_lane(canvas, run, lane);
    if (shown < MIN(count, rows)) {
        start_row(canvas);
        put_part(canvas, INK_DIM, "and %d more lanes", count - shown);
    }
}

int live_render(const struct screen *screen, const struct board *board, struct live_size size, int64_t now_ms)
{
    /* A third of the terminal stays free for what scrolls above. */
    int rows = MIN(size.rows - 1, MAX(size.rows * 2 / 3, 1));
    struct canvas canvas = { .screen = screen,
                             .columns = MIN(size.columns - 1, MOST_COLUMNS),
                             .rows_left = rows,
                             .now_ms = now_ms,
                             .unicode = text_equal(nl_langinfo(CODESET), "UTF-8") };
    int runs_left = (int)board->runs.count;
    VEC_EACH (run, &board->runs) {
        if (canvas.rows_left == 0)
            break;
        int share = MAX(canvas.rows_left / runs_left, 1);
        runs_left--;
        render_heading(&canvas, *run, board->interleaved);
        render_lanes(&canvas, *run, share - 1);
    }
    return rows - canvas.rows_left;
}
