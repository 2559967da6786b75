/* report.html's scripts, run in a browser. */
#include <unistd.h>

#include "tests/e2e/harness.h"
#include "tests/e2e/harness_daemon.h"

/* The page as it stands once its scripts have run, without their source and data; null with no browser. */
static const char *rendered(const char *path)
{
    if (!have(shell("command -v chromium")->exit_code == 0, "report.html's scripts need chromium"))
        return NULL;
    struct job *browser = assert_exit(
        shell("HOME=$PWD chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync "
              "--disable-background-networking --disable-component-update --enable-logging=stderr %s "
              "--user-data-dir=profile --dump-dom file://%s/%s",
              geteuid() == 0 ? "--no-sandbox" : "", scratch(), path),
        0);
    assert_lacks(browser->err, "CONSOLE");
    const char *body = strstr(browser->out, "<body");
    ck_assert_ptr_nonnull(body);
    return printed("%.*s", (int)(strstr(body, "<script") - body), body);
}

TEST(the_page_draws_a_troubled_run_and_keeps_its_text_as_text)
{
    sim("suite", "option batch 0\n"
                 "classes 3 100\n"
                 "class A\n"
                 "test <img src=x>: fail </script><img src=y>\\x1b[31m\n"
                 "test flaky: first 1 fail first error\n"
                 "class B\n"
                 "test kills: eprint last words; crash\n");
    assert_exit(ctl("run ./suite --lanes 2 --retries 1 --out out"), 2);
    const char *page = rendered("out/suite/report.html");
    if (!page)
        return;
    assert_has(page, "<section id=\"timeline\">");
    assert_has(page, "crash</span></div>");
    assert_has(page, "&lt;/script&gt;&lt;img src=y&gt;\xe2\x90\x9b[31m</pre>");
    assert_lacks(page, "<img");
    assert_has(page, "<pre>first error</pre>");
    assert_has(page, "303 discovered");
    assert_has(page, "Show 50 more of 253");
}
END_TEST

TEST(the_timeline_marks_a_restart)
{
    sim("suite", "test a: unless-file healed error unreachable\n");
    write_config("{'resources': {'broker': {'start': 'true', 'restart': 'touch healed'}}, 'retries': 1,"
                 " 'on-failure': [{'error': 'unreachable', 'do': 'retry', 'restart': 'broker'}]}");
    assert_exit(ctl("run ./suite --out out"), 0);
    const char *page = rendered("out/suite/report.html");
    if (page)
        assert_has(page, "restart</span></div>");
}
END_TEST
