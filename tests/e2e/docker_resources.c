/* Containers, on the private engine of tests/with-docker.sh. */
#include "tests/e2e/harness.h"

#define RUN "run ./suite --out out"
#define WEB "'image': 'busybox', 'ports': [80], 'command': ['httpd', '-f', '-p', '80', '-h', '/bin']"
#define FETCH "sh exec curl --silent --fail --noproxy '*' --output /dev/null $WEB/busybox\n"
#define MARK "docker exec %s touch /mark"
#define HAS_MARK "docker exec %s test -e /mark"
#define RESTART_ONCE "class A: trait RecycleOnRetry=db\ntest a: first 1 fail\n"
/* Stops at once when asked to, as a process 1 without a handler would not. */
#define SERVICE "{image: busybox, command: sleep 600, init: true, network_mode: none}"

static const char *docker(const char *arguments)
{
    const char *out = assert_exit(shell("docker %s", arguments), 0)->out;
    return printed("%.*s", (int)strlen(out) - text_ends(out, "\n"), out);
}

static const char *made_containers(void)
{
    return docker("ps --all --quiet --filter label=bobcat.run");
}

static void empty_engine(void)
{
    ck_assert_msg(text_equal(getenv("DOCKER_HOST"), "unix:///run/engine/socket"),
                  "run inside tests/with-docker.sh");
    assert_exit(shell("docker ps --all --quiet | xargs -r docker rm --force"), 0);
}

__attribute__((constructor)) static void use_fixture(void)
{
    test_fixture(empty_engine, NULL);
}

TEST(each_lane_gets_a_labelled_container_on_loopback)
{
    sim("suite", "classes 2 1: wait go; " FETCH);
    write_config(
        "{'lanes': 2, 'env': {'WEB': 'http://127.0.0.1:{web.port.80}'}, 'lane-setup': 'echo $WEB >>urls',"
        " 'resources': {'web': {" WEB ", 'per-lane': true, 'env': {'SECRET': 'hunter2', 'HOME': '/away'},"
        "                       'ready': {'http': 'http://127.0.0.1:{web.port.80}/busybox'}}}}");
    struct job *run = ctl_start(RUN " --json");
    const char *id = text_at(await_event(run, "run_started", ""), "run");
    await_start("suite", NULL, 2);
    for (int lane = 0; lane < 2; lane++) {
        const char *name = printed("bobcat-%s-web.%d", id, lane);
        const char *place = docker(printed("port %s 80", name));
        ck_assert(text_starts(place, "127.0.0.1:") && !strchr(place, '\n'));
        ck_assert_int_eq(count_text(read_file("urls"), place), 1);
        ck_assert_str_eq(docker(printed("exec %s sh -c 'echo $SECRET $HOME'", name)), "hunter2 /away");
    }
    ck_assert_int_eq(count_text(docker(printed("ps --quiet --filter label=bobcat.run=%s", id)), "\n"), 1);
    write_file("go", "");
    assert_exit(run, 0);
    ck_assert_str_eq(made_containers(), "");
    assert_exit(shell("grep -r hunter2 out $BOBCAT_STATE_DIR"), 1);
    assert_no_process_left();
}

TEST_EACH(a_published_port_is_not_taken_for_a_listening_service, 2)
{
    static const char *const probes[] = { "", ", 'ready': {'tcp': '80'}" };
    sim("suite", "test a: " FETCH);
    write_config(
        printed("{'env': {'WEB': 'http://127.0.0.1:{web.port.80}'}, 'resources': {'web': {'image': 'busybox',"
                " 'ports': [80], 'command': ['sh', '-c', 'sleep 1; exec httpd -f -p 80 -h /bin']%s}}}",
                probes[_i]));
    assert_exit(ctl(RUN), 0);
}

TEST(containers_go_after_a_failure_a_cancel_and_a_cancel_while_they_start)
{
    sim("suite", "test a: first 1 fail; hang\n");
    write_config("{'resources': {'web': {" WEB "}}}");
    assert_exit(ctl(RUN), 1);
    ck_assert_str_eq(made_containers(), "");

    struct job *run = ctl_start(RUN);
    await_start("suite", "Tests.a", 2);
    assert_exit(ctl("cancel last"), 0);
    assert_exit(run, 2);
    ck_assert_str_eq(made_containers(), "");

    run = ctl_start(RUN);
    AWAIT(*made_containers());
    assert_exit(ctl("cancel last"), 0);
    assert_exit(run, 2);
    ck_assert_str_eq(made_containers(), "");
}

TEST(a_run_that_loses_its_daemon_removes_its_containers)
{
    sim("suite", "test a: hang\n");
    write_config("{'resources': {'web': {" WEB "}}}");
    struct job *run = ctl_start(RUN);
    await_start("suite", "Tests.a", 1);
    daemon_kill(SIGKILL);
    assert_exit(run, 2);
    assert_no_process_left();
    ck_assert_str_eq(made_containers(), "");
}

TEST(the_next_daemon_removes_a_dead_run_s_containers_and_no_others)
{
    sim("suite", "test a: hang\n");
    write_config("{'lock': 'off', 'resources': {'web': {" WEB "}}}");
    ctl_start("run ./suite --private");
    await_start("suite", "Tests.a", 1);
    const char *living = made_containers();

    struct job *doomed = ctl_start("run ./suite --json");
    pid_t runner = (pid_t)int_at(await_event(doomed, "run_started", ""), "pid");
    await_start("suite", "Tests.a", 2);
    kill(runner, SIGSTOP);
    daemon_kill(SIGKILL);
    kill(runner, SIGKILL);
    assert_exit(doomed, 2);
    ck_assert_int_eq(count_text(made_containers(), "\n"), 1);

    daemon_start("");
    AWAIT(text_equal(made_containers(), living));
    AWAIT(text_equal(shell("ls $BOBCAT_STATE_DIR/containers/* | wc -l")->out, "1\n"));
    ck_assert_str_eq(made_containers(), living);
}

TEST(a_lane_s_dead_container_is_named_and_replaced_while_the_other_lane_goes_on)
{
    sim("suite", "classes 2 1: wait go; " FETCH);
    write_config("{'lanes': 2, 'env': {'WEB': 'http://127.0.0.1:{web.port.80}'}, 'lane-setup': 'echo "
                 "$BOBCAT_LANE >>log',"
                 " 'resources': {'web': {'image': 'busybox', 'per-lane': true, 'ports': [80],"
                 "     'command': ['sh', '-c', 'echo last words; exec httpd -f -p 80 -h /bin']}}}");
    struct job *run = ctl_start(RUN " --json");
    await_start("suite", NULL, 2);
    docker("kill $(docker ps --quiet --filter label=bobcat.lane=1)");
    const struct json *down = await_event(run, "resource_down", "web");
    ck_assert(int_at(down, "lane") == 1 && int_at(down, "exitCode") == 128 + SIGKILL);
    ck_assert_str_eq(text_at(down, "output"), "last words");
    await_event(run, "resource_restarted", "web");
    ck_assert_int_eq(await_start("suite", NULL, 3).lane, 1);
    write_file("go", "");
    assert_exit(run, 0);
    assert_count("passed", 2);
    ck_assert(count_text(read_file("log"), "0") == 1 && count_text(read_file("log"), "1") == 2);
    ck_assert_int_eq(count_events(run->out, "resource_down", ""), 1);
    assert_has(text_at(report(), "restarts.0.resource"), "web");
    ck_assert_str_eq(made_containers(), "");
}

TEST(a_user_s_container_is_started_restarted_and_left_with_its_data)
{
    docker("run --detach --init --network none --name db busybox sleep 600");
    assert_exit(shell(MARK " && docker kill db", "db"), 0);
    sim("suite", RESTART_ONCE);
    write_config(
        "{'retries': 1, 'resources': {'db': {'container': 'db',"
        " 'ready': {'command': 'docker inspect -f {{.State.StartedAt}} $BOBCAT_CONTAINER >>starts'}}}}");
    struct job *run = assert_exit(ctl(RUN " --json"), 0);
    ck_assert_str_eq(shell("uniq starts | wc -l")->out, "2\n");
    ck_assert_int_eq(count_events(run->out, "resource_down", ""), 0);
    assert_exit(shell(HAS_MARK, "db"), 0);
}

TEST(an_unhealthy_or_stopped_container_is_named_but_left_alone_by_default)
{
    docker("run --detach --init --network none --name db --health-interval 100ms --health-retries 1"
           " --health-cmd 'test ! -e /mark || { echo disk full; false; }' busybox sleep 600");
    sim("suite", "test a: wait go\n");
    write_config("{'resources': {'db': {'container': 'db'}}}");
    struct job *run = ctl_start(RUN " --json");
    await_start("suite", "Tests.a", 1);
    assert_exit(shell(MARK, "db"), 0);
    await_event(run, "resource_down", "turned unhealthy: disk full");
    docker("exec db rm /mark");
    await_event(run, "notice", "running again");
    docker("stop db");
    await_event(run, "resource_down", "stopped with exit status 143");
    write_file("go", "");
    assert_exit(run, 0);
    ck_assert(times_started("suite", "Tests.a") == 1 && length_at(report(), "restarts") == 0);
}

TEST_EACH(a_compose_service_keeps_its_data_unless_told_to_recreate, 2)
{
    write_file("compose.yml", "services: {db: " SERVICE ", other: " SERVICE ", unused: " SERVICE "}\n");
    sim("suite", RESTART_ONCE);
    write_config(printed(
        "{'retries': 1, 'setup': 'mkdir once && docker exec shop-db-1 touch /mark; true', 'resources': {"
        " 'db': {'compose': 'compose.yml', 'service': 'db', 'project': 'shop', 'recreate': %s,"
        "        'ready': {'exec': 'test -e /bin/busybox'}},"
        " 'other': {'compose': 'compose.yml', 'service': 'other', 'project': 'shop'}}}",
        _i ? "true" : "false"));
    assert_exit(ctl(RUN), 0);
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
    ck_assert_str_eq(docker("ps --format '{{.Names}}' | sort"), "shop-db-1\nshop-other-1");
    assert_exit(shell(HAS_MARK, "shop-db-1"), _i);
}

TEST(worktrees_share_the_main_checkout_s_compose_project)
{
    write_file("main/compose.yml", "services: {db: " SERVICE "}\n");
    write_config("{'resources': {'db': {'compose': 'compose.yml', 'service': 'db'}}}");
    assert_exit(shell("mv bobcat.json main && cd main && git init -q && git add . &&"
                      " git -c user.name=t -c user.email=t@example.invalid commit -qm first &&"
                      " git worktree add -q ../branch && sed -i s/600/700/ ../branch/compose.yml"),
                0);
    sim("suite", "test a\n");
    assert_exit(shell("cd main && bobcatctl run ../suite && " MARK, "main-db-1"), 0);
    assert_exit(shell("cd branch && bobcatctl run ../suite && " HAS_MARK, "main-db-1"), 0);
    ck_assert_str_eq(docker("ps --all --format '{{.Names}}'"), "main-db-1");
}

TEST(every_container_s_failure_is_told_together)
{
    docker("run --detach --publish 127.0.0.1:18080:80 busybox sleep 600");
    write_file("compose.yml",
               "services: {db: {image: busybox, network_mode: bridge, ports: ['127.0.0.1:18080:80']}}\n");
    sim("suite", "test a\n");
    /* The missing image's registry is a closed port of this private network. */
    write_config("{'lanes': 2, 'resources': {"
                 " 'absent': {'container': 'nobody'},"
                 " 'unknown': {'image': '127.0.0.1:1/nothing', 'per-lane': true},"
                 " 'clash': {'compose': 'compose.yml', 'service': 'db', 'project': 'shop'},"
                 " 'quitter': {'image': 'busybox', 'command': ['sh', '-c', 'echo bad config; exit 7'], "
                 "'ready': {'exec': 'false'}},"
                 " 'mute': {" WEB ", 'ready': {'exec': 'false'}, 'ready-timeout': '1s'}}}");
    assert_exit(ctl(RUN), 2);
    const char *reason = text_at(report(), "abortReason");
    assert_has(reason, "there is no container named nobody");
    ck_assert_int_eq(count_text(reason, "the image 127.0.0.1:1/nothing is not here"), 1);
    assert_has(reason, "docker compose up failed 3 times");
    ck_assert_int_eq(count_text(read_file("out/suite/logs/resource-clash.log"), "port is already allocated"),
                     3);
    assert_has(reason, "port is already allocated");
    assert_has(reason, "stopped with exit status 7\n    its log ends:\n    bad config");
    assert_has(reason, "resource mute did not start: not ready after 1");
    ck_assert(!path_exists("suite.record"));
    ck_assert_str_eq(made_containers(), "");
}

TEST_EACH(a_dead_container_that_also_fails_twenty_tests_is_restarted_once, 2)
{
    sim("suite", "classes 4 5: wait go; " FETCH);
    write_config(printed("{'lanes': 4, 'retries': 1, 'env': {'WEB': 'http://127.0.0.1:{web.port.80}'},"
                         " 'on-failure': [{'error': 'command failed', 'do': 'retry', 'restart': ['web']}],"
                         " 'resources': {'web': {" WEB ", 'auto-restart': %s}}}",
                         _i ? "true" : "false"));
    struct job *run = ctl_start(RUN " --json");
    await_start("suite", NULL, 4);
    docker(printed("kill %s", made_containers()));
    write_file("go", "");
    assert_exit(run, 0);
    ck_assert_int_eq(count_of("passed") + count_of("flaky"), 20);
    ck_assert_int_eq(count_events(run->out, "resource_down", "\"exitCode\":137"), 1);
    ck_assert_int_eq(length_at(report(), "restarts"), 1);
}
