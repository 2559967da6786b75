/* daemon/result/ledger.h: the sum of many runs' digests, a book for each suite and framework.
 * A flake is a failure with retries off and a flake with them on, so the two are counted apart: every array
 * of N_MODES is indexed by whether retries were on. A book's size depends on its tests, not on its runs. */
#pragma once
#include "daemon/result/digest.h"
#include "daemon/result/key_map.h"

enum { N_MODES = 2 };

/* History stores these as they are. */
struct book_test {
    uint64_t key;
    uint32_t family;
    float ms;                       /* negative when unknown */
    uint32_t first_seen, last_seen; /* as the book's `serial` was then */
    uint32_t runs[N_MODES];         /* in which it ran */
};

/* Of a test that was ever less than clean. */
struct book_trouble {
    const char *name;
    const char *error[N_MODES]; /* of the first attempt that went wrong, in the latest such run; may be "" */
    uint32_t counts[N_MODES][N_TROUBLES];
};

/* Empty when zeroed. */
struct book {
    const char *suite, *framework; /* the framework may be null */
    uint32_t serial;               /* how many runs have discovered tests */
    struct tally tallies[N_MODES];
    VEC(struct book_test) tests;
    VEC(struct book_trouble) troubles;
    struct key_map test_places, trouble_places;
    struct arena arena;
};

/* Add runs in the order in which they ran. */
void book_add(struct book *book, const struct digest *digest);
/* Forgets tests that are no longer discovered: at once when new rows have taken their place, else in time.
 * Until book_index, nothing can be found or added. */
void book_forget(struct book *book);
/* After `tests` or `troubles` were changed from outside. */
void book_index(struct book *book);
/* Null when it is not there. */
const struct book_test *book_test(const struct book *book, uint64_t key);
const struct book_trouble *book_trouble(const struct book *book, const char *name);
void book_drop(struct book *book);

/* Empty when zeroed. */
struct ledger {
    VEC(struct book) books;
};

const struct book *ledger_find(const struct ledger *ledger, const char *suite, const char *framework);
void ledger_add(struct ledger *ledger, const struct result *result);
void ledger_drop(struct ledger *ledger);
