#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemon/process/output.h"
#include "daemon/process/process.h"
#include "daemon/process/procfs.h"
#include "proto/file.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

#define SH(command) .argv = (const char *const[]){ "sh", "-c", command, NULL }, .environment = environ
/* Prints the pid of a grandchild in a session of its own, once it is there. */
#define DETACH "mkfifo p; (setsid env -i sh -c 'echo $$ >p; exec sleep 600' &); cat p; "

static struct event_base *base;
static struct arena arena;
static struct process *process;
static struct buffer printed;
static bool started, ended;

static void enter(void)
{
    base = event_base_new();
}

static void leave(void)
{
    process_drop(&process);
    event_base_free(base);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(enter, leave);
}

static struct process_end run(struct process_spec spec)
{
    return process_run(base, &spec, NULL, &arena);
}

static void take_stdout(void *user, const char *bytes, size_t length)
{
    (void)user;
    buffer_add(&printed, bytes, length);
}

static void take_start(void *user, pid_t pid)
{
    (void)user;
    started = pid > 0;
}

static void take_end(void *user, const struct process_end *end)
{
    *(struct process_end *)user = *end;
    ended = true;
}

/* Returns the number on the first line that it prints. */
static pid_t start(struct process_spec spec, struct process_end *end)
{
    struct error err;
    spec.on_start = take_start;
    spec.on_stdout = take_stdout;
    spec.on_end = take_end;
    spec.user = end;
    ck_assert_int_eq(process_start(base, &spec, &process, &err), 0);
    while (!started || !strchr(buffer_text(&printed), '\n'))
        event_base_loop(base, EVLOOP_ONCE);
    return (pid_t)strtol(printed.bytes, NULL, 10);
}

static void await_end(void)
{
    while (!ended)
        event_base_loop(base, EVLOOP_ONCE);
}

static void await_death(pid_t pid)
{
    while (procfs_resident_bytes(pid) > 0)
        usleep(10000);
}

static void write_file(const char *path, const char *text)
{
    struct error err;
    AUTO_FREE char *parent = path_folder(path);
    ck_assert_int_eq(folder_make(parent, 0700, &err), 0);
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    ck_assert_int_eq(file_write_all(fd, text, strlen(text)), 0);
}

TEST(status_and_both_outputs_come_back)
{
    struct process_end end = run((struct process_spec){ SH("echo out; printf 'e\\0\\377\\n' >&2; exit 3") });
    SCOPED(buffer_drop) struct buffer text = { 0 };
    process_describe(&text, &end);
    ck_assert_str_eq(text.bytes, "exit status 3\nout\ne\uFFFD\uFFFD");
    ck_assert_int_gt(end.peak_bytes, 0);
}

TEST(a_signal_is_not_an_exit_status)
{
    struct process_end end = run((struct process_spec){ SH("kill -KILL 0") });
    ck_assert(end.signal == SIGKILL && end.exit_code == -1 && !end.killed && !process_succeeded(&end));
}

TEST(a_failure_to_start_names_its_cause)
{
    write_file("text", "touch ran\n");
    ck_assert_str_eq(run((struct process_spec){ .argv = (const char *[]){ "./text", NULL } }).failure,
                     "cannot start ./text: Exec format error");
    ck_assert_str_eq(run((struct process_spec){ .argv = (const char *[]){ "absent", NULL } }).failure,
                     "cannot start absent: No such file or directory");
    ck_assert_str_eq(run((struct process_spec){ SH("true"), .folder = "absent" }).failure,
                     "cannot enter absent: No such file or directory");
}

TEST(the_child_gets_its_own_path_and_nothing_of_ours)
{
    write_file("bin/tool", "#!/bin/sh\necho $X$OURS; test -e /dev/fd/3 -o -e /dev/fd/99 || kill -PIPE $$\n");
    setenv("OURS", "ours", 1);
    signal(SIGPIPE, SIG_IGN);
    ck_assert_int_eq(dup2(STDERR_FILENO, 99), 99);
    struct process_end end = run((struct process_spec){
        .argv = (const char *[]){ "tool", NULL }, .environment = (char *[]){ "PATH=bin", "X=x", NULL } });
    ck_assert_str_eq(end.output, "x");
    ck_assert_int_eq(end.signal, SIGPIPE);
}

TEST(a_detached_descendant_is_counted_and_ended)
{
    struct process_end end;
    pid_t detached = start((struct process_spec){ SH(DETACH "true") }, &end);
    await_end();
    ck_assert(end.exit_code == 0 && end.leftovers == 1 && end.leftover_names);
    ck_assert(kill(detached, 0) < 0 && errno == ESRCH);
}

TEST(a_kill_ends_the_tree)
{
    struct process_end end;
    pid_t detached = start((struct process_spec){ SH(DETACH "trap '' TERM; sleep 600") }, &end);
    ck_assert_int_gt(process_memory(process), 0);
    process_kill(process);
    await_end();
    ck_assert(end.killed && !end.timed_out && !end.out_of_memory);
    ck_assert_int_lt(kill(detached, 0), 0);
    ck_assert_int_eq(process_memory(process), -1);
}

TEST(a_deadline_and_a_cancel_both_kill)
{
    ck_assert(run((struct process_spec){ SH("sleep 600"), .timeout_ms = 20 }).timed_out);
    struct process_end end =
        process_run(base, &(struct process_spec){ SH("sleep 600") }, &(bool){ true }, &arena);
    ck_assert(end.killed && !end.timed_out);
}

TEST(kept_leftovers_live_until_the_drop)
{
    struct process_end end;
    pid_t detached = start((struct process_spec){ SH(DETACH "true"), .keep_leftovers = true }, &end);
    await_end();
    ck_assert_int_eq(kill(detached, 0), 0);
    process_drop(&process);
    ck_assert_int_lt(kill(detached, 0), 0);
}

TEST(the_tree_ends_when_its_owner_is_killed)
{
    pid_t owner = fork();
    if (owner == 0) {
        struct process_end end;
        event_reinit(base);
        start((struct process_spec){ SH(DETACH "sleep 600") }, &end);
        write_file("pid", printed.bytes);
        raise(SIGKILL);
    }
    waitpid(owner, NULL, 0);
    struct error err;
    ck_assert_int_eq(file_read("pid", 100, &printed, &err), 0);
    await_death((pid_t)strtol(printed.bytes, NULL, 10));
}

TEST(a_killed_keeper_s_tree_is_ended_all_the_same)
{
    struct process_end end;
    pid_t keeper = start((struct process_spec){ SH("setsid sleep 600 & echo $PPID $!; wait") }, &end);
    kill(keeper, SIGKILL);
    await_end();
    ck_assert(!process_succeeded(&end));
    await_death((pid_t)strtol(strchr(printed.bytes, ' '), NULL, 10));
}

static void drop_at_once(void *user, const char *bytes, size_t length)
{
    take_stdout(user, bytes, length);
    process_drop(&process);
}

TEST(no_callback_follows_a_drop_from_inside_one)
{
    struct process_end end;
    struct process_spec spec = { SH("echo a"), .on_stdout = drop_at_once, .on_end = take_end, .user = &end };
    struct error err;
    ck_assert_int_eq(process_start(base, &spec, &process, &err), 0);
    event_base_dispatch(base);
    ck_assert(!process && !ended);
}

TEST(a_flood_keeps_its_start_and_its_end)
{
    struct process_end end = run((struct process_spec){ SH("seq 2000000"), .log_path = "log" });
    ck_assert(text_starts(end.output, "[earlier output was cut]\n1999941\n") &&
              text_ends(end.output, "\n2000000"));
    struct error err;
    ck_assert_int_eq(file_read("log", OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES + 100, &printed, &err), 0);
    ck_assert(text_starts(printed.bytes, "1\n2\n") && text_ends(printed.bytes, "\n2000000\n"));
    ck_assert_ptr_nonnull(strstr(printed.bytes, "MB of output was cut here]\n"));
}

TEST(a_log_that_cannot_be_written_changes_nothing)
{
    ck_assert_str_eq(run((struct process_spec){ SH("echo a"), .log_path = "absent/log" }).output, "a");
    ck_assert_str_eq(run((struct process_spec){ SH("echo a"), .log_path = "/dev/full" }).output, "a");
}

TEST(available_memory_respects_every_cgroup_above)
{
    ck_assert_int_eq(procfs_available_bytes("."), -1);
    write_file("proc/meminfo", "MemTotal: 99 kB\nMemAvailable:   10 kB\n");
    ck_assert_int_eq(procfs_available_bytes("."), 10240);

    write_file("proc/self/cgroup", "4:memory:/not/mounted\n0::/a/b\n");
    write_file("sys/fs/cgroup/a/b/memory.max", "max\n");
    write_file("sys/fs/cgroup/a/memory.max", "5000\n");
    write_file("sys/fs/cgroup/a/memory.current", "3000\n");
    write_file("sys/fs/cgroup/a/memory.stat", "active_file 7\ninactive_file 500\n");
    ck_assert_int_eq(procfs_available_bytes("."), 2507);

    write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
    write_file("sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n");
    ck_assert_int_eq(procfs_available_bytes("."), 100);
    ck_assert_int_gt(memory_available(), 0);
}
