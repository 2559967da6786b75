/* tests/e2e/harness.h: driving the real programs from a test.
 *
 *     TEST(a_flake_is_retried)
 *     {
 *         sim("suite", "class A\n"
 *                      "test a: first 1 fail boom\n");
 *         assert_exit(ctl("run ./suite --retries 1 --out out"), 0);
 *         assert_verdict("A.a", "flaky");
 *         ck_assert_int_eq(times_started("suite", "A.a"), 2);
 *     }
 *
 * Each test runs in a scratch folder, with a socket, state folder, monitor address and DOCKER_HOST of its
 * own, the programs first on its PATH, and no sign of CI. Whatever it started is ended with it. The folder of
 * a test that failed is kept, as /tmp/bobcat-e2e-*. Everything returned lives until the test ends. A call
 * that cannot do its job fails the test. */
#pragma once
#include <signal.h>

#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/text.h"
#include "tests/test.h"

/* Files. A relative path is in the scratch folder. */

const char *scratch(void);
const char *printed(const char *format, ...) PRINTF(1, 2);
/* Makes the folders above it. A text that starts with #! is made executable. */
void write_file(const char *path, const char *text);
/* Writes bobcat.json, with " for each ' and ' for each `. */
void write_config(const char *text);
/* "" if there is none. */
const char *read_file(const char *path);
/* The only path that matches. */
const char *find_file(const char *pattern);
int count_text(const char *text, const char *part);

/* Makes `path` a scripted suite: see tests/simhost/script.h. Again with the same path, it replaces the
 * script. */
void sim(const char *path, const char *script);
/* The executable that `make suite-NAME` builds. */
const char *real_suite(const char *name);

/* Processes. Commands are read by sh. */

struct job {
    pid_t pid;
    bool ended;
    int exit_code;         /* 128 + N after signal N */
    const char *out, *err; /* so far */
    const char *command, *out_path, *err_path;
};

/* `bobcatctl ARGUMENTS`, to its end or in the background. */
struct job *ctl(const char *format, ...) PRINTF(1, 2);
struct job *ctl_start(const char *format, ...) PRINTF(1, 2);
struct job *shell(const char *format, ...) PRINTF(1, 2);
struct job *shell_start(const char *format, ...) PRINTF(1, 2);
/* Brings `out`, `err` and `ended` up to date. */
struct job *refresh(struct job *job);
struct job *await_end(struct job *job);
/* Until either output has `part`. */
void await_output(struct job *job, const char *part);
void await_file(const char *path);

/* Until `condition` holds. */
#define AWAIT(condition)                                                                                     \
    for (int turn_ = 0; !(condition); turn_++)                                                               \
    await_turn(turn_, #condition, __FILE__, __LINE__)
void await_turn(int turn, const char *what, const char *file, int line);

#define assert_exit(job, code) check_exit(job, code, __FILE__, __LINE__)
/* Waits for the job's end, and returns it. */
struct job *check_exit(struct job *job, int code, const char *file, int line);
/* Standard output, and then standard error. */
const char *all_output(const struct job *job);

/* `bobcatd ARGUMENTS`, once it listens. Without this, the first `ctl` starts one. */
struct job *daemon_start(const char *arguments);
/* Of the daemon that listens on BOBCAT_SOCKET, or 0. */
pid_t daemon_pid(void);
/* Signals it, and waits until it is gone. */
void daemon_kill(int signal);

/* One that has ended but has not been reaped is not alive. */
bool is_alive(pid_t pid);
/* Waits until all that this test started is gone, the listening daemon aside. */
void assert_no_process_left(void);

/* JSON. A path is keys and indexes between dots: "crashes.0.signal". What is absent is null, "" or -1. */

const struct json *parse_json(const char *text);
const struct json *node_at(const struct json *node, const char *path);
const char *text_at(const struct json *node, const char *path);
int64_t int_at(const struct json *node, const char *path);
int length_at(const struct json *node, const char *path);

/* The one report.json that `--out out` wrote, read afresh. For any other, parse_json(read_file(...)). */
const struct json *report(void);
/* The entry of `tests` with this name, or null. */
const struct json *test_in(const struct json *document, const char *name);
#define verdict_of(name) text_at(test_in(report(), name), "verdict")
#define attempts_of(name) length_at(test_in(report(), name), "attempts")
#define count_of(verdict) int_at(json_get(report(), "counts"), verdict)
#define assert_verdict(name, verdict) ck_assert_str_eq(verdict_of(name), verdict)
#define assert_count(verdict, count) ck_assert_int_eq(count_of(verdict), count)

/* Of the lines of `ndjson` that are events of `type` and hold `part` (which may be ""): the first,
 * or null. */
const struct json *find_event(const char *ndjson, const char *type, const char *part);
int count_events(const char *ndjson, const char *type, const char *part);
/* From a job that was given --json. */
const struct json *await_event(struct job *job, const char *type, const char *part);

/* What a scripted suite really did. */

struct happening {
    const char *event, *text;
    pid_t pid;
    int lane;
    int64_t at_us;
};

typedef VEC(struct happening) happening_vec;

/* In order. A null `event` or `text` matches any. */
happening_vec happenings(const char *suite, const char *event, const char *text);
#define times_started(suite, test) ((int)happenings(suite, "start", test).count)
/* Waits until the test has started that many times, and returns the last of those starts. */
struct happening await_start(const char *suite, const char *test, int times);
