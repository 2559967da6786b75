/* The daemon under systemd, as far as that can be tried without a user manager. */
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/e2e/harness_daemon.h"

static int bind_datagrams(const char *path)
{
    struct sockaddr_un address = { .sun_family = AF_UNIX };
    snprintf(address.sun_path, sizeof address.sun_path, "%s", path);
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

/* Passes over those without `part`. */
static const char *await_datagram(int fd, const char *part)
{
    char text[8192] = "";
    for (int turn = 0; !strstr(text, part);) {
        ssize_t got = recv(fd, text, sizeof text - 1, MSG_DONTWAIT);
        text[got > 0 ? got : 0] = '\0';
        if (got < 0)
            await_turn(turn++, part, __FILE__, __LINE__);
    }
    return printed("%s", text);
}

static bool have_systemd(void)
{
    return have(shell("command -v systemd-analyze")->exit_code == 0,
                "the units and socket activation need systemd");
}

TEST(the_units_are_valid)
{
    if (!have_systemd())
        return;
    assert_exit(shell("cp " SOURCE_DIR "/systemd/bobcatd.socket . && "
                      "sed 's|@BINDIR@|" BUILD_DIR "|' " SOURCE_DIR
                      "/systemd/bobcatd.service >bobcatd.service"),
                0);
    const struct job *verify = shell(
        "systemd-analyze --user verify --man=no --recursive-errors=no ./bobcatd.socket ./bobcatd.service");
    ck_assert_msg(verify->exit_code == 0, "%s", all_output(verify));
    assert_lacks(all_output(verify), "bobcatd.");
}

TEST(activation_readiness_status_and_stop)
{
    if (!have_systemd())
        return;
    AUTO_CLOSE int manager = bind_datagrams(printed("%s/notify", scratch()));
    /* The unit's address, and the client's default. */
    unsetenv("BOBCAT_SOCKET");
    const char *path = printed("%s/bobcat/socket", getenv("XDG_RUNTIME_DIR"));
    assert_has(read_file(SOURCE_DIR "/systemd/bobcatd.socket"), "ListenStream=%t/bobcat/socket\n");
    struct job *service =
        shell_start("umask 077; mkdir \"$XDG_RUNTIME_DIR/bobcat\"; exec systemd-socket-activate -l '%s' "
                    "-E NOTIFY_SOCKET=\"$PWD/notify\" -E BOBCAT_STATE_DIR -E DOCKER_HOST "
                    "-E XDG_RUNTIME_DIR " BUILD_DIR "/bobcatd",
                    path);
    await_output(service, "Listening on");

    sim("suite", "test a: sh env >environment\ntest b: hang\n");
    struct started_run run = run_start("./suite --out out");
    await_datagram(manager, "READY=1");
    await_datagram(manager, "STATUS=Serving 1 request");
    await_event(run.job, "test_started", "Tests.b");
    assert_has(read_file("environment"), "BOBCAT_RUN_ID=");
    assert_lacks(read_file("environment"), "NOTIFY_SOCKET");
    assert_lacks(read_file("environment"), "LISTEN_");

    kill(service->pid, SIGTERM);
    await_datagram(manager, "STOPPING=1");
    assert_exit(service, 0);
    assert_exit(run.job, 2);
    assert_verdict("Tests.a", "passed");
    ck_assert_msg(path_exists(path), "the socket is systemd's to remove");
}

TEST(the_watchdog_is_fed_and_the_status_returns_to_idle)
{
    AUTO_CLOSE int manager = bind_datagrams(printed("%s/notify", scratch()));
    shell_start("NOTIFY_SOCKET=\"$PWD/notify\" WATCHDOG_USEC=400000 exec bobcatd");
    await_datagram(manager, "READY=1");
    sim("suite", "test a: wait go\n");
    struct job *client = ctl_start("run ./suite");
    await_datagram(manager, "STATUS=Serving");
    await_datagram(manager, "WATCHDOG=1");
    write_file("go", "");
    await_datagram(manager, "STATUS=Idle");
    await_datagram(manager, "WATCHDOG=1");
    assert_exit(client, 0);
}

TEST(journal_entries_carry_the_run_id)
{
    if (!have_root("standing in for the journal"))
        return;
    /* This /run is the test's own, so the machine's journal is out of reach. */
    mount_private("/run", "size=64k");
    assert_exit(shell("mkdir -p /run/systemd/journal"), 0);
    AUTO_CLOSE int journal = bind_datagrams("/run/systemd/journal/socket");
    shell_start("exec 2>stream; JOURNAL_STREAM=$(stat -c %%d:%%i stream) exec bobcatd");
    await_datagram(journal, "is listening");
    sim("suite", "test a: fail no\n");
    const char *id = run_detached("./suite");
    assert_has(await_datagram(journal, "started"), printed("BOBCAT_RUN_ID=%s\n", id));
    assert_has(await_datagram(journal, "finished with exit code 1"), printed("BOBCAT_RUN_ID=%s\n", id));
    ck_assert_str_eq(read_file("stream"), "");
}
