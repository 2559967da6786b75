/* What a user can get wrong, and what the client says about itself. */
#include "tests/e2e/harness.h"

static const char *const mistakes[][2] = {
    { "", "Usage: bobcatctl COMMAND" },
    { "run ./suite --retires 1", "did you mean '--retries'?" },
    { "run ./suite --lanes 257", "--lanes: must be a whole number from 1 to 256" },
    { "list ./suite --filter 'A=b&(c'", "never closed\n    A=b&(c\n        ^\n" },
    { "sweep ./suite --env 'PASSWORD=secret{lnae}'", "unknown placeholder {lnae}" },
    { "run ./suite --config none.json", "none.json: No such file" },
    { "run ./suite --config bad.json --json", "bad.json:2: unknown key 'lane'; did you mean 'lanes'?" },
};

TEST_EACH(a_mistake_is_named_and_starts_nothing, LENGTH(mistakes))
{
    sim("suite", "test a\n");
    write_file("bad.json", "{\n\"lane\": 2}");
    struct job *job = assert_exit(ctl("%s", mistakes[_i][0]), 64);
    assert_has(job->err, mistakes[_i][1]);
    assert_lacks(job->err, "secret");
    ck_assert_str_eq(job->out, "");
    ck_assert_int_eq(daemon_pid(), 0);
}
END_TEST

TEST(help_version_and_shutdown_need_no_daemon)
{
    assert_has(assert_exit(ctl("--help"), 0)->out, "  sweep ");
    assert_has(assert_exit(ctl("run --help"), 0)->out, "--stall-after TIME");
    assert_lacks(assert_exit(ctl("help report"), 0)->out, "--stall-after");
    ck_assert_str_eq(assert_exit(ctl("--version"), 0)->out, "bobcatctl " BOBCAT_VERSION "\n");
    assert_has(assert_exit(ctl("shutdown"), 0)->err, "no daemon is running");
    ck_assert_int_eq(daemon_pid(), 0);
}
END_TEST

TEST(bash_completes_commands_flags_and_values)
{
    write_file(
        "try",
        "source <(bobcatctl completion bash)\n"
        "try() { COMP_WORDS=(bobcatctl \"$@\") COMP_CWORD=$#; _bobcatctl; echo \"${COMPREPLY[*]}\"; }\n"
        "try sw; try run --lane-; try run --on-stall = k; try report --format j; try status --l\n");
    ck_assert_str_eq(assert_exit(shell("bash try"), 0)->out,
                     "sweep\n--lane-setup --lane-teardown\nkill\njson junit\n\n");
}
END_TEST

TEST(zsh_completes_commands_flags_and_values)
{
    write_file("setup", "autoload -U compinit; compinit -u -D; source <(bobcatctl completion zsh)\n"
                        "bobcatctl() { print -r -- \"got: $*\" >got; exit }\n"
                        "PS1=rea''dy\n");
    write_file(
        "try",
        "zmodload zsh/zpty; zpty inner zsh -f -i\n"
        "zpty -w inner 'source ./setup'; zpty -r inner seen '*ready*'\n"
        "zpty -w inner $'bobcatctl sw\\t--on-st\\tk\\t--no-ex\\t'; zpty -r inner >/dev/null; cat got\n");
    ck_assert_str_eq(assert_exit(shell("TERM=xterm zsh -f try"), 0)->out,
                     "got: sweep --on-stall=kill --no-explicit\n");
}
END_TEST
