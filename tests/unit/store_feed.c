#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include "daemon/store/feed.h"
#include "proto/file.h"
#include "tests/test.h"

static struct event_base *base;
static struct feed *feed;
static int ends[2], changes[2];

static void on_change(void *user, enum feed_state state)
{
    (void)user;
    changes[state]++;
}

static void begin(void)
{
    signal(SIGPIPE, SIG_IGN);
    base = event_base_new();
    ck_assert_int_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    feed = feed_new(base, ends[0], on_change, NULL);
}

static void end(void)
{
    feed_drop(&feed);
    event_base_free(base);
}

__attribute__((constructor)) static void use_feed(void)
{
    test_fixture(begin, end);
}

static int file_of(const char *text)
{
    int fd = memfd_create("journal", 0);
    ck_assert_int_eq(file_write_all(fd, text, strlen(text)), 0);
    return fd;
}

static int lowest_free_descriptor(void)
{
    AUTO_CLOSE int fd = dup(ends[0]);
    return fd;
}

static void assert_received(const char *expected)
{
    SCOPED(buffer_drop) struct buffer all = { 0 };
    char chunk[65536];
    for (ssize_t got = 1; got > 0 || !feed_idle(feed);) {
        event_base_loop(base, EVLOOP_NONBLOCK);
        if ((got = read(ends[1], chunk, sizeof chunk)) > 0)
            buffer_add(&all, chunk, (size_t)got);
    }
    ck_assert_msg(strcmp(buffer_text(&all), expected) == 0, "got %.200s", buffer_text(&all));
}

TEST(bytes_and_files_go_out_in_order_after_the_file_is_closed)
{
    int one = file_of("abcdef"), two = file_of("ABCDEF");
    feed_add_file(feed, one, 0, 2);
    feed_add_file(feed, two, 2, 4);
    feed_add_bytes(feed, "-", 1);
    feed_add_file(feed, two, 4, 6);
    feed_add_file(feed, two, 0, 1);
    close(one);
    close(two);
    ck_assert_int_eq(changes[FEED_DRAINED], 0);
    assert_received("abCD-EFA");
    ck_assert_int_eq(changes[FEED_DRAINED], 1);
}

TEST(a_reader_that_stops_costs_one_descriptor_and_no_memory)
{
    enum { SIZE = 2 * 1000 * 1000, STEP = 1000 };
    AUTO_FREE char *text = xasprintf("%*s", SIZE, "end");
    int fd = file_of(text), before = lowest_free_descriptor();
    for (off_t at = 0; at < SIZE; at += STEP) {
        feed_add_file(feed, fd, at, at + STEP);
        event_base_loop(base, EVLOOP_NONBLOCK);
    }
    ck_assert(!feed_idle(feed));
    ck_assert_uint_eq(feed_backlog(feed), 0);
    ck_assert_int_eq(lowest_free_descriptor(), before + 1);
    assert_received(text);
}

TEST(the_backlog_counts_what_waits_in_memory)
{
    AUTO_FREE char *text = xasprintf("%*s", 1000 * 1000, "end");
    feed_add_bytes(feed, text, strlen(text));
    ck_assert_uint_eq(feed_backlog(feed), strlen(text));
    assert_received(text);
    ck_assert_uint_eq(feed_backlog(feed), 0);
}

TEST(a_file_is_still_sent_with_no_descriptor_to_spare)
{
    int fd = file_of("abcdef");
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ (rlim_t)lowest_free_descriptor(), limit.rlim_max });
    feed_add_file(feed, fd, 1, 5);
    setrlimit(RLIMIT_NOFILE, &limit);
    assert_received("bcde");
}

TEST_EACH(a_reader_that_left_or_a_file_that_shrank_breaks_it_once, 2)
{
    if (_i == 0)
        close(ends[1]);
    feed_add_file(feed, file_of("abc"), 0, 6);
    event_base_dispatch(base);
    feed_add_bytes(feed, "more", 4);
    event_base_dispatch(base);
    ck_assert(feed_idle(feed) && changes[FEED_BROKEN] == 1 && changes[FEED_DRAINED] == 0);
}
