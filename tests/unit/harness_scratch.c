#include "tests/unit/harness_scratch.h"

#include <unistd.h>

#include "proto/file.h"
#include "tests/test.h"

static char folder[] = "/tmp/bobcat-unit-XXXXXX";

static void enter(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void leave(void)
{
    struct error err;
    ck_assert_msg(folder_remove(folder, &err) == 0, "%s", err.text);
}

void use_scratch(void)
{
    test_fixture(enter, leave);
}

const char *scratch_folder(void)
{
    return folder;
}
