/* daemon/monitor/console.h: the connection to one console, and the bounded queue in front of it.
 * Nothing here blocks, and a console that does not answer is given up on without a word. */
#pragma once
#include <event2/event.h>
#include <stdbool.h>

/* A console refuses a whole batch for one type that it does not know, so audiences never share a batch. */
enum audience {
    FOR_EVERY_CONSOLE,
    FOR_NEW_CONSOLES,
    FOR_OLD_CONSOLES /* a stand-in, for a console that has refused what new ones take */
};

struct console;

/* Null unless `url` is http://HOST[:PORT][/PATH]. */
struct console *console_new(struct event_base *base, const char *url);
/* False once the console has been given up on. */
bool console_is_heard(const struct console *console);
/* False when a post would be dropped. One for every console never is: in a full queue, the oldest
 * make way. */
bool console_wants(const struct console *console, enum audience audience);
/* One JSON object. */
void console_post(struct console *console, enum audience audience, const char *json, size_t length);
bool console_is_busy(const struct console *console);
/* How long it has kept a request waiting. */
int64_t console_silence_ms(const struct console *console);
/* Stops waiting for an answer, and sends one last batch: the newest of what is for every console. */
void console_hurry(struct console *console);
void console_drop(struct console **console);
