#include "client/signals.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "client/live.h"
#include "proto/clock.h"
#include "proto/request.h"

enum { ECHO_MS = 250 };

static const int endings[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

static struct {
    int socket;
    bool cancels;
    char lines[LENGTH(endings)][100];
    int64_t first_at_ms;
    volatile sig_atomic_t first;
} state;

static void send_cancel(int number)
{
    for (size_t i = 0; i < LENGTH(endings); i++)
        if (endings[i] == number)
            send(state.socket, state.lines[i], strlen(state.lines[i]), MSG_DONTWAIT | MSG_NOSIGNAL);
}

void signals_cancel(int signal)
{
    if (state.first)
        return;
    state.first = signal;
    state.first_at_ms = clock_monotonic_ms();
    send_cancel(signal);
}

/* timeout(1) signals its child and then its group, and a closing terminal hangs up twice. */
static bool is_echo(int number)
{
    return number == state.first && number != SIGINT && clock_monotonic_ms() - state.first_at_ms < ECHO_MS;
}

static void on_ending(int number)
{
    int saved = errno;
    if (!state.cancels || (state.first && !is_echo(number))) {
        if (state.cancels)
            send_cancel(number);
        live_erase_now();
        _exit(EXIT_SIGNALLED + number);
    }
    signals_cancel(number);
    errno = saved;
}

static void on_suspend(int number)
{
    (void)number;
    int saved = errno;
    live_erase_now();
    raise(SIGSTOP);
    errno = saved;
}

static void handle(int number, void (*handler)(int))
{
    struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;
    sigfillset(&action.sa_mask);
    sigaction(number, NULL, &before);
    /* nohup means it; a shell that ignores SIGINT for a background job only fears the keyboard. */
    if (before.sa_handler != SIG_IGN || number == SIGINT)
        sigaction(number, &action, NULL);
}

void signals_handle(int socket, bool cancels)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    state.socket = socket;
    state.cancels = cancels;
    for (size_t i = 0; i < LENGTH(endings); i++) {
        AUTO_FREE char *reason = endings[i] == SIGPIPE
                                     ? xstrdup("the client's output was closed")
                                     : xasprintf("the client got SIG%s", sigabbrev_np(endings[i]));
        json_writer_clear(&writer);
        message_write(&writer, &(struct message){ .type = MESSAGE_CANCEL, .text = reason });
        snprintf(state.lines[i], sizeof state.lines[i], "%s", json_written(&writer, NULL));
    }
    for (size_t i = 0; i < LENGTH(endings); i++)
        handle(endings[i], endings[i] == SIGPIPE ? SIG_IGN : on_ending);
    handle(SIGTSTP, on_suspend);
}

int signals_received(void)
{
    return state.first;
}
