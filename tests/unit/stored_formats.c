/* Files as released versions stored them must open whole. They also seed the fuzzers, which get no further
 * than the first check from a seed that does not. */
#include "daemon/store/history_file.h"
#include "daemon/store/journal.h"
#include "tests/test.h"

#define STORED SOURCE_DIR "/tests/fuzz/corpus/"

TEST(history_of_format_1_opens_whole)
{
    SCOPED(history_drop) struct history *history = history_read(STORED "history/after-trouble");
    ck_assert(!history->damaged && !history->from_later_version);
    ck_assert_str_eq(history->book.suite, "Shop");
    ck_assert_uint_eq(history->book.tests.count, 3);
    const struct book_trouble *flake = book_trouble(&history->book, "Shop.Cart.adds");
    ck_assert_uint_eq(flake->counts[true][TROUBLE_FLAKY], 1);
    ck_assert_str_eq(flake->error[true], "connection refused");
    ck_assert_uint_eq(history->accounts.count, 1);
    ck_assert_uint_eq(history->accounts.items[0].debts.count, 1);
    ck_assert_uint_eq(history->accounts.items[0].debts.items[0].kind, DEBT_FAILED);
}

TEST(a_journal_of_format_1_opens_whole)
{
    SCOPED(result_drop) struct result *result = NULL;
    struct error err;
    ck_assert_msg(journal_load(STORED "journal/trouble.ndjson", &result, &err) == 0, "%s", err.text);
    ck_assert_int_eq(result->stop, STOP_NONE);
    struct result_totals totals = result_totals(result);
    ck_assert_int_eq(totals.exit_code, EXIT_FAILED);
    ck_assert_int_eq(totals.verdicts[VERDICT_PASSED], 3);
    ck_assert_int_eq(totals.verdicts[VERDICT_FAILED], 1);
}
