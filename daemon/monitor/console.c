#include "daemon/monitor/console.h"

#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/dns.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <string.h>
#include <sys/queue.h>

#include "proto/clock.h"

enum {
    MOST_IN_BATCH = 200,
    MOST_FAILURES = 3,
    PROGRESS_BYTES = 4 << 20,
    QUEUE_BYTES = 16 << 20,
    ANSWER_BYTES = 64 << 10,
    PING_SECONDS = 2,
    POST_SECONDS = 10,
    HTTP_PORT = 80,
};

enum console_state { CONSOLE_FINDING, CONSOLE_OPEN, CONSOLE_GONE };
enum vintage { VINTAGE_UNKNOWN, VINTAGE_NEW, VINTAGE_OLD };

struct post {
    STAILQ_ENTRY(post) link;
    enum audience audience;
    size_t length;
    char json[];
};

struct console {
    struct event_base *base;
    struct event *turn; /* all work starts from here, never from inside one of libevent's callbacks */
    char *authority, *path;
    uint16_t port;

    struct evdns_base *resolver;
    struct evdns_getaddrinfo_request *lookup;
    struct evutil_addrinfo *addresses, *untried;
    char address[NI_MAXHOST];
    struct evhttp_connection *connection;

    enum console_state state;
    enum vintage vintage;
    bool waiting, hurried;
    int64_t asked_ms;   /* when the latest look-up or request began */
    enum audience sent; /* of the batch that is being waited for */
    unsigned failures;
    STAILQ_HEAD(, post) queue;
    size_t queued_bytes;
    size_t queued_for_all; /* posts for every console */
};

static void take_turn(struct console *console)
{
    event_active(console->turn, 0, 0);
}

static void disconnect(struct console *console)
{
    if (console->connection)
        evhttp_connection_free(MOVE(console->connection));
    console->waiting = false;
}

static void dequeue(struct console *console)
{
    struct post *post = STAILQ_FIRST(&console->queue);
    STAILQ_REMOVE_HEAD(&console->queue, link);
    console->queued_bytes -= post->length;
    console->queued_for_all -= post->audience == FOR_EVERY_CONSOLE;
    free(post);
}

static void give_up(struct console *console)
{
    console->state = CONSOLE_GONE;
    disconnect(console);
    while (!STAILQ_EMPTY(&console->queue))
        dequeue(console);
}

static void note_ingest(struct console *console, int status, bool accepted)
{
    bool refused = status >= HTTP_BADREQUEST && console->sent == FOR_NEW_CONSOLES &&
                   (status < HTTP_INTERNAL || console->vintage == VINTAGE_UNKNOWN);
    if (refused)
        console->vintage = VINTAGE_OLD;
    else if (accepted && console->sent == FOR_NEW_CONSOLES)
        console->vintage = VINTAGE_NEW;
    console->failures = accepted ? 0 : console->failures + !refused;
}

static void on_answer(struct evhttp_request *request, void *user)
{
    struct console *console = user;
    int status = request ? evhttp_request_get_response_code(request) : 0;
    bool accepted = status / 100 == 2;
    console->waiting = false;
    if (console->state == CONSOLE_OPEN)
        note_ingest(console, status, accepted);
    else if (accepted)
        console->state = CONSOLE_OPEN;
    take_turn(console);
}

static void send_request(struct console *console, struct evhttp_request *request, enum evhttp_cmd_type verb,
                         const char *endpoint)
{
    if (!console->connection) {
        console->connection =
            must_have(evhttp_connection_base_new(console->base, NULL, console->address, console->port));
        evhttp_connection_set_max_headers_size(console->connection, ANSWER_BYTES);
        evhttp_connection_set_max_body_size(console->connection, ANSWER_BYTES);
    }
    evhttp_connection_set_timeout(console->connection, verb == EVHTTP_REQ_GET ? PING_SECONDS : POST_SECONDS);
    evhttp_add_header(evhttp_request_get_output_headers(request), "Host", console->authority);
    AUTO_FREE char *target = xasprintf("%s/api/%s", console->path, endpoint);
    console->waiting = true;
    console->asked_ms = clock_monotonic_ms();
    if (evhttp_make_request(console->connection, request, verb, target) < 0) {
        give_up(console);
        return;
    }
    int fd = bufferevent_getfd(evhttp_connection_get_bufferevent(console->connection));
    if (fd >= 0) {
        evutil_make_socket_closeonexec(fd);
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
    }
}

/* evhttp tries only a name's first address, and `localhost` often has two. */
static void ping_next_address(struct console *console)
{
    const struct evutil_addrinfo *next = console->untried;
    disconnect(console);
    if (!next || getnameinfo(next->ai_addr, next->ai_addrlen, console->address, sizeof console->address, NULL,
                             0, NI_NUMERICHOST) != 0) {
        give_up(console);
        return;
    }
    console->untried = next->ai_next;
    send_request(console, must_have(evhttp_request_new(on_answer, console)), EVHTTP_REQ_GET, "ping");
}

static bool is_taken(const struct console *console, enum audience audience)
{
    if (audience == FOR_EVERY_CONSOLE)
        return true;
    return !console->hurried &&
           console->vintage != (audience == FOR_NEW_CONSOLES ? VINTAGE_OLD : VINTAGE_NEW);
}

/* Drops what this console turned out not to need. */
static const struct post *next_post(struct console *console)
{
    while (!STAILQ_EMPTY(&console->queue) && !is_taken(console, STAILQ_FIRST(&console->queue)->audience))
        dequeue(console);
    return STAILQ_FIRST(&console->queue);
}

static void send_batch(struct console *console)
{
    const struct post *post = next_post(console);
    if (!post)
        return;
    struct evhttp_request *request = must_have(evhttp_request_new(on_answer, console));
    struct evbuffer *body = evhttp_request_get_output_buffer(request);
    bool is_new = post->audience == FOR_NEW_CONSOLES;
    console->sent = post->audience;
    for (int count = 0; post && (post->audience == FOR_NEW_CONSOLES) == is_new && count < MOST_IN_BATCH;
         count++) {
        evbuffer_add_printf(body, count == 0 ? "{\"events\":[" : ",");
        evbuffer_add(body, post->json, post->length);
        dequeue(console);
        post = next_post(console);
    }
    evbuffer_add_printf(body, "]}");
    evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type", "application/json");
    send_request(console, request, EVHTTP_REQ_POST, "ingest");
}

static void on_turn(evutil_socket_t fd, short what, void *user)
{
    struct console *console = user;
    (void)fd, (void)what;
    if (console->waiting || console->lookup)
        return;
    if (console->failures >= MOST_FAILURES)
        give_up(console);
    else if (console->state == CONSOLE_FINDING)
        ping_next_address(console);
    else
        send_batch(console);
}

static void on_addresses(int failure, struct evutil_addrinfo *addresses, void *user)
{
    struct console *console = user;
    if (failure == EVUTIL_EAI_CANCEL)
        return;
    console->lookup = NULL;
    console->addresses = console->untried = addresses;
    take_turn(console);
}

/* getaddrinfo would hold up the run for as long as a name server takes. */
static void look_up(struct console *console, const char *host)
{
    size_t bracket = host[0] == '[';
    AUTO_FREE char *name = xstrndup(host + bracket, strlen(host) - 2 * bracket);
    console->resolver = evdns_base_new(console->base, EVDNS_BASE_DISABLE_WHEN_INACTIVE);
    evdns_base_resolv_conf_parse(must_have(console->resolver), DNS_OPTIONS_ALL, "/etc/resolv.conf");
    struct evutil_addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_protocol = IPPROTO_TCP };
    console->asked_ms = clock_monotonic_ms();
    console->lookup = evdns_getaddrinfo(console->resolver, name, NULL, &hints, on_addresses, console);
}

static struct console *console_at(struct event_base *base, const struct evhttp_uri *uri)
{
    const char *scheme = evhttp_uri_get_scheme(uri);
    const char *host = evhttp_uri_get_host(uri);
    if (!scheme || strcasecmp(scheme, "http") != 0 || !host || !*host)
        return NULL;
    struct console *console = xcalloc(1, sizeof *console);
    console->base = base;
    console->turn = must_have(event_new(base, -1, 0, on_turn, console));
    console->port = (uint16_t)(evhttp_uri_get_port(uri) < 0 ? HTTP_PORT : evhttp_uri_get_port(uri));
    console->authority = xasprintf("%s:%u", host, console->port);
    const char *path = evhttp_uri_get_path(uri);
    console->path = xstrndup(path, strlen(path) - text_ends(path, "/"));
    STAILQ_INIT(&console->queue);
    look_up(console, host);
    return console;
}

struct console *console_new(struct event_base *base, const char *url)
{
    struct evhttp_uri *uri = evhttp_uri_parse(url);
    if (!uri)
        return NULL;
    struct console *console = console_at(base, uri);
    evhttp_uri_free(uri);
    return console;
}

bool console_is_heard(const struct console *console)
{
    return console->state != CONSOLE_GONE;
}

bool console_wants(const struct console *console, enum audience audience)
{
    return console_is_heard(console) && is_taken(console, audience) &&
           (audience == FOR_EVERY_CONSOLE || console->queued_bytes < PROGRESS_BYTES);
}

void console_post(struct console *console, enum audience audience, const char *json, size_t length)
{
    if (!console_wants(console, audience))
        return;
    while (console->queued_bytes > QUEUE_BYTES)
        dequeue(console);
    struct post *post = xcalloc(1, sizeof *post + length);
    post->audience = audience;
    post->length = length;
    memcpy(post->json, json, length);
    STAILQ_INSERT_TAIL(&console->queue, post, link);
    console->queued_bytes += length;
    console->queued_for_all += audience == FOR_EVERY_CONSOLE;
    if (!console->waiting)
        take_turn(console);
}

bool console_is_busy(const struct console *console)
{
    return console->waiting || !STAILQ_EMPTY(&console->queue);
}

int64_t console_silence_ms(const struct console *console)
{
    return console->waiting || console->lookup ? clock_monotonic_ms() - console->asked_ms : 0;
}

void console_hurry(struct console *console)
{
    console->hurried = true;
    while (console->queued_for_all > MOST_IN_BATCH)
        dequeue(console);
    if (console->state != CONSOLE_OPEN || !next_post(console)) {
        give_up(console);
        return;
    }
    disconnect(console);
    take_turn(console);
}

static void on_lookup_cancelled(evutil_socket_t fd, short what, void *resolver)
{
    (void)fd, (void)what;
    evdns_base_free(resolver, 0);
}

/* A cancelled look-up still uses its resolver in the loop's next turn. */
static void drop_resolver(struct console *console)
{
    if (!console->lookup) {
        evdns_base_free(console->resolver, 0);
        return;
    }
    evdns_getaddrinfo_cancel(console->lookup);
    struct timeval later = clock_timeval(1);
    event_base_once(console->base, -1, EV_TIMEOUT, on_lookup_cancelled, console->resolver, &later);
}

void console_drop(struct console **console)
{
    struct console *own = MOVE(*console);
    if (!own)
        return;
    give_up(own);
    drop_resolver(own);
    if (own->addresses)
        evutil_freeaddrinfo(own->addresses);
    event_free(own->turn);
    free(own->authority);
    free(own->path);
    free(own);
}
