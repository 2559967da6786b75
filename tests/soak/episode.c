/* One run on the daemon of soak.c, with at most one piece of mischief, checked against what its script makes
 * true and what its hosts really did. */
#include <sys/resource.h>
#include <unistd.h>

#include "daemon/resource/claim.h"
#include "tests/e2e/harness_daemon.h"

enum { LATEST_MISCHIEF_US = 900 * 1000 };

enum mischief {
    KILL_HOST,
    KILL_CLIENT,
    INTERRUPT_CLIENT,
    KILL_RUNNER,
    CANCEL,
    FAIL_WRITES,
    EXHAUST_DESCRIPTORS,
    KILL_CONTAINER,
    NO_MISCHIEF,
};

struct episode {
    enum mischief mischief;
    bool has_failure, has_container;
    struct started_run run;
};

static bool one_in(long count)
{
    return random() % count == 0;
}

static void write_suite(const struct episode *episode, const char *lock)
{
    /* Two runs that met under one lock would fail `alone`. */
    const char *alone = text_equal(lock, "off")
                            ? "pass"
                            : printed("sh flock -n %s/%s.lock sleep 0.1", getenv("SOAK_HOME"), lock);
    sim("suite",
        printed("class A\ntest slow: sleep %ldms\ntest alone: %s\ntest skips: skip not today\n"
                "class B\ntest flakes: first 1 fail once\ntest leaks: leak-setsid\ntest talks: flood 20K\n"
                "class C\ntest slow: sleep %ldms\ntest %s\ntests 30\n",
                random() % 500, alone, random() % 500,
                episode->has_failure ? "fails: fail always" : "passes"));
    write_config(episode->has_container ? "{'resources': {'cache': {'image': 'redis:7', 'ready-timeout': "
                                          "'45s', 'ready': {'exec': 'redis-cli ping'}}}}"
                                        : "{}");
}

/* Whatever it is now, a process that works in this scratch folder is this episode's own. */
static bool is_ours(pid_t pid)
{
    AUTO_FREE char *folder = realpath(printed("/proc/%d/cwd", pid), NULL);
    return text_equal(folder, scratch());
}

static void kill_a_host(void)
{
    happening_vec launches = happenings("suite", "launch", NULL);
    VEC_EACH (launch, &launches)
        if (is_ours(launch->pid)) {
            kill(launch->pid, SIGKILL);
            return;
        }
}

static void lower_limit(pid_t pid, enum __rlimit_resource resource, long value)
{
    struct rlimit limit;
    if (is_ours(pid) && prlimit(pid, resource, NULL, &limit) == 0)
        prlimit(pid, resource, &(struct rlimit){ (rlim_t)value, limit.rlim_max }, NULL);
}

static void make_mischief(const struct episode *episode)
{
    const struct started_run *run = &episode->run;
    enum mischief mischief = episode->mischief;
    usleep((useconds_t)(random() % LATEST_MISCHIEF_US) * (episode->has_container ? 3 : 1));
    if (mischief == KILL_HOST)
        kill_a_host();
    else if ((mischief == KILL_CLIENT || mischief == INTERRUPT_CLIENT) && !run->job->ended)
        kill(run->job->pid, mischief == KILL_CLIENT ? SIGKILL : SIGINT);
    else if (mischief == KILL_RUNNER && is_ours(run->runner))
        kill(run->runner, SIGKILL);
    else if (mischief == CANCEL)
        ctl("cancel %s", run->id);
    else if (mischief == FAIL_WRITES)
        lower_limit(run->runner, RLIMIT_FSIZE, random() % 30000);
    else if (mischief == EXHAUST_DESCRIPTORS)
        lower_limit(run->runner, RLIMIT_NOFILE, descriptors_of(run->runner) - 4 + random() % 10);
    else if (mischief == KILL_CONTAINER && episode->has_container)
        shell("docker ps --quiet --filter label=" CLAIM_RUN_LABEL "=%s | xargs -r docker kill", run->id);
}

static const char *true_verdict(const char *name)
{
    return text_ends(name, ".fails")    ? "failed"
           : text_ends(name, ".flakes") ? "flaky"
           : text_ends(name, ".skips")  ? "skipped"
                                        : "passed";
}

static bool may_be(const char *verdict, const char *truth)
{
    if (text_equal(verdict, "failed"))
        return text_equal(truth, "failed") || text_equal(truth, "flaky");
    /* A host may die with the first failure unreported, or with a test in flight. */
    if (text_equal(verdict, "passed") || text_equal(verdict, "flaky"))
        return text_equal(truth, "passed") || text_equal(truth, "flaky");
    return !text_equal(verdict, "skipped") || text_equal(truth, "skipped");
}

static void check_verdicts(const struct episode *episode, const struct json *document)
{
    enum { TESTS = 38 };
    bool green = int_at(document, "exitCode") == 0;
    int count = length_at(document, "tests");
    ck_assert_msg(count == TESTS || (count <= 0 && !green), "%d tests in %s", count, scratch());
    happening_vec ends = happenings("suite", "end", NULL);
    JSON_EACH (test, json_get(document, "tests")) {
        const char *name = text_at(test, "name"), *verdict = text_at(test, "verdict"),
                   *truth = true_verdict(name);
        bool good =
            text_equal(verdict, "passed") || text_equal(verdict, "flaky") || text_equal(verdict, "skipped");
        bool right = episode->mischief == NO_MISCHIEF ? text_equal(verdict, truth) : may_be(verdict, truth);
        ck_assert_msg(right && (good || !green), "%s is %s after mischief %d, in %s", name, verdict,
                      episode->mischief, scratch());
        bool ran = false;
        VEC_EACH (end, &ends)
            ran = ran || text_equal(end->text, name);
        /* A host that cannot write keeps no record. */
        ck_assert_msg(!good || ran || episode->mischief == FAIL_WRITES, "%s never ran, in %s", name,
                      scratch());
    }
}

static void check_exit_code(const struct episode *episode, int code, const char *whose)
{
    int truth = episode->has_failure ? EXIT_FAILED : EXIT_PASSED;
    /* A flake whose retry was cut short stays a failure. */
    ck_assert_msg(code == truth ||
                      (episode->mischief != NO_MISCHIEF && (code == EXIT_FAILED || code == EXIT_UNKNOWN)),
                  "%s exit code is %d after mischief %d, in %s", whose, code, episode->mischief, scratch());
}

static void check_ending(const struct episode *episode, const struct job *watcher)
{
    const struct job *client = episode->run.job;
    bool signalled = episode->mischief == KILL_CLIENT || episode->mischief == INTERRUPT_CLIENT;
    if (!signalled || client->exit_code < EXIT_SIGNALLED)
        check_exit_code(episode, client->exit_code, "the client's");
    /* The daemon turns a watcher away when it is out of descriptors. */
    if (find_event(watcher->out, "run_finished", "") || find_event(watcher->out, "gap", ""))
        check_exit_code(episode, watcher->exit_code, "the watcher's");
    else
        ck_assert_msg(watcher->exit_code == EXIT_UNKNOWN, "%s in %s", all_output(watcher), scratch());

    bool may_lack_report = episode->mischief == KILL_RUNNER || episode->mischief == FAIL_WRITES ||
                           episode->mischief == EXHAUST_DESCRIPTORS;
    if (may_lack_report && !path_exists("out/suite/report.json"))
        return;
    check_verdicts(episode, report());
    if (!may_lack_report)
        check_exit_code(episode, (int)int_at(report(), "exitCode"), "the report's");
}

static void await_no_host(void)
{
    happening_vec all = happenings("suite", NULL, NULL);
    VEC_EACH (happening, &all) {
        pid_t pid =
            text_equal(happening->event, "leak") ? (pid_t)strtol(happening->text, NULL, 10) : happening->pid;
        AWAIT(!is_ours(pid));
    }
}

/* False if the daemon had no descriptor for it, and said so. */
static bool start(struct episode *episode, const char *lock)
{
    struct job *job =
        ctl_start("run ./suite --json --out out --retries 2 --lanes %ld --lock %s", 1 + random() % 3, lock);
    AWAIT(job->ended || strchr(refresh(job)->out, '\n'));
    if (!*refresh(job)->out) {
        assert_has(assert_exit(job, EXIT_UNKNOWN)->err, "files");
        return false;
    }
    episode->run = run_await_start(job);
    return true;
}

TEST(a_run_tells_the_truth)
{
    const char *seed = getenv("SOAK_SEED");
    ck_assert_msg(getenv("SOAK_HOME") && seed, "run `make soak`");
    srandom((unsigned)strtoul(seed, NULL, 10));
    setenv("BOBCAT_SOCKET", printed("%s/.harness/run/socket", getenv("SOAK_HOME")), 1);
    struct episode episode = { .has_failure = one_in(3),
                               .has_container = getenv("SOAK_CONTAINERS") && one_in(12) };
    episode.mischief = one_in(3) ? NO_MISCHIEF : (enum mischief)(random() % KILL_CONTAINER);
    if (episode.has_container && one_in(2))
        episode.mischief = KILL_CONTAINER;
    const char *lock = one_in(2) ? "off" : one_in(2) ? "left" : "right";
    write_suite(&episode, lock);
    if (!start(&episode, lock))
        return;

    struct job *watcher = ctl_start("watch --json %s", episode.run.id);
    make_mischief(&episode);
    await_end(episode.run.job);
    await_end(watcher);
    AWAIT(!is_ours(episode.run.runner));
    await_no_host();
    check_ending(&episode, watcher);
}
