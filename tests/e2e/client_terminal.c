/* The live view, as a real terminal shows it: tmux, on a socket of the test's own. */
#include "tests/e2e/harness.h"

#define TMUX "tmux -u -f /dev/null -S tmux.socket "

static const char *pane(void)
{
    return assert_exit(shell(TMUX "capture-pane -p -J -S -"), 0)->out;
}

static void type(const char *keys)
{
    assert_exit(shell(TMUX "send-keys %s", keys), 0);
}

static void start_run(const char *prefix)
{
    sim("suite", "class A\ntest bad: fail wanted 1\ntest waits: wait go\nclass 注文\ntest 待つ: wait go\n");
    assert_exit(shell("LANG=C.UTF-8 " TMUX "new-session -d -x 100 -y 30 bash --norc --noediting"), 0);
    type(printed("'%s bobcatctl run ./suite --lanes 2; echo ended $?' Enter", prefix));
    AWAIT(strstr(pane(), " A.waits ") && strstr(pane(), " 注文.待つ ") && strstr(pane(), "1/3  1 failing"));
}

static void assert_view_gone(void)
{
    assert_lacks(pane(), " elapsed");
    assert_lacks(pane(), "░");
    assert_has(shell("stty -a -F $(" TMUX "display-message -p '#{pane_tty}')")->out, " echo ");
    ck_assert_str_eq(shell(TMUX "display-message -p '#{cursor_flag} #{wrap_flag}'")->out, "1 1\n");
}

TEST(trouble_stays_and_the_view_goes)
{
    start_run("");
    AWAIT(count_text(pane(), "  pid ") == 2);
    assert_has(shell(TMUX "capture-pane -p -e")->out, "\033[31m");
    type("Enter Enter");
    write_file("go", "");
    AWAIT(strstr(pane(), "ended 1"));
    assert_has(pane(), "wanted 1\n");
    ck_assert_int_eq(count_text(pane(), "FAIL A.bad"), 1);
    assert_view_gone();
}
END_TEST

TEST(the_view_survives_a_resize_and_a_suspension)
{
    start_run("NO_COLOR=1");
    assert_lacks(shell(TMUX "capture-pane -p -e")->out, "\033[");
    assert_exit(shell(TMUX "resize-window -x 40 -y 30"), 0);
    AWAIT(!strstr(pane(), "  pid ") && count_text(pane(), " A.waits ") == 1);
    type("C-z");
    AWAIT(strstr(pane(), "Stopped"));
    assert_view_gone();
    type("'fg; echo resumed $?' Enter");
    AWAIT(strstr(pane(), "1/3"));
    type("C-c");
    AWAIT(strstr(pane(), "resumed 130"));
    assert_view_gone();
}
END_TEST
