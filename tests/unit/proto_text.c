/* Text, time and the hash map. */
#include <errno.h>

#include "proto/clock.h"
#include "proto/error.h"
#include "proto/map.h"
#include "tests/test.h"

#define MENDED "\xef\xbf\xbd"
#define BREAK "\xe2\x80\x8b"

static const struct {
    const char *bytes;
    size_t length;
    const char *clean;
} dirty[] = {
    { "plain, and longer than a word", 29, "plain, and longer than a word" },
    { "\xc3\xa5\xf0\x9f\x98\x80", 6, "\xc3\xa5\xf0\x9f\x98\x80" },
    { "before the\0and after", 20, "before the" MENDED "and after" },
    { "\xc0\x80", 2, MENDED MENDED },                       /* overlong */
    { "\xed\xb0\x80", 3, MENDED MENDED MENDED },            /* a surrogate */
    { "\xf4\x90\x80\x80", 4, MENDED MENDED MENDED MENDED }, /* past U+10FFFF */
    { "cut \xe2\x82", 6, "cut " MENDED MENDED },
};

TEST_EACH(cleaning_leaves_valid_text, LENGTH(dirty))
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    ck_assert_str_eq(text_clean(&arena, dirty[_i].bytes, dirty[_i].length), dirty[_i].clean);
}

static const struct {
    const char *text;
    enum text_lines lines;
    const char *shown;
} unsafe[] = {
    { "\x1b[2J\x7f", TEXT_ONE_LINE, "\xe2\x90\x9b[2J\xe2\x90\xa1" },
    { "\xc2\x9b"
      "2J",
      TEXT_ONE_LINE, MENDED "2J" },
    { "a\r\nb\tc\rd", TEXT_ONE_LINE,
      "a b c\xe2\x90\x8d"
      "d" },
    { "a\r\n\n b", TEXT_KEEP_LINES, "> a\n\n>  b" },
    { "x::y\n \xc2\xa0::error::z", TEXT_KEEP_LINES, "> x::y\n>  \xc2\xa0:" BREAK ":error::z" },
    { "see ###[error]", TEXT_ONE_LINE, "see ##" BREAK "#[error]" },
};

TEST_EACH(safe_text_steers_nothing, LENGTH(unsafe))
{
    AUTO_FREE char *shown = NULL;
    size_t length;
    FILE *out = open_memstream(&shown, &length);
    text_put_safe(out, unsafe[_i].text, unsafe[_i].lines, "> ");
    fclose(out);
    ck_assert_str_eq(shown, unsafe[_i].shown);
}

TEST(amounts_round_into_the_next_unit)
{
    ck_assert_str_eq(text_duration(999.4).text, "999 ms");
    ck_assert_str_eq(text_duration(999.6).text, "1.0 s");
    ck_assert_str_eq(text_duration(59990).text, "1m 00s");
    ck_assert_str_eq(text_duration(3725000).text, "1h 02m");
    ck_assert_str_eq(text_bytes(999999).text, "1.0 MB");
    ck_assert_str_eq(text_exit(-1, 6).text, "SIGABRT");
}

TEST(a_time_stamp_reads_back)
{
    ck_assert_str_eq(clock_format(1799055000250).text, "2027-01-04T09:30:00.250Z");
    ck_assert_str_eq(clock_format(7).text, "1970-01-01T00:00:00.007Z");
    ck_assert_int_eq(clock_parse("2027-01-04T09:30:00.250Z", 24), 1799055000250);
    ck_assert_int_eq(clock_parse("2027-01-04T09:30:00.2x0Z", 24), -1);
    ck_assert_int_eq(clock_parse("yesterday", 9), -1);
}

TEST(the_map_keeps_first_values_as_it_grows)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(map_drop) struct map map = { 0 };
    for (uint32_t i = 0; i < 5000; i++)
        map_add(&map, arena_printf(&arena, "key %u", i % 3000), i);
    ck_assert_uint_eq(map.count, 3000);
    ck_assert_uint_eq(map_get(&map, "key 1999"), 1999);
    ck_assert_uint_eq(map_find(&map, "key 1999", 6), 19);
    ck_assert_uint_eq(map_get(&map, "key 3000"), MAP_ABSENT);
}

TEST(an_error_about_a_very_long_path_keeps_its_cause)
{
    struct error err;
    error_write(&err, ENAMETOOLONG, "enter /%09000d", 7);
    error_prefix(&err, "run");
    ck_assert(text_starts(err.text, "run: enter /000") && text_ends(err.text, "007: File name too long"));
    assert_has(err.text, "0...0");
}
END_TEST
