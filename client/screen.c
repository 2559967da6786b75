#include "client/screen.h"

#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "proto/text.h"

bool screen_is_terminal(void)
{
    return isatty(STDOUT_FILENO) && !text_equal(getenv("TERM"), "dumb");
}

enum ink ink_of_level(enum level level)
{
    static const enum ink inks[N_LEVELS] = {
        [LEVEL_GOOD] = INK_GREEN, [LEVEL_WARNING] = INK_YELLOW, [LEVEL_ERROR] = INK_RED
    };
    return inks[level];
}

void screen_make_way(struct screen *screen)
{
    if (screen->covered)
        fputs(ERASE_BELOW, screen->out);
    screen->covered = false;
}

static void screen_ink(const struct screen *screen, enum ink ink)
{
    static const char *const codes[] = {
        [INK_PLAIN] = "\033[0m",   [INK_DIM] = "\033[2m",  [INK_BOLD] = "\033[1m",  [INK_GREEN] = "\033[32m",
        [INK_YELLOW] = "\033[33m", [INK_RED] = "\033[31m", [INK_CYAN] = "\033[36m",
    };
    if (screen->colour)
        fputs(codes[ink], screen->out);
}

static void put_inked(const struct screen *screen, enum ink ink, const char *text, enum text_lines lines,
                      const char *indent)
{
    if (ink != INK_PLAIN)
        screen_ink(screen, ink);
    text_put_safe(screen->out, text, lines, indent);
    if (ink != INK_PLAIN)
        screen_ink(screen, INK_PLAIN);
}

void screen_put(const struct screen *screen, enum ink ink, const char *text)
{
    put_inked(screen, ink, text, TEXT_ONE_LINE, "");
}

static void put_cut(const struct screen *screen, const char *indent, size_t count)
{
    AUTO_FREE char *note = xasprintf("[%zu more line%s in the report]", count, text_plural((int64_t)count));
    put_inked(screen, INK_DIM, note, TEXT_KEEP_LINES, indent);
    fputc('\n', screen->out);
}

static const char *skip_lines(const char *text, size_t count)
{
    for (; count > 0; count--)
        text = strchr(text, '\n') + 1;
    return text;
}

void screen_block(const struct screen *screen, enum ink ink, const char *indent, const char *text,
                  size_t most, enum block_end keep)
{
    if (!text)
        return;
    text += strspn(text, "\r\n");
    const char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    if (end == text)
        return;
    size_t lines = 1;
    for (const char *at = text; at < end; at++)
        lines += *at == '\n';
    size_t cut = lines > most ? lines - most : 0;
    if (cut > 0 && keep == BLOCK_END) {
        put_cut(screen, indent, cut);
        text = skip_lines(text, cut);
    } else if (cut > 0) {
        end = skip_lines(text, most) - 1;
        end -= end[-1] == '\r';
    }
    AUTO_FREE char *shown = xstrndup(text, (size_t)(end - text));
    put_inked(screen, ink, shown, TEXT_KEEP_LINES, indent);
    fputc('\n', screen->out);
    if (cut > 0 && keep == BLOCK_START)
        put_cut(screen, indent, cut);
}

void complain(const char *text)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_KEEP_LINES);
    fprintf(stderr, "bobcatctl: %s%s", safe, text_ends(safe, "\n") ? "" : "\n");
}
