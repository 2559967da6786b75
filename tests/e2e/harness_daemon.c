#include "tests/e2e/harness_daemon.h"

#include <errno.h>
#include <glob.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <unistd.h>

#include "proto/places.h"

static bool under_ci;

/* Each test's fixture hides the variable. */
__attribute__((constructor)) static void note_ci(void)
{
    const char *ci = getenv("CI");
    under_ci = ci && *ci;
}

int raw_open(const char *text)
{
    int socket;
    struct error err;
    AUTO_FREE char *path = places_socket();
    ck_assert_msg(places_connect(path, &socket, NULL, &err) == 0, "%s", err.text);
    ck_assert_msg(socket >= 0, "no daemon is listening");
    /* The daemon may refuse before it has read everything. */
    signal(SIGPIPE, SIG_IGN);
    file_write_all(socket, text, strlen(text));
    return socket;
}

const char *raw_answer(int socket)
{
    SCOPED(buffer_drop) struct buffer answer = { 0 };
    char chunk[65536];
    for (ssize_t got; (got = read(socket, chunk, sizeof chunk)) > 0;)
        buffer_add(&answer, chunk, (size_t)got);
    close(socket);
    return printed("%s", buffer_text(&answer));
}

struct started_run run_start(const char *arguments)
{
    return run_await_start(ctl_start("run --json %s", arguments));
}

struct started_run run_await_start(struct job *job)
{
    const struct json *event = await_event(job, "run_started", "");
    return (struct started_run){ job, text_at(event, "run"), text_at(event, "folder"),
                                 (pid_t)int_at(event, "pid") };
}

const char *run_detached(const char *arguments)
{
    const struct job *job = assert_exit(ctl("run --json --detach %s", arguments), 0);
    const struct json *message = find_event(job->out, "detached", "");
    ck_assert_msg(message != NULL, "no id in: %s", job->out);
    return text_at(message, "run");
}

const struct json *status_of(const char *id)
{
    return find_event(assert_exit(ctl("status --json"), 0)->out, "run_status", printed("\"run\":\"%s\"", id));
}

int descriptors_of(pid_t pid)
{
    SCOPED(globfree) glob_t found = { 0 };
    glob(printed("/proc/%d/fd/*", pid), GLOB_NOSORT, NULL, &found);
    return (int)found.gl_pathc;
}

int64_t process_figure(pid_t pid, const char *name)
{
    const char *line = strstr(read_file(printed("/proc/%d/status", pid)), printed("\n%s:", name));
    ck_assert_msg(line != NULL, "process %d has no %s", pid, name);
    return strtoll(strchr(line, ':') + 1, NULL, 10);
}

bool have(bool prerequisite, const char *need)
{
    ck_assert_msg(prerequisite || !under_ci, "%s", need);
    if (!prerequisite)
        fprintf(stderr, "*** SKIPPED: %s\n", need);
    return prerequisite;
}

bool have_root(const char *for_what)
{
    return have(geteuid() == 0, printed("root is needed for %s", for_what));
}

void mount_private(const char *path, const char *options)
{
    struct error err;
    ck_assert_msg(folder_make(path, 0700, &err) == 0, "%s", err.text);
    ck_assert_msg(unshare(CLONE_NEWNS) == 0 && mount("none", "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0 &&
                      mount("tmpfs", path, "tmpfs", 0, options) == 0,
                  "mount a tmpfs on %s: %s", path, strerror(errno));
}

void unmount_private(const char *path)
{
    ck_assert_int_eq(umount2(path, MNT_DETACH), 0);
}
