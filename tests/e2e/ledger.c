#include "tests/e2e/harness.h"

/* The line of `ledger --json` that holds both parts. */
static const struct json *line_with(const struct job *job, const char *part, const char *other_part)
{
    for (const char *at = job->out; *at; at += strcspn(at, "\n") + 1) {
        const char *line = printed("%.*s", (int)strcspn(at, "\n"), at);
        if (strstr(line, part) && strstr(line, other_part))
            return parse_json(line);
    }
    return NULL;
}

static struct job *ledger(const char *flags)
{
    return assert_exit(ctl("ledger %s", flags), 0);
}

TEST(rates_have_denominators_and_keep_retries_on_and_off_apart)
{
    sim("suite", "class A\ntest clean\ntest flake: first 2 fail connection refused\\nat line 2\n");
    assert_exit(ctl("run ./suite --out runs/1"), 1);
    assert_exit(ctl("run ./suite --retries 1 --out runs/2"), 0);
    assert_exit(ctl("run ./suite --retries 1 --out runs/3"), 0);
    assert_exit(ctl("run ./suite --retries 1 --filter clean --out runs/4"), 0);
    struct job *json = ledger("--json");
    ck_assert_int_eq(count_text(json->out, "\n"), 2);
    const struct json *on = line_with(json, "A.flake", "\"retries\":true");
    ck_assert(int_at(on, "runs") == 2 && int_at(on, "flaky") == 1 && int_at(on, "failed") == 0);
    const struct json *off = line_with(json, "A.flake", "\"retries\":false");
    ck_assert(int_at(off, "runs") == 1 && int_at(off, "flaky") == 0 && int_at(off, "failed") == 1);
    ck_assert_str_eq(text_at(on, "firstError"), "connection refused");
    ck_assert_str_eq(ledger("--format json")->out, json->out);
    ck_assert_str_eq(ledger("--from runs --json")->out, json->out);
    ck_assert_str_eq(ledger("--from runs")->out, ledger("")->out);
    assert_has(ledger("")->out, "1/2 (50%)");
    assert_has(ledger("--format markdown")->out, "| suite | A.flake | 1/2 (50%) | connection refused |");
}

TEST(crashes_and_stalls_are_counted)
{
    sim("suite", "option batch 0\nclass A\ntest dies: crash\nclass B\ntest sticks: first 1 hang\n");
    assert_exit(ctl("run ./suite --filter dies"), 2);
    struct job *run = ctl_start("run ./suite --filter sticks --stall-after 200ms --json");
    await_event(run, "stall", "B.sticks");
    kill(run->pid, SIGTERM);
    await_end(run);
    struct job *json = ledger("--json");
    ck_assert_int_eq(int_at(line_with(json, "A.dies", ""), "indeterminate"), 1);
    ck_assert_int_eq(int_at(line_with(json, "B.sticks", ""), "stalled"), 1);
    ck_assert_int_eq(int_at(line_with(json, "B.sticks", ""), "runs"), 1);
}

TEST(counts_outlive_their_runs_and_stay_in_their_repository)
{
    sim("suite", "test a: fail boom\n");
    assert_exit(ctl("run ./suite"), 1);
    assert_exit(shell("rm -r $BOBCAT_STATE_DIR/runs"), 0);
    assert_has(ledger("")->out, "boom");
    assert_has(assert_exit(shell("git init -q other && cd other && bobcatctl ledger"), 0)->out, "no runs");
}

TEST(a_run_that_is_found_again_counts_once)
{
    sim("suite", "class A\ntest a: fail boom\nclass B\ntest b: fail boom\n");
    assert_exit(ctl("run ./suite --shard 1/2 --out all/shards"), 1);
    assert_exit(ctl("run ./suite --shard 2/2 --out all/shards"), 1);
    const char *of_shards = ledger("--from all --json")->out;
    ck_assert_int_eq(count_text(of_shards, "\"runs\":1,"), 2);
    assert_exit(
        shell("cp -r all/shards all/copy && for f in all/copy/*/events.ndjson; do sed -i 3q $f; done"), 0);
    ck_assert_str_eq(ledger("--from all --from all/shards --json")->out, of_shards);
    assert_exit(ctl("merge all/shards --out all/merged"), 1);
    assert_exit(ctl("merge all/shards --out all/merged-again"), 1);
    ck_assert_str_eq(ledger("--from all --json")->out, of_shards);
    assert_has(ledger("--from all")->out, "1 run of 1 suite");
}

TEST(a_baseline_shows_what_changed)
{
    sim("suite", "class A\ntest old: first 1 fail boom\ntest young\n");
    sim("gone", "test a\n");
    assert_exit(ctl("run ./suite ./gone --retries 1 --out before"), 0);
    sim("later/suite", "class A\ntest old: first 1 fail boom\ntest young: first 1 fail bang\n");
    assert_exit(ctl("run later/suite --retries 1 --out now"), 0);
    const char *page = ledger("--from now --baseline before --format markdown")->out;
    assert_has(page, "| suite | 1 in 2 tests | 2 in 2 tests | +1 |");
    assert_has(page, "| gone | 0 in 1 test |  | no longer reports |");
    ck_assert(count_text(page, "A.young") == 2 && count_text(page, "A.old") == 1);
    struct job *json = ledger("--from now --baseline before --json");
    ck_assert(line_with(json, "A.young", "\"new\":true") && line_with(json, "A.old", "\"new\":false"));
    ck_assert(line_with(json, "\"gone\"", "\"now\":null"));
}

TEST(it_never_fails_a_build)
{
    write_file("junk/a/events.ndjson", "not JSON\n");
    struct job *job = ledger("--from junk --from nowhere --baseline lost");
    assert_has(job->out, "no runs");
    assert_has(job->err, "junk/a/events.ndjson");
    assert_has(job->err, "nowhere: No such file");
    assert_has(job->err, "lost: No such file");
    assert_exit(ctl("ledger --format junit"), 64);
}

TEST(names_and_errors_stay_text)
{
    sim("suite", "test a|b</script>\\x1b[2J\\x00\\xff: fail ##[error]`x` | <b>\\x1b[31m\n");
    assert_exit(ctl("run ./suite"), 1);
    const char *markdown = ledger("--format markdown")->out;
    ck_assert_msg(!strpbrk(markdown, "<`\x1b\xff"), "%s", markdown);
    assert_lacks(markdown, "a|b");
    ck_assert(!strpbrk(ledger("")->out, "\x1b\xff"));
    assert_lacks(ledger("")->out, "##[");
    assert_has(text_at(parse_json(ledger("--json")->out), "test"), "a|b</script>\x1b[2J\uFFFD\uFFFD");
}
