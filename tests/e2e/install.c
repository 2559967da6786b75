/* What `make install` lays down works from there. */
#include "tests/e2e/harness.h"

TEST(the_installed_programs_run_a_suite_with_nothing_else_on_the_path)
{
    assert_exit(shell("env -u MAKEFLAGS make -C " SOURCE_DIR " -o all install BUILD=" BUILD_DIR
                      " PREFIX=/opt/b DESTDIR='%s/a root'",
                      scratch()),
                0);
    assert_has(read_file("a root/opt/b/lib/systemd/user/bobcatd.service"), "\"/opt/b/bin/bobcatd\"");
    assert_has(read_file("a root/opt/b/share/bash-completion/completions/bobcatctl"), "--lanes");
    ck_assert(path_exists("a root/opt/b/share/man/man5/bobcat.json.5"));
    sim("suite", "classes 2 2\n");
    assert_exit(shell("env PATH=/nowhere 'a root/opt/b/bin/bobcatctl' run ./suite --private --out out"), 0);
    assert_count("passed", 4);
}
