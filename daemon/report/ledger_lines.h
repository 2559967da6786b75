/* daemon/report/ledger_lines.h: what a ledger has to say, in order, whatever the format. */
#pragma once
#include "daemon/result/ledger.h"

/* A test that was less than clean, with retries on or with them off. */
struct test_line {
    const struct book *book;
    const char *name, *error;
    bool retries;
    bool is_new; /* it flaked, and never did in the baseline */
    uint32_t runs;
    const uint32_t *counts; /* of each trouble */
};

/* A suite of the ledger, of the baseline, or of both. A side that it is missing from has no runs. */
struct suite_line {
    const struct book *book; /* the ledger's, if it has one */
    struct tally now, before;
};

struct ledger_lines {
    VEC(struct suite_line) suites; /* by name */
    VEC(struct test_line) tests;   /* the least reliable first */
    bool has_baseline;
};

struct ledger_lines ledger_lines(const struct ledger *ledger, const struct ledger *baseline);
void ledger_lines_drop(struct ledger_lines *lines);
