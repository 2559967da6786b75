/* What another user of the machine can and cannot do, and where a secret does not go. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "daemon/process/procfs.h"
#include "proto/places.h"
#include "tests/e2e/harness_daemon.h"

enum { STRANGER = 65534 };
#define AS_STRANGER "setpriv --reuid 65534 --regid 65534 --clear-groups "

/* So that only Bobcat's own guards stand in the stranger's way. */
static bool admit_stranger(void)
{
    if (!have_root("the guards against a second user"))
        return false;
    umask(0);
    ck_assert(chmod(".", 0755) == 0 && chmod(".harness", 0755) == 0);
    return true;
}

/* The kernel notes who owned a socket when it was made, and who listened or connected. */
static void act_as(uid_t user)
{
    ck_assert_int_eq(seteuid(user), 0);
}

static struct sockaddr_un own_socket_address(void)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", getenv("BOBCAT_SOCKET"));
    return address;
}

/* The socket, or minus errno. */
static int stranger_connects(const void *address, socklen_t size)
{
    act_as(STRANGER);
    int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    int result = connect(fd, address, size) == 0 ? fd : -errno;
    act_as(0);
    return result;
}

TEST(the_control_socket_is_shut_to_a_stranger_even_with_its_modes_opened)
{
    if (!admit_stranger())
        return;
    setenv("BOBCAT_SOCKET", printed("%s/made/socket", scratch()), 1);
    sim("suite", "test a\n");
    daemon_start("");
    struct sockaddr_un address = own_socket_address();
    ck_assert_int_eq(stranger_connects(&address, sizeof address), -EACCES);
    ck_assert_int_eq(chmod("made", 0755), 0);
    ck_assert_int_eq(stranger_connects(&address, sizeof address), -EACCES);

    ck_assert_int_eq(chmod("made/socket", 0777), 0);
    int fd = stranger_connects(&address, sizeof address);
    const char *request = printed(
        HELLO "{\"type\":\"request\",\"command\":\"run\",\"folder\":\"%s\",\"operands\":[\"./suite\"]}\n",
        scratch());
    send(fd, request, strlen(request), MSG_NOSIGNAL);
    const char *answer = raw_answer(fd);
    assert_has(answer, "only the user who started it");
    assert_lacks(answer, "hello");
    assert_has(assert_exit(ctl("status"), 0)->out, "No runs");
}

static const struct {
    const char *preparation, *complaint;
} taken_folders[] = {
    { AS_STRANGER "mkdir -m 700 public/place", "another user" },
    { "mkdir -m 700 mine && " AS_STRANGER "ln -s ../mine public/place", "another user" },
    { "mkdir -m 777 public/place", "other users can write" },
};

TEST_EACH(a_folder_that_someone_else_controls_is_refused, 2 * LENGTH(taken_folders))
{
    if (!admit_stranger())
        return;
    assert_exit(shell("mkdir -m 1777 public && %s", taken_folders[_i / 2].preparation), 0);
    const char *variable = _i % 2 ? "BOBCAT_SOCKET" : "BOBCAT_STATE_DIR";
    setenv(variable, printed("%s/public/place%s", scratch(), _i % 2 ? "/socket" : ""), 1);
    sim("suite", "test a\n");
    const struct job *client = assert_exit(ctl("run ./suite"), 2);
    assert_has(client->err, taken_folders[_i / 2].complaint);
    assert_has(client->err, variable);
    assert_has(assert_exit(shell("bobcatd"), 2)->err, taken_folders[_i / 2].complaint);
    ck_assert_str_eq(shell("ls -A public/place/")->out, "");
}

TEST(a_client_tells_a_strangers_listener_nothing)
{
    if (!admit_stranger())
        return;
    struct sockaddr_un address = own_socket_address();
    AUTO_CLOSE int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(listener, (struct sockaddr *)&address, sizeof address), 0);
    act_as(STRANGER);
    int listening = listen(listener, 1);
    act_as(0);
    ck_assert_int_eq(listening, 0);
    assert_has(assert_exit(ctl("run ./suite"), 2)->err, "another user is listening");
    ck_assert_str_eq(raw_answer(accept(listener, NULL, NULL)), "");
}

TEST(the_mtp_port_hangs_up_on_a_stranger_and_waits_for_the_host)
{
    if (!admit_stranger())
        return;
    sim("suite", "test a: fail real\non start: wait go\n");
    struct job *client = ctl_start("run ./suite --out out");
    AWAIT(happenings("suite", "launch", NULL).count > 0);
    const char *option = strstr(happenings("suite", "launch", NULL).items[0].text, "--client-port");
    ck_assert_ptr_nonnull(option);
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    address.sin_port = htons((uint16_t)strtol(option + strlen("--client-port "), NULL, 10));
    int fd = stranger_connects(&address, sizeof address);
    ck_assert_int_ge(fd, 0);
    ck_assert_str_eq(raw_answer(fd), "");
    write_file("go", "");
    assert_exit(client, 1);
    assert_verdict("Tests.a", "failed");
}

TEST_EACH(a_stranger_can_read_nothing_in_the_state_folder, 2)
{
    if (!admit_stranger())
        return;
    AUTO_FREE char *state = places_state();
    if (_i == 1)
        ck_assert_int_eq(mkdir(state, 0755), 0);
    sim("suite", "test a: print hello; fail no\n");
    assert_exit(ctl("run ./suite"), 1);
    assert_no_process_left();
    assert_has(shell("find '%s' -type f", state)->out, "events.ndjson");
    const char *open_to_stranger =
        shell("find '%s' -mindepth 1 -exec " AS_STRANGER "test -r {} -o -w {} \\; -print", state)->out;
    ck_assert_str_eq(open_to_stranger, "");
}

TEST(an_unprivileged_user_with_no_home_runs_a_suite_from_a_read_only_folder)
{
    if (!admit_stranger())
        return;
    assert_exit(shell("mkdir -m 755 bin && cp " BUILD_DIR "/bobcatd " BUILD_DIR "/bobcatctl bin && "
                      "cp " BUILD_DIR "/simhost bin/suite && install -d -m 700 -o 65534 theirs"),
                0);
    write_file("bin/suite.script", "option no-record\ntest a\n");
    const char *theirs =
        "env -u HOME BOBCAT_SOCKET=theirs/run/socket BOBCAT_STATE_DIR=theirs/state " AS_STRANGER;
    assert_exit(shell("%s bin/bobcatctl run bin/suite", theirs), 0);
    assert_has(assert_exit(shell("%s bin/bobcatctl status", theirs), 0)->out, "1 passed");
    assert_exit(shell("%s bin/bobcatctl shutdown", theirs), 0);
    assert_no_process_left();
}

/* Keeps in `path` all that a run publishes, and agrees to all of it. */
static void start_console(const char *path)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, 8) == 0 &&
              getsockname(listener, (struct sockaddr *)&address, &(socklen_t){ sizeof address }) == 0);
    setenv("BOBCAT_MONITOR_URL", printed("http://127.0.0.1:%u", ntohs(address.sin_port)), 1);
    if (fork() != 0)
        return;
    static const char agreed[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n";
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND, 0600);
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0; close(fd)) {
        char chunk[65536];
        for (ssize_t got; (got = read(fd, chunk, sizeof chunk)) > 0;) {
            file_write_all(log, chunk, (size_t)got);
            if (memmem(chunk, (size_t)got, "\r\n\r\n", 4))
                send(fd, agreed, strlen(agreed), MSG_NOSIGNAL);
        }
    }
    _exit(0);
}

static void assert_no_command_line_has(const char *secret)
{
    pid_vec tree = { 0 };
    procfs_descendants(getpid(), &tree);
    VEC_EACH (pid, &tree) {
        SCOPED(buffer_drop) struct buffer line = { 0 };
        struct error gone;
        file_read(printed("/proc/%d/cmdline", *pid), SIZE_MAX - 1, &line, &gone);
        ck_assert_msg(!memmem(buffer_text(&line), line.length, secret, strlen(secret)), "%s has it",
                      line.bytes);
    }
    free(tree.items);
}

TEST(a_secret_reaches_the_tests_and_nothing_else)
{
    start_console("console.log");
    sim("suite",
        "test gate: wait go\n"
        "test knows: sh test \"$FROM_FILE $FROM_CALLER\" = \"$(printf 'hunter%s hunter%s' 2-0 2-caller)\"\n"
        "test flaky: first 1 fail once\n"
        "test dies: first 1 crash\n");
    write_config("{'env': {'FROM_FILE': 'hunter2-{lane}'}, 'retries': 2, 'monitor': true, 'setup': 'true',"
                 " 'resources': {'queue': {'start': 'true', 'stop': 'true'}}}");
    setenv("FROM_CALLER", "hunter2-caller", 1);
    struct job *daemon = daemon_start("");
    struct started_run run = run_start("./suite --out out");
    await_start("suite", "Tests.gate", 1);
    AWAIT(strstr(read_file("console.log"), "POST"));
    assert_no_command_line_has("hunter2");
    assert_exit(ctl("status --json"), 0);
    write_file("go", "");
    assert_exit(run.job, 0);
    assert_verdict("Tests.knows", "passed");
    assert_exit(ctl("sweep ./suite --env FROM_FLAG=hunter2-flag --out swept"), 0);
    assert_exit(ctl("shutdown"), 0);
    assert_exit(daemon, 0);

    /* The harness keeps every command's output in the scratch folder too. */
    ck_assert_str_eq(shell("grep -rl hunter2 .")->out, "./bobcat.json\n");
}
