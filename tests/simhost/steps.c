#include "tests/simhost/steps.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/text.h"

enum { FILE_POLL_US = 10 * 1000, LEAK_LIFE_S = 600 };

int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

/* Returns the file's size just after this write, whoever else is appending. */
static off_t append(const char *suffix, const char *text)
{
    AUTO_FREE char *path = xasprintf("%s.%s", script.program, suffix);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    if (fd < 0 || file_write_all(fd, text, strlen(text)) < 0) {
        perror(path);
        _exit(EXIT_FAILURE);
    }
    return lseek(fd, 0, SEEK_CUR);
}

void record(const char *event, const char *text)
{
    if (script.no_record)
        return;
    const char *lane = getenv("BOBCAT_LANE");
    AUTO_FREE char *line = xasprintf("%s\t%d\t%s\t%lld\t%.*s\n", event, getpid(), lane ? lane : "-1",
                                     (long long)now_us(), (int)strcspn(text, "\n"), text);
    append("record", line);
}

static bool is_first(const struct act *act, const struct step *step)
{
    const struct test *test = act->result.test;
    AUTO_FREE char *counter = xasprintf("count.%u.%td", step->number, test ? test - script.tests.items : 0);
    return append(counter, ".") <= strtol(step->word, NULL, 10);
}

static bool is_after(const struct act *act, const struct step *step)
{
    return !is_first(act, step);
}

static bool has_run(const struct act *act, const struct step *step)
{
    VEC_EACH (test, &script.tests)
        if (test->started && test != act->result.test &&
            (text_equal(test->name, step->word) || text_equal(test->owner->name, step->word)))
            return true;
    return false;
}

static bool has_file(const struct act *act, const struct step *step)
{
    (void)act;
    return path_exists(step->word);
}

static bool is_lane(const struct act *act, const struct step *step)
{
    (void)act;
    return text_equal(getenv("BOBCAT_LANE"), step->word);
}

static bool is_alone(const struct act *act, const struct step *step)
{
    (void)step;
    return act->alone;
}

/* Many actions need only one of their two parameters. */
#define ACTION(name)                                                                                         \
    static void name(__attribute__((unused)) struct act *act, __attribute__((unused)) const struct step *step)

ACTION(do_end)
{
    act->result.state = step->verb->state ? step->verb->state : step->word;
    act->result.message = *step->text ? step->text : NULL;
}

ACTION(do_shell)
{
    AUTO_FREE char *command = xasprintf("exec 2>&1; %s", step->text);
    FILE *printed = must_have(popen(command, "re"));
    SCOPED(buffer_drop) struct buffer message = { 0 };
    buffer_printf(&message, "the command failed: ");
    char chunk[BUFSIZ];
    while (fgets(chunk, sizeof chunk, printed))
        buffer_add(&message, chunk, strlen(chunk));
    if (pclose(printed) != 0) {
        act->result.state = "failed";
        act->result.message = MOVE(message.bytes);
    }
}

ACTION(do_trace)
{
    act->result.trace = step->text;
}

ACTION(do_output)
{
    act->result.output = step->text;
}

ACTION(do_took)
{
    act->result.duration_ms = (double)script_time_ms(step->word);
}

static struct result side_result(const struct act *act, const struct step *step)
{
    struct act side = *act;
    do_end(&side, step);
    if (side.result.duration_ms < 0)
        side.result.duration_ms = 1;
    return side.result;
}

ACTION(do_row)
{
    act->result.row++;
    wire_update(side_result(act, step));
    wire_update((struct result){ .test = act->result.test, .state = STATE_IN_PROGRESS });
}

ACTION(do_superseded)
{
    struct result failure = side_result(act, step);
    failure.superseded = true;
    wire_update(failure);
    act->result.earlier_attempts++;
}

ACTION(do_stray)
{
    struct result stray = side_result(act, step);
    stray.test = NULL;
    stray.earlier_attempts = 0;
    wire_update(stray);
}

ACTION(do_flush)
{
    wire_flush();
}

ACTION(do_log)
{
    wire_log(step->word, step->text);
}

ACTION(do_frame)
{
    wire_frame(step->text, strlen(step->text));
}

static void write_text(int fd, const char *text)
{
    for (const char *nul; (nul = strstr(text, SCRIPT_NUL)); text = nul + strlen(SCRIPT_NUL)) {
        file_write_all(fd, text, (size_t)(nul - text));
        file_write_all(fd, "", 1);
    }
    file_write_all(fd, text, strlen(text));
}

ACTION(do_send)
{
    write_text(wire_socket(), step->text);
}

ACTION(do_disconnect)
{
    wire_disconnect();
}

ACTION(do_sleep)
{
    int64_t ms = script_time_ms(step->word);
    nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

ACTION(do_hang)
{
    for (;;)
        pause();
}

ACTION(do_wait)
{
    while (!path_exists(step->word))
        usleep(FILE_POLL_US);
}

ACTION(do_touch)
{
    int fd = open(step->word, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    descriptor_drop(&fd);
}

ACTION(do_crash)
{
    int number = SIGABRT;
    for (int other = 1; other < NSIG; other++)
        if (text_equal(sigabbrev_np(other), step->word))
            number = other;
    signal(number, SIG_DFL);
    raise(number);
}

ACTION(do_exit)
{
    _exit((int)strtol(step->word, NULL, 10));
}

ACTION(do_leak)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, text_equal(step->verb->name, "leak") ? 0 : POSIX_SPAWN_SETSID);
    AUTO_FREE char *life = xasprintf("%d", LEAK_LIFE_S);
    pid_t child;
    if (posix_spawnp(&child, "sleep", NULL, &attributes, (char *[]){ "sleep", life, NULL }, environ) != 0)
        abort();
    AUTO_FREE char *pid = xasprintf("%d", child);
    record("leak", pid);
}

static size_t size_bytes(const char *text)
{
    char *unit;
    size_t count = strtoul(text, &unit, 10);
    return *unit == 'M' ? count << 20 : *unit == 'K' ? count << 10 : count;
}

ACTION(do_alloc)
{
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    if (mmap(NULL, size_bytes(step->word), PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED)
        abort();
}

ACTION(do_bulk)
{
    static const char head[] = "{\"method\":\"bulk\",\"params\":\"";
    size_t size = size_bytes(step->word);
    AUTO_FREE char *body = memset(xreallocarray(NULL, size, 1), 'x', size);
    memcpy(body, head, sizeof head - 1);
    body[size - 2] = '"';
    body[size - 1] = '}';
    wire_frame(body, size);
}

ACTION(do_print)
{
    AUTO_FREE char *line = xasprintf("%s\n", step->text);
    write_text(text_equal(step->verb->name, "print") ? STDOUT_FILENO : STDERR_FILENO, line);
}

ACTION(do_flood)
{
    size_t size = size_bytes(step->word);
    for (size_t printed = 0, line = 1; printed < size; line++)
        printed += (size_t)printf("line %zu of a flood of output that nobody will want to read\n", line);
    fflush(stdout);
}

static const struct verb verbs[] = {
    { "first", .holds = is_first, .takes_word = true },
    { "after", .holds = is_after, .takes_word = true },
    { "if-ran", .holds = has_run, .takes_word = true },
    { "if-file", .holds = has_file, .takes_word = true },
    { "if-lane", .holds = is_lane, .takes_word = true },
    { "if-alone", .holds = is_alone },
    { "pass", do_end, .state = "passed" },
    { "fail", do_end, .state = "failed" },
    { "error", do_end, .state = "error" },
    { "skip", do_end, .state = "skipped" },
    { "timeout", do_end, .state = "timed-out" },
    { "state", do_end, .takes_word = true },
    { "unfinished", do_end, .state = STATE_IN_PROGRESS },
    { "sh", do_shell, .takes_line = true },
    { "trace", .perform = do_trace },
    { "output", .perform = do_output },
    { "took", do_took, .takes_word = true },
    { "row", do_row, .takes_word = true },
    { "superseded", do_superseded, .state = "failed" },
    { "stray", do_stray, .takes_word = true },
    { "flush", .perform = do_flush },
    { "log", do_log, .takes_word = true },
    { "frame", .perform = do_frame },
    { "bulk", do_bulk, .takes_word = true },
    { "send", .perform = do_send },
    { "disconnect", .perform = do_disconnect },
    { "sleep", do_sleep, .takes_word = true },
    { "hang", .perform = do_hang },
    { "wait", do_wait, .takes_word = true },
    { "touch", do_touch, .takes_word = true },
    { "crash", do_crash, .takes_word = true },
    { "exit", do_exit, .takes_word = true },
    { "leak", .perform = do_leak },
    { "leak-setsid", .perform = do_leak },
    { "alloc", do_alloc, .takes_word = true },
    { "print", .perform = do_print },
    { "eprint", .perform = do_print },
    { "flood", do_flood, .takes_word = true },
    { .name = "trait" },
    { .name = "display" },
    { .name = "twice" },
    { .name = "hidden" },
    { .name = "volatile" },
    { .name = "silent" },
};

const struct verb *verb_named(const char *name)
{
    for (const struct verb *verb = verbs; verb < verbs + LENGTH(verbs); verb++)
        if (text_equal(verb->name, name))
            return verb;
    return NULL;
}

void steps_perform(struct act *act, const struct step *steps)
{
    for (; steps && !act->result.state; steps = steps->next) {
        const struct verb *verb = steps->verb;
        if (verb->perform)
            verb->perform(act, steps);
        else if (verb->holds && verb->holds(act, steps) != steps->negated)
            steps_perform(act, steps->guarded);
    }
}
