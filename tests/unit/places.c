#include "proto/places.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/text.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

static void assert_place(char *(*find)(void), const char *ending)
{
    AUTO_FREE char *path = find();
    ck_assert_msg(path[0] == '/' && text_ends(path, ending), "%s does not end in %s", path, ending);
}

TEST(each_variable_gives_way_to_a_more_particular_one)
{
    AUTO_FREE char *here = path_join(NULL, ".");
    AUTO_FREE char *last_resort = xasprintf("/tmp/bobcat-%u/socket", geteuid());
    clearenv();
    assert_place(places_socket, last_resort);
    setenv("XDG_RUNTIME_DIR", "/no/such/folder", 1);
    setenv("BOBCAT_SOCKET", "", 1);
    assert_place(places_socket, last_resort);
    setenv("XDG_RUNTIME_DIR", here, 1);
    assert_place(places_socket, "/bobcat/socket");
    setenv("BOBCAT_SOCKET", "near/by", 1);
    assert_place(places_socket, "/near/by");

    setenv("HOME", here, 1);
    setenv("XDG_STATE_HOME", "relative", 1);
    assert_place(places_state, "/.local/state/bobcat");
    setenv("XDG_STATE_HOME", "/state", 1);
    assert_place(places_state, "/state/bobcat");
    setenv("BOBCAT_STATE_DIR", "mine", 1);
    assert_place(places_state, "/mine");
}

TEST(only_the_first_to_connect_gets_a_listener_until_that_is_gone)
{
    struct error err;
    AUTO_FREE char *path = xasprintf("%0200d/socket", 0);
    int first, listener, second, none;
    ck_assert(places_connect(path, &first, NULL, &err) == 0 && first == -1);
    ck_assert(places_connect(path, &first, &listener, &err) == 0 && first >= 0 && listener >= 0);
    ck_assert(places_connect(path, &second, &none, &err) == 0 && second >= 0 && none == -1);
    ck_assert_int_eq(places_listen(path, &err), -1);
    assert_has(err.text, "already listening");
    struct stat file;
    ck_assert(stat(path, &file) == 0 && (file.st_mode & 0077) == 0);

    /* As a daemon does when it leaves. */
    shutdown(listener, SHUT_RD);
    ck_assert(places_connect(path, &none, NULL, &err) == 0 && none == -1);
    ck_assert(accept(listener, NULL, NULL) >= 0 && accept(listener, NULL, NULL) >= 0);
    ck_assert_int_ge(places_listen(path, &err), 0);
}

TEST(a_name_too_long_for_any_socket_is_refused)
{
    struct error err;
    AUTO_FREE char *path = xasprintf("folder/%0120d", 0);
    ck_assert_int_eq(places_listen(path, &err), -1);
    assert_has(err.text, "too long");
}

TEST(a_state_folder_that_cannot_be_made_is_no_error)
{
    struct error err;
    ck_assert_int_eq(places_prepare_state("/dev/null/state", &err), 0);
    ck_assert(places_prepare_state("a/b", &err) == 0 && chmod("a/b", 0770) == 0);
    ck_assert_int_eq(places_prepare_state("a/b", &err), -1);
}
