#include "daemon/resource/network.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <string.h>

#include "proto/clock.h"
#include "proto/text.h"

/* Docker's proxy accepts a connection for a service that is not listening yet, and then closes it. So a port
 * counts as served once it has spoken, or has stayed open for a moment. */
enum { STAY_OPEN_MS = 250, ANSWER_MS = 10 * 1000, HTTP_PORT = 80, STATUS_AT = sizeof "HTTP/1.1" };

struct network_probe {
    struct bufferevent *connection;
    bool http, connected;
    network_fn *done;
    void *user;
};

static void set_host(struct network_target *target, const char *host, size_t length)
{
    size_t bracket = length >= 2 && host[0] == '[' && host[length - 1] == ']';
    snprintf(target->host, sizeof target->host, "%.*s", (int)(length - 2 * bracket), host + bracket);
}

int network_parse_tcp(const char *text, struct network_target *ret, struct error *err)
{
    const char *colon = strrchr(text, ':');
    char *end;
    unsigned long port = strtoul(colon ? colon + 1 : text, &end, 10);
    if (*end || port == 0 || port > UINT16_MAX || colon == text)
        return error_set(err, 0, "'%s' is not a PORT or HOST:PORT", text);
    *ret = (struct network_target){ .host = "127.0.0.1", .port = (unsigned)port };
    if (colon)
        set_host(ret, text, (size_t)(colon - text));
    return 0;
}

static int target_of(const struct evhttp_uri *uri, struct network_target *ret, struct error *err)
{
    const char *scheme = evhttp_uri_get_scheme(uri), *host = evhttp_uri_get_host(uri);
    const char *path = evhttp_uri_get_path(uri), *query = evhttp_uri_get_query(uri);
    if (!scheme || strcasecmp(scheme, "http") != 0 || !host || !*host || evhttp_uri_get_userinfo(uri))
        return error_set(err, 0,
                         "an http probe takes http://HOST[:PORT]/PATH; for TLS or a password, use a command");
    *ret =
        (struct network_target){ .port = evhttp_uri_get_port(uri) < 0 ? HTTP_PORT
                                                                      : (unsigned)evhttp_uri_get_port(uri) };
    set_host(ret, host, strlen(host));
    size_t length = (size_t)snprintf(ret->request, sizeof ret->request,
                                     "GET %s%s%s HTTP/1.1\r\nHost: %s:%u\r\nConnection: close\r\n\r\n",
                                     *path ? path : "/", query ? "?" : "", query ?: "", host, ret->port);
    return length < sizeof ret->request ? 0 : error_set(err, 0, "the http probe's address is too long");
}

int network_parse_url(const char *text, struct network_target *ret, struct error *err)
{
    struct evhttp_uri *uri = evhttp_uri_parse(text);
    if (!uri)
        return error_set(err, 0, "the http probe's address is not a URL");
    int status = target_of(uri, ret, err);
    evhttp_uri_free(uri);
    return status;
}

bool network_is_address(const char *host)
{
    struct in6_addr address;
    return inet_pton(AF_INET, host, &address) > 0 || inet_pton(AF_INET6, host, &address) > 0;
}

static void on_answer(struct bufferevent *connection, void *user)
{
    struct network_probe *probe = user;
    char line[sizeof "HTTP/1.1 200"] = "";
    bufferevent_read(connection, line, sizeof line - 1);
    bufferevent_setcb(connection, NULL, NULL, NULL, NULL);
    if (probe->http && !text_starts(line, "HTTP/1."))
        probe->done(probe->user, "the answer is not HTTP", 0);
    else
        probe->done(probe->user, NULL, probe->http ? (unsigned)strtoul(line + STATUS_AT, NULL, 10) : 0);
}

static void on_change(struct bufferevent *connection, short what, void *user)
{
    struct network_probe *probe = user;
    if (what & BEV_EVENT_CONNECTED) {
        struct timeval wait = clock_timeval(probe->http ? ANSWER_MS : STAY_OPEN_MS);
        probe->connected = true;
        bufferevent_set_timeouts(connection, &wait, NULL);
        bufferevent_enable(connection, EV_READ);
        if (what == BEV_EVENT_CONNECTED)
            return;
    }
    const char *failure = probe->connected ? "the connection was closed at once" : "no connection";
    if (what & BEV_EVENT_TIMEOUT)
        failure = probe->connected && !probe->http ? NULL : "no answer";
    bufferevent_setcb(connection, NULL, NULL, NULL, NULL);
    probe->done(probe->user, failure, 0);
}

struct network_probe *network_probe_start(struct event_base *base, const char *address,
                                          const struct network_target *target, network_fn *done, void *user)
{
    struct network_probe *probe = xcalloc(1, sizeof *probe);
    *probe = (struct network_probe){ .http = *target->request, .done = done, .user = user };
    probe->connection =
        must_have(bufferevent_socket_new(base, -1, BEV_OPT_CLOSE_ON_FREE | BEV_OPT_DEFER_CALLBACKS));
    struct timeval wait = clock_timeval(ANSWER_MS);
    bufferevent_set_timeouts(probe->connection, NULL, &wait);
    bufferevent_setcb(probe->connection, on_answer, NULL, on_change, probe);
    bufferevent_setwatermark(probe->connection, EV_READ, probe->http ? strlen("HTTP/1.1 200") : 0, BUFSIZ);
    bufferevent_write(probe->connection, target->request, strlen(target->request));

    AUTO_FREE char *place = xasprintf(strchr(address, ':') ? "[%s]:%u" : "%s:%u", address, target->port);
    struct sockaddr_storage peer;
    int size = sizeof peer;
    if (evutil_parse_sockaddr_port(place, (struct sockaddr *)&peer, &size) < 0 ||
        bufferevent_socket_connect(probe->connection, (struct sockaddr *)&peer, size) < 0)
        bufferevent_trigger_event(probe->connection, BEV_EVENT_ERROR, BEV_TRIG_DEFER_CALLBACKS);
    return probe;
}

void network_probe_drop(struct network_probe **probe)
{
    if (!*probe)
        return;
    bufferevent_free((*probe)->connection);
    free(MOVE(*probe));
}
