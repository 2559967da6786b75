#include "client/conversation.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "client/launch.h"
#include "client/signals.h"
#include "client/view.h"
#include "proto/file.h"
#include "proto/lines.h"

struct conversation {
    const struct invocation *invocation;
    struct connection connection;
    struct view view;
    struct lines lines;
    struct arena arena;
    bool owns_run; /* it ends when this process does */
    bool greeted, done, detached;
    bool unread; /* nobody reads standard output any more */
    int write_error;
    int exit_code;
};

/* A daemon that refuses the hello closes at once, and its answer is still there to be read. */
static void send_request(const struct conversation *conversation)
{
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    message_write(&writer, &(struct message){ MESSAGE_HELLO, BOBCAT_VERSION, PROTOCOL_VERSION });
    request_write(&writer, &conversation->invocation->request);
    size_t length;
    const char *text = json_written(&writer, &length);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    signals_handle(conversation->connection.socket, conversation->owns_run);
    file_write_all(conversation->connection.socket, text, length);
    sigprocmask(SIG_SETMASK, &before, NULL);
}

static void take_message(struct conversation *conversation, const char *line, size_t length)
{
    struct message message;
    struct error err;
    arena_reset(&conversation->arena);
    if (message_read(&conversation->arena, line, length, &message, &err) < 0) {
        view_complain(&conversation->view, "the daemon sent a line that is %s", err.text);
        return;
    }
    conversation->greeted |= message.type == MESSAGE_HELLO;
    conversation->detached |= message.type == MESSAGE_DETACHED;
    conversation->done = message.type == MESSAGE_DONE;
    if (conversation->done && message.number >= 0 && message.number <= UINT8_MAX)
        conversation->exit_code = (int)message.number;
    view_message(&conversation->view, &message, line, length);
}

/* Returns false when the connection has ended. */
static bool take_lines(struct conversation *conversation)
{
    if (lines_read(&conversation->lines, conversation->connection.socket) <= 0)
        return false;
    size_t length;
    for (char *line; !conversation->done && (line = lines_next(&conversation->lines, &length));) {
        enum event_type type = event_peek(line, length);
        if (type == EVENT_UNKNOWN)
            take_message(conversation, line, length);
        else
            view_event(&conversation->view, type, line, length);
    }
    return true;
}

static void lose_reader(struct conversation *conversation)
{
    conversation->unread = true;
    if (conversation->owns_run)
        signals_cancel(SIGPIPE);
}

static void check_output(struct conversation *conversation)
{
    if (!ferror(stdout) || conversation->write_error)
        return;
    conversation->write_error = errno;
    if (errno == EPIPE)
        lose_reader(conversation);
}

/* Output gathers for as long as there is more to read. Returns true when there is. */
static bool await_input(struct conversation *conversation)
{
    struct pollfd watched[] = { { .fd = conversation->connection.socket, .events = POLLIN },
                                { .fd = conversation->unread ? -1 : STDOUT_FILENO } };
    bool idle = poll(watched, LENGTH(watched), 0) <= 0;
    int wait_ms = view_refresh(&conversation->view, idle);
    check_output(conversation);
    if (idle && (conversation->owns_run || !conversation->unread))
        poll(watched, LENGTH(watched), wait_ms);
    /* Otherwise a reader's leaving would not be noticed until there was something to say. */
    if (watched[1].revents)
        lose_reader(conversation);
    return watched[0].revents != 0;
}

/* A runner outlives its daemon and says so, so a run's silence means that the runner itself has gone. */
static void report_loss(struct conversation *conversation)
{
    struct view *view = &conversation->view;
    if (!conversation->greeted)
        view_complain(view,
                      "the daemon ended the connection without answering; run bobcatd by hand to see why");
    else if (conversation->owns_run)
        view_complain(view,
                      "the run's runner ended without an answer, as when it is killed or out of memory, so "
                      "the outcome is unknown; 'bobcatctl report' shows what was recorded");
    else
        view_complain(view, "the bobcatd process that served this command ended before it had finished");
}

static int conclude(struct conversation *conversation)
{
    view_finish(&conversation->view);
    check_output(conversation);
    if (signals_received())
        return EXIT_SIGNALLED + signals_received();
    if (conversation->unread && !conversation->done)
        return EXIT_SIGNALLED + SIGPIPE;
    if (!conversation->write_error || conversation->unread)
        return conversation->exit_code;
    /* A run's verdict stands without its commentary; any other command exists for its output. */
    view_complain(&conversation->view, "write to standard output: %s", strerror(conversation->write_error));
    return conversation->owns_run ? conversation->exit_code : EXIT_UNKNOWN;
}

static int converse(struct conversation *conversation)
{
    send_request(conversation);
    while (!conversation->done && (conversation->owns_run || !conversation->unread)) {
        if (await_input(conversation) && !take_lines(conversation)) {
            report_loss(conversation);
            break;
        }
    }
    int code = conclude(conversation);
    close(conversation->connection.socket);
    if (!conversation->detached)
        launch_await_exit(&conversation->connection);
    return code;
}

int conversation_hold(const struct invocation *invocation)
{
    const struct request *request = &invocation->request;
    struct conversation conversation = {
        .invocation = invocation,
        .owns_run =
            (request->command == COMMAND_RUN || request->command == COMMAND_SWEEP) && !request->detach,
        .exit_code = EXIT_UNKNOWN,
    };
    view_start(&conversation.view, invocation);
    struct error err;
    int code = EXIT_UNKNOWN;
    if (launch_connect(invocation, &conversation.connection, &err) < 0) {
        view_complain(&conversation.view, "%s", err.text);
    } else if (conversation.connection.socket < 0) {
        view_complain(&conversation.view, "no daemon is running");
        code = EXIT_PASSED;
    } else {
        code = converse(&conversation);
    }
    view_drop(&conversation.view);
    lines_drop(&conversation.lines);
    arena_drop(&conversation.arena);
    return code;
}
