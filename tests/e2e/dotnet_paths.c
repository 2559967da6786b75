/* A real suite, from where and as whom a container or a packaged build would run it. */
#include <sys/stat.h>

#include "tests/e2e/harness_daemon.h"

TEST(an_unprivileged_user_with_no_home_runs_from_an_odd_long_and_read_only_path)
{
    if (!have_root("running as another user"))
        return;
    const char *folder = "a b/\xc3\xa5\xe6\x97\xa5 'q' $x;[*]";
    for (int depth = 0; depth < 8; depth++)
        folder = printed("%s/%0200d", folder, depth);
    setenv("FOLDER", folder, 1);
    umask(022);
    assert_exit(shell("chmod 755 . && mkdir -p bin \"$FOLDER\" && install -d -m 700 -o 65534 theirs && "
                      "cp " BUILD_DIR "/bobcatd " BUILD_DIR "/bobcatctl bin && cp -r %s \"$FOLDER\"",
                      printed("\"$(dirname '%s')\"", real_suite("Demo"))),
                0);
    assert_exit(shell("top=$PWD && cd \"$FOLDER\" && setpriv --reuid 65534 --regid 65534 --clear-groups "
                      "env -u HOME BOBCAT_SOCKET=$top/theirs/socket BOBCAT_STATE_DIR=$top/theirs/state "
                      "$top/bin/bobcatctl run Demo/Demo --private --lanes 2 --filter 'Starts_empty|address' "
                      "--out \"$top/theirs/o \xc3\xbc\""),
                0);
    ck_assert_int_eq(int_at(parse_json(read_file("theirs/o \xc3\xbc/Demo/report.json")), "counts.passed"), 2);
    assert_no_process_left();
}
