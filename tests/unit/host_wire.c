#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/host/frames.h"
#include "daemon/host/message.h"
#include "daemon/host/port.h"
#include "proto/text.h"
#include "tests/test.h"

static struct buffer heard;
static struct error err;

static int on_node(void *user, struct node *node, struct error *error)
{
    (void)user, (void)error;
    buffer_printf(&heard, "[%s %s %s %g %d", node->uid, node->display, node->state, node->duration_ms,
                  node->line);
    VEC_EACH (trait, &node->traits)
        buffer_printf(&heard, " %s=%s", trait->key, trait->value);
    buffer_printf(&heard, " %s %s]", node->parent ? node->parent : "-", node->error ? node->error : "-");
    return 0;
}

static struct message_reader reader = { .on_node = on_node };

static int on_token(void *user, const struct json_token *token, struct error *error)
{
    (void)user;
    return message_take(&reader, token, error);
}

static int on_frame_end(void *user, struct error *error)
{
    (void)user, (void)error;
    buffer_printf(&heard, "<%d %s>", (int)reader.message.id,
                  reader.message.error ? reader.message.error : "-");
    message_clear(&reader);
    return 0;
}

static struct frames frames = { .on_token = on_token, .on_frame_end = on_frame_end };

static int feed(const char *bytes, size_t length, size_t piece)
{
    for (size_t at = 0; at < length; at += piece)
        if (frames_feed(&frames, bytes + at, length - at < piece ? length - at : piece, &err) < 0)
            return -1;
    return 0;
}

/* `json` has ' for each ". */
static int feed_message(const char *json, size_t piece)
{
    AUTO_FREE char *frame = xasprintf("Content-Length: %zu\r\nContent-Type: x\r\n\r\n%s", strlen(json), json);
    for (char *quote = frame; (quote = strchr(quote, '\''));)
        *quote = '"';
    return feed(frame, strlen(frame), piece);
}

static const size_t pieces[] = { 1, 2, 7, 4096 };

TEST_EACH(messages_survive_any_cut_and_any_order_of_keys, LENGTH(pieces))
{
    ck_assert_int_eq(
        feed_message("{'params':{'changes':[{'parent':'p','node':{'traits':[{'A':'1'},{'A':'2'}],"
                     "'execution-state':'failed','other':{'uid':'inner'},'uid':'u1',"
                     "'display-name':'\\ud83d\\udc08\\u0000x','time.duration-ms':1.5,"
                     "'location.line-start':7,'error.message':null}},"
                     "{'node':{'uid':'group'}},{'node':{'uid':'u2','execution-state':'passed'}}]},"
                     "'method':'testing/testUpdates/tests'}",
                     pieces[_i]),
        0);
    ck_assert_int_eq(feed_message("{'error':{'code':0,'message':'boom'},'id':2}", pieces[_i]), 0);
    ck_assert_str_eq(heard.bytes,
                     "[u1 🐈\uFFFDx failed 1.5 7 A=1 A=2 p -][u2 u2 passed -1 -1 - -]<0 -><2 boom>");
}

TEST(a_node_is_passed_on_before_its_frame_ends)
{
    const char start[] =
        "Content-Length: 500000000\r\n\r\n"
        "{\"params\":{\"changes\":[{\"node\":{\"uid\":\"u\",\"execution-state\":\"passed\"}},";
    ck_assert_int_eq(feed(start, strlen(start), 4096), 0);
    assert_has(buffer_text(&heard), "[u u passed");
}

/* Parsed afresh at each piece, this string would take hours. */
TEST(a_huge_text_keeps_both_its_ends)
{
    enum { LENGTH_OF_TEXT = 32 * 1024 * 1024 };
    AUTO_FREE char *filler = memset(xcalloc(LENGTH_OF_TEXT + 1, 1), 'x', LENGTH_OF_TEXT);
    AUTO_FREE char *json = xasprintf("{'params':{'changes':[{'node':{'uid':'u','execution-state':'failed','"
                                     "error.message':'head%stail'}}]}}",
                                     filler);
    ck_assert_int_eq(feed_message(json, 64), 0);
    ck_assert_uint_lt(heard.length, MESSAGE_TEXT_MOST_BYTES + 100);
    assert_has(heard.bytes, "headxxx");
    assert_has(heard.bytes, " cut]\n");
    assert_has(heard.bytes, "xxxtail");
}

static const struct {
    const char *bytes, *complaint;
} nonsense[] = {
    { "HTTP/1.1 400", "expected a Content-Length header, not 'HTTP/1.1 400'" },
    { "Content-Type: x\r\n\r\n", "expected a Content-Length" },
    { "Content-Length: -1\r\n\r\n", "expected a Content-Length" },
    { "Content-Length: 0\r\n\r\n", "expected a Content-Length" },
    { "Content-Length: 536870913\r\n\r\n", "over the limit of 512 MiB" },
    { "Content-Length: 99999999999999999999999\r\n\r\n", "over the limit of 512 MiB" },
    { "Content-Length: 2\r\n\r\n[]", "not a JSON object" },
    { "Content-Length: 3\r\n\r\n{\"a", "not valid JSON" },
    { "Content-Length: 4\r\n\r\n{}{}", "not valid JSON" },
    { "Content-Length: 27\r\n\r\n{\"params\":{\"changes\":[{}]}}", "a test has no uid" },
    { "Content-Length: 999\r\n\r\n{\"a\":[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
      "more than 64 deep" },
};

TEST_EACH(nonsense_is_refused_at_once, LENGTH(nonsense))
{
    ck_assert_int_eq(feed(nonsense[_i].bytes, strlen(nonsense[_i].bytes), 4096), -1);
    assert_has(err.text, nonsense[_i].complaint);
}

TEST(frames_are_written_in_ascii)
{
    frame_write(&heard, "\"ö🐈\"", strlen("\"ö🐈\""));
    ck_assert_str_eq(heard.bytes, "Content-Length: 20\r\n\r\n\"\\u00f6\\ud83d\\udc08\"");
}

static int connect_to(unsigned port)
{
    struct sockaddr_in address = { AF_INET, htons((uint16_t)port), { htonl(INADDR_LOOPBACK) }, { 0 } };
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

TEST(only_a_live_connection_of_our_own_user_is_accepted)
{
    enum { NOBODY = 65534 };
    unsigned port = 0;
    int accepted = 0, listener = port_open(&port, &err);
    close(connect_to(port));
    /* Only root can be someone else. */
    if (geteuid() == 0) {
        ck_assert_int_eq(seteuid(NOBODY), 0);
        connect_to(port);
        ck_assert_int_eq(seteuid(0), 0);
    }
    ck_assert_int_eq(port_accept(listener, &accepted, &err), 0);
    ck_assert_int_eq(accepted, -1);
    connect_to(port);
    ck_assert_int_eq(port_accept(listener, &accepted, &err), 0);
    ck_assert_int_ge(accepted, 0);
}
