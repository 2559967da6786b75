/* One daemon, for SOAK_SECONDS, under a few episodes at a time (episode.c) and whatever weather affects them
 * all. SOAK_SEED repeats the choices, though not their timing. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "daemon/store/record.h"
#include "proto/clock.h"
#include "tests/e2e/harness_daemon.h"

enum {
    EPISODES_AT_ONCE = 3,
    STALLED_WATCHERS = 8,
    TICK_US = 100 * 1000,
    SPELL_MS = 1500,
    WARM_UP_SHARE = 5,
    MOST_GROWTH_KIB = 512,
};

enum weather { CALM, DISK_FULL, CALM_AGAIN, NO_DESCRIPTORS, STILL_CALM, N_WEATHERS };

struct soak {
    struct job *daemon, *watcher, *episodes[EPISODES_AT_ONCE];
    int stalled[STALLED_WATCHERS];
    struct rlimit descriptors;
    bool own_disk;
    enum weather weather;
    int64_t weather_ends_ms;
    unsigned started, failed;
};

static bool with_containers;

/* The fixture hides the variable. */
__attribute__((constructor)) static void note_engine(void)
{
    with_containers = getenv("BOBCAT_TEST_ENGINE") != NULL;
}

static long number_from(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 10) : otherwise;
}

static void set_weather(struct soak *soak, enum weather weather)
{
    const char *ballast = printed("%s/ballast", getenv("BOBCAT_STATE_DIR"));
    struct rlimit limit = soak->descriptors;
    unlink(ballast);
    if (weather == DISK_FULL && soak->own_disk)
        shell("cat /dev/zero >'%s'", ballast);
    if (weather == NO_DESCRIPTORS)
        limit.rlim_cur = (rlim_t)descriptors_of(soak->daemon->pid) + (rlim_t)random() % 6;
    ck_assert_int_eq(prlimit(soak->daemon->pid, RLIMIT_NOFILE, &limit, NULL), 0);
    soak->weather = weather;
    soak->weather_ends_ms = clock_monotonic_ms() + random() % SPELL_MS + (weather % 2 ? 0 : SPELL_MS);
}

static void stir_watchers(struct soak *soak)
{
    int *stalled = &soak->stalled[random() % STALLED_WATCHERS];
    if (random() % 40 == 0) {
        descriptor_drop(stalled);
        *stalled = raw_open(HELLO REQUEST("watch"));
    }
    if (random() % 100 == 0 && !soak->watcher->ended)
        kill(soak->watcher->pid, random() % 2 ? SIGKILL : SIGINT);
    if (soak->watcher->ended)
        soak->watcher = ctl_start("watch >/dev/null");
    if (random() % 20 == 0)
        raw_answer(raw_open(HELLO REQUEST("status")));
}

static void collect(struct soak *soak, struct job **episode)
{
    if (!*episode || !(*episode)->ended)
        return;
    if ((*episode)->exit_code != 0) {
        soak->failed++;
        fprintf(stderr, "%s\n%s\n", (*episode)->command, all_output(refresh(*episode)));
    }
    *episode = NULL;
}

static void tick(struct soak *soak)
{
    usleep(TICK_US);
    await_turn(0, "the next tick", __FILE__, __LINE__);
    ck_assert_msg(!soak->daemon->ended, "the daemon died:\n%.3000s", refresh(soak->daemon)->err);
    if (clock_monotonic_ms() >= soak->weather_ends_ms)
        set_weather(soak, (soak->weather + 1) % N_WEATHERS);
    stir_watchers(soak);
    for (size_t i = 0; i < EPISODES_AT_ONCE; i++) {
        collect(soak, &soak->episodes[i]);
        if (soak->episodes[i])
            continue;
        soak->started++;
        soak->episodes[i] =
            shell_start("SOAK_SEED=%ld SOAK_HOME=%s %s exec " BUILD_DIR "/tests/soak/episode", random(),
                        scratch(), with_containers ? "BOBCAT_TEST_ENGINE=1 SOAK_CONTAINERS=1" : "");
    }
}

struct figures {
    int64_t kib;
    int descriptors;
};

/* Ends all but the daemon, and measures that. */
static struct figures come_to_rest(struct soak *soak)
{
    set_weather(soak, CALM);
    for (size_t i = 0; i < EPISODES_AT_ONCE; i++)
        if (soak->episodes[i]) {
            await_end(soak->episodes[i]);
            collect(soak, &soak->episodes[i]);
        }
    if (!soak->watcher->ended)
        kill(soak->watcher->pid, SIGKILL);
    await_end(soak->watcher);
    for (size_t i = 0; i < STALLED_WATCHERS; i++) {
        descriptor_drop(&soak->stalled[i]);
        soak->stalled[i] = -1;
    }
    assert_no_process_left();
    /* Its answer comes after the daemon has seen the others go. */
    raw_answer(raw_open(HELLO REQUEST("status")));
    pid_t pid = soak->daemon->pid;
    AWAIT(strstr(read_file(printed("/proc/%d/stat", pid)), ") S "));
    return (struct figures){ process_figure(pid, "RssAnon"), descriptors_of(pid) };
}

static struct figures endure(struct soak *soak, int64_t ms)
{
    for (int64_t end = clock_monotonic_ms() + ms; clock_monotonic_ms() < end;)
        tick(soak);
    return come_to_rest(soak);
}

static void assert_nothing_is_left(void)
{
    /* A last run clears up after any that was killed. */
    sim("suite", "test a\n");
    assert_exit(ctl("run ./suite"), 0);
    assert_no_process_left();
    const char *status = ctl("status --json")->out;
    ck_assert_int_eq(count_text(status, "\"state\":"), count_text(status, "\"state\":\"finished\"") +
                                                           count_text(status, "\"state\":\"interrupted\""));
    ck_assert_int_le(count_text(shell("ls \"$BOBCAT_STATE_DIR/runs\"")->out, "\n"), RECORDS_MOST_RUNS);
    if (with_containers)
        ck_assert_str_eq(assert_exit(shell("docker ps --all --quiet"), 0)->out, "");
}

TEST(one_daemon_stays_right_and_flat)
{
    long seed = number_from("SOAK_SEED", time(NULL)), ms = number_from("SOAK_SECONDS", 15) * 1000;
    srandom((unsigned)seed);
    struct soak soak = { .own_disk = have_root("the soak's full disk") };
    if (soak.own_disk)
        mount_private(getenv("BOBCAT_STATE_DIR"), "size=24m,mode=0700");
    memset(soak.stalled, -1, sizeof soak.stalled);
    soak.daemon = daemon_start("");
    ck_assert_int_eq(prlimit(soak.daemon->pid, RLIMIT_NOFILE, NULL, &soak.descriptors), 0);
    raw_answer(raw_open(HELLO "{\"type\":\"request\",\"command\":\"watch\",\"operands\":[\"none\"]}\n"));
    soak.watcher = ctl_start("watch >/dev/null");

    struct figures before = endure(&soak, ms / WARM_UP_SHARE), after = endure(&soak, ms - ms / WARM_UP_SHARE);
    printf("seed %ld: %u episodes%s, %d of them not refused, %u failed; the daemon went from %lld to %lld "
           "KiB of its own, and from "
           "%d to %d "
           "descriptors\n",
           seed, soak.started, with_containers ? " with containers" : "",
           count_text(refresh(soak.daemon)->err, " started\n"), soak.failed, (long long)before.kib,
           (long long)after.kib, before.descriptors, after.descriptors);
    fflush(stdout);
    assert_nothing_is_left();
    ck_assert_uint_eq(soak.failed, 0);
    ck_assert_int_le(after.descriptors, before.descriptors);
#ifndef __SANITIZE_ADDRESS__
    ck_assert_int_le(after.kib, before.kib + MOST_GROWTH_KIB);
#endif
    assert_exit(ctl("shutdown"), 0);
    assert_exit(soak.daemon, 0);
    if (soak.own_disk)
        unmount_private(getenv("BOBCAT_STATE_DIR"));
}
