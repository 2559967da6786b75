#include "client/live.h"

#include <locale.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "proto/clock.h"
#include "proto/file.h"

/* A character that the terminal thinks wider than we do must not start a new row. */
#define FRAME_START "\033[?25l\033[?7l\r\033[K"
#define FRAME_END "\r\033[?7h\033[?25h"

enum { USUAL_COLUMNS = 80, USUAL_ROWS = 24 };

static volatile sig_atomic_t drawn, echo_is_off;

bool live_possible(void)
{
    if (!screen_is_terminal())
        return false;
    setlocale(LC_CTYPE, "");
    return true;
}

static bool in_foreground(void)
{
    pid_t group = tcgetpgrp(STDOUT_FILENO);
    return group < 0 || group == getpgrp();
}

/* An echoed Enter would move the cursor into the view. What is typed still waits for the shell. */
static void set_echo(bool on)
{
    struct termios modes;
    if (echo_is_off != on || tcgetattr(STDOUT_FILENO, &modes) < 0 || (!on && !(modes.c_lflag & ECHO)))
        return;
    modes.c_lflag = on ? modes.c_lflag | ECHO : modes.c_lflag & ~(tcflag_t)ECHO;
    echo_is_off = true;
    tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
    echo_is_off = !on;
}

static struct live_size terminal_size(void)
{
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct live_size){ size.ws_col ?: USUAL_COLUMNS, size.ws_row ?: USUAL_ROWS };
}

void live_draw(struct screen *screen, const struct board *board)
{
    fflush(screen->out);
    if (!in_foreground()) {
        screen->covered = false;
        drawn = false;
        return;
    }
    AUTO_FREE char *frame = NULL;
    size_t length;
    struct screen draft = { .out = must_have(open_memstream(&frame, &length)), .colour = screen->colour };
    fputs(FRAME_START, draft.out);
    int rows = live_render(&draft, board, terminal_size(), clock_now_ms());
    if (rows > 0)
        fprintf(draft.out, "\033[J\033[%dA", rows);
    fputs(FRAME_END, draft.out);
    fclose(draft.out);

    /* Ctrl-Z must not erase from the middle of a frame. */
    sigset_t suspension, before;
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigprocmask(SIG_BLOCK, &suspension, &before);
    set_echo(false);
    screen->covered = rows > 0;
    drawn = rows > 0;
    file_write_all(STDOUT_FILENO, frame, length);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

void live_erase(struct screen *screen)
{
    screen_make_way(screen);
    fflush(screen->out);
    drawn = false;
    live_erase_now();
}

void live_erase_now(void)
{
    if ((drawn || echo_is_off) && in_foreground()) {
        set_echo(true);
        file_write_all(STDOUT_FILENO, ERASE_BELOW, drawn ? strlen(ERASE_BELOW) : 0);
    }
    drawn = false;
}
