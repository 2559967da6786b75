/* daemon/report/sheet.h: a result with what every format derives from it, worked out once, and the wording
 * that formats share. */
#pragma once
#include "daemon/report/report.h"
#include "daemon/result/timing.h"

/* Why a run is red, where no test's verdict says so. Readers of JUnit and TRX see only test cases, so each of
 * these becomes one. */
struct problem {
    const char *name, *message;
    const char *detail; /* may be null */
};

#define PROBLEM_CLASS "Bobcat"

struct sheet {
    const struct result *result;
    const struct test *tests;
    uint32_t test_count;
    enum verdict *verdicts;
    struct result_totals totals;
    struct timing timing;
    const char *title;   /* "orders (net9.0, shard 1/3)" */
    const char *outcome; /* "PASSED", "FAILED", ... */
    bool repeated;
    VEC(struct problem) problems;
    bool explained; /* false when the one problem is all that shows why the run is red */
    struct arena arena;
};

struct sheet sheet_make(const struct result *result);
void sheet_drop(struct sheet *sheet);

/* Null for NO_ID. */
const char *sheet_name(const struct sheet *sheet, uint32_t test);
const struct result_batch *sheet_batch(const struct sheet *sheet, const struct result_attempt *attempt);
/* Whether the test failed or is unknown, but is quarantined. */
bool sheet_is_muted(const struct sheet *sheet, uint32_t test);
/* Whether its attempts are worth showing in full. */
bool sheet_has_trouble(const struct sheet *sheet, uint32_t test);
/* The attempt whose time and text stand for the test: its first trouble if it never passed, else its last
 * that ran to its end. May be null. */
const struct result_attempt *sheet_main_attempt(const struct sheet *sheet, uint32_t test);

/* As JUnit and TRX count: a flake has passed, a problem is unknown, and a test that is muted or was not run
 * is skipped. */
struct case_counts {
    int64_t total, passed, failed, unknown, skipped;
};

struct case_counts sheet_case_counts(const struct sheet *sheet);

struct tallied_error {
    const char *line;
    unsigned count;
};

/* The first lines of a test's errors, each once, in the order they first came. */
struct error_tally {
    VEC(struct tallied_error) errors;
    struct arena arena;
};

struct error_tally sheet_tally_errors(const struct sheet *sheet, uint32_t test);
void error_tally_drop(struct error_tally *tally);

/* Each appends to `text`. */
void phrase_counts(struct buffer *text, const struct sheet *sheet);
void phrase_crash(struct buffer *text, const struct result_crash *crash);
void phrase_stall(struct buffer *text, const struct sheet *sheet, const struct result_stall *stall);
void phrase_flight(struct buffer *text, const struct sheet *sheet, const struct result_flight *flight);
/* Why a test did not pass, in one line. */
void phrase_verdict(struct buffer *text, const struct sheet *sheet, uint32_t test);
/* Why a test is skipped, not run or muted. */
void phrase_skip(struct buffer *text, const struct sheet *sheet, uint32_t test);
/* Each failed row's name, message and stack trace; or what the outcome means. */
void phrase_failure(struct buffer *text, const struct result_attempt *attempt);
/* What its rows printed. */
void phrase_output(struct buffer *text, const struct result_attempt *attempt);
/* Each of a test's attempts, with its failure and output, as whole lines. */
void phrase_attempts(struct buffer *text, const struct sheet *sheet, uint32_t test);

/* Each format. */
void write_text(const struct sheet *sheet, FILE *out);
void write_json(const struct sheet *sheet, FILE *out);
void write_durations(const struct sheet *sheet, FILE *out);
void write_junit(const struct sheet *sheet, FILE *out);
void write_trx(const struct sheet *sheet, FILE *out);
void write_markdown(const struct sheet *sheet, FILE *out);
void write_html(const struct sheet *sheet, FILE *out);
/* At most `most` bytes, which may be none. */
void write_markdown_within(const struct sheet *sheet, size_t most, FILE *out);
