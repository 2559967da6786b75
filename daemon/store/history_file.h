/* daemon/store/history_file.h: one suite's history, and the file that holds it:
 * STATE/history/REPOSITORY/SUITE, each part a hash. It is this machine's alone, so it is kept as the machine
 * lays it out, behind a format number and a checksum. */
#pragma once
#include "daemon/result/ledger.h"
#include "daemon/store/history.h"

enum { HISTORY_FORMAT = 1 };

/* A test that has yet to pass in a worktree. Each is worse than those before it. */
enum debt_kind { DEBT_NONE, DEBT_NOT_RUN, DEBT_FAILED };

struct debt {
    uint64_t key;
    uint32_t family;
    uint32_t last_seen; /* the book's serial, when this worktree last discovered the test */
    uint64_t kind;      /* an enum debt_kind, wide so that no padding is stored */
};
typedef VEC(struct debt) debt_vec;

/* What one executable owes. */
struct account {
    const char *worktree, *program;
    bool false_start; /* its last run ended before selecting, so any test may have been meant */
    debt_vec debts;
};

struct history {
    struct book book; /* whose arena holds every string */
    struct history_figures figures;
    VEC(struct account) accounts; /* the one that ran last is last */

    const char *worktree, *program; /* that it was loaded for */
    bool damaged;                   /* there was a file, and nothing could be taken from it */
    bool from_later_version;
};

char *history_folder(const char *state_folder, const char *repository);
char *history_path(const char *state_folder, const struct history_key *key);
/* Never null: see `damaged`. */
struct history *history_read(const char *path);
/* For a fuzzer, which cannot make a checksum fit. */
struct history *history_read_unchecked(const char *path);
int history_write(const struct history *history, const char *path, struct error *err);
