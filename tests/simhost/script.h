/* tests/simhost/script.h: the language of the scripted test host.
 *
 * The host reads ARGV0.script, so a link to it under any name is a suite of that name. It works in the
 * script's folder. Without --server it runs every test, as a real suite does, and exits 0 or 2.
 *
 *     class Orders: trait Category=Db
 *     test places
 *     test pays: first 1 fail connection refused; sleep 20ms
 *     on cleanup: crash
 *
 * A line is `HEAD` or `HEAD: STEP; STEP...`, or a comment that starts with #. Names and texts run to the end
 * of their part of the line, unquoted; \n, \t, \xNN and \ before any other character work in them.
 *
 * Heads
 *     class NAME          starts a class, whose steps come before those of each of its tests;
 *                         until the first, the class is Tests
 *     test NAME           a test, displayed as CLASS.NAME, that passes unless a step says otherwise
 *     tests N             N tests: t1, t2...
 *     classes N M         N classes of M tests each: C1.t1, C1.t2...
 *     on start            before connecting
 *     on initialize, on discover, on run
 *                         before serving that request; `fail` answers it with an error
 *     on done             after a run's last result was sent, before the answer; `fail` as above
 *     on exit             when told to exit
 *     on setup            before this class's first test; `fail` makes each of its tests an error
 *     on cleanup          after its last; `fail` sends a later error for each test that ran
 *     option parallel N   N classes at a time
 *     option batch TIME   how long updates are held, and so lost by a crash: 200ms; 0 sends each at once
 *     option drop-in-progress    as MTP 2.4 does, when the result is in the same batch
 *     option short-names  display names without the class
 *     option controller   a passive connection comes first, as with a dump extension
 *     option deaf         survives SIGTERM, a closed socket, and the process it was told to watch
 *     option no-record
 *
 * Steps that end a test
 *     pass, fail [TEXT], error [TEXT], skip [TEXT], timeout [TEXT], state STATE [TEXT]
 *     unfinished          stays in progress for ever
 *     sh COMMAND          ends it only if COMMAND fails, with what that printed;
 *                         takes the rest of the line as it is
 * Steps that add to a result, or send another
 *     trace TEXT, output TEXT, took TIME (the duration to claim)
 *     row STATE [TEXT]    a data row's result under the test's uid; the test's own result is the last row
 *     superseded [TEXT]   a failure that the framework itself retries
 *     stray STATE [TEXT]  a result under a uid that was never discovered
 *     flush               sends what is held
 *     log LEVEL TEXT, frame BODY (as a message), send BYTES (as they are), disconnect
 *     bulk SIZE           a notification of that size, nearly all of it one string
 * Steps of the process
 *     sleep TIME, hang, wait FILE (until it exists), touch FILE
 *     crash [SIGNAL] (ABRT, or KILL, SEGV...), exit STATUS
 *     leak, leak-setsid   leaves a child that holds the output open
 *     alloc SIZE          and keeps it
 *     print TEXT, eprint TEXT, flood SIZE (of numbered lines)
 * Marks, which take no condition
 *     trait NAME[=VALUE], display TEXT, twice (discovered twice), hidden (not discovered),
 *     volatile (a new uid in each process), silent (nothing is ever sent for it in a run)
 * Conditions, in front of a step; `unless-` may replace `if-`
 *     first N, after N    counts arrivals at this step, for each test, across processes
 *     if-ran NAME         that class or CLASS.TEST started earlier in this process
 *     if-file FILE, if-lane N, if-alone (the request is for one test)
 * TIME is 20ms or 3s; SIZE is bytes, 64K or 100M.
 *
 * ARGV0.record gets a line for what really happened: EVENT, pid, lane (-1 for none), monotonic microseconds
 * and a text, between tabs. The events are launch (with the arguments), discover, run (with the number of
 * tests), start and end (with CLASS.TEST), leak (with the child's pid) and exit. */
#pragma once
#include <stdatomic.h>

#include "proto/error.h"

/* How a NUL is kept in a script's texts, so that they stay C strings. */
#define SCRIPT_NUL "\xc0\x80"

struct step {
    const struct verb *verb;
    const char *word, *text; /* never null */
    bool negated;
    unsigned number;      /* among all of the script's steps */
    struct step *guarded; /* of a condition */
    struct step *next;
};

struct class_of_tests {
    const char *name;
    struct step *steps, *on_setup, *on_cleanup;
    size_t first, count; /* in the script's tests */
};

struct test {
    struct class_of_tests *owner;
    const char *name; /* CLASS.TEST */
    struct step *steps;
    bool selected;
    atomic_bool started;
};

enum phase { ON_START, ON_INITIALIZE, ON_DISCOVER, ON_RUN, ON_DONE, ON_EXIT, N_PHASES };

struct script {
    const char *program; /* absolute */
    VEC(struct class_of_tests *) classes;
    VEC(struct test) tests;
    struct step *on[N_PHASES];
    unsigned parallel;
    int64_t batch_ms;
    bool drop_in_progress, short_names, controller, deaf, no_record;
};

/* The process's one script, once it is loaded. */
extern struct script script;

int script_load(const char *program, struct error *err);
/* The first step of the test or its class that is `verb`, under a condition or not. */
const struct step *script_find(const struct test *test, const char *verb);
int64_t script_time_ms(const char *text);
