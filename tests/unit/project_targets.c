#include <unistd.h>

#include "daemon/project/project.h"
#include "daemon/project/target.h"
#include "tests/test.h"
#include "tests/unit/harness_scratch.h"

USE_SCRATCH

static struct arena arena;
static struct error err;

static void make_files(const char *names)
{
    for (char *rest = arena_strdup(&arena, names), *name; (name = strsep(&rest, " "));)
        fclose(must_have(fopen(name, "we")));
}

static const struct {
    const char *files, *chosen, *error;
} folders[] = {
    { "A.csproj A.cs .hidden.sln", "A.csproj", NULL },
    { "A.FSPROJ", "A.FSPROJ", NULL },
    { "A.csproj A.sln", "A.sln", NULL },
    { "All.slnx Some.slnf", "All.slnx", NULL },
    { "A.csproj B.sln", NULL, "name one: A.csproj, B.sln" },
    { "A.sln A.slnx", NULL, "name one: A.sln, A.slnx" },
    { "README.md", NULL, "holds no project or solution" },
};

TEST_EACH(a_folder_stands_for_its_one_project_or_solution, LENGTH(folders))
{
    make_files(folders[_i].files);
    const char *file;
    int result = target_find(&arena, scratch_folder(), &file, &err);
    ck_assert_int_eq(result, folders[_i].chosen ? 0 : -1);
    if (folders[_i].chosen)
        ck_assert_str_eq(basename(file), folders[_i].chosen);
    else
        assert_has(err.text, folders[_i].error);
}

TEST(a_program_stands_for_itself_under_its_own_name)
{
    make_files("Orders.Tests.dll");
    ck_assert_int_eq(symlink("Orders.Tests.dll", "Link.Tests"), 0);
    /* With no event base, starting a process would crash. */
    struct project_context context = { .arena = &arena };
    static executable_vec found;
    ck_assert_int_eq(project_resolve(&context, "Orders.Tests.dll", &found, &err), 0);
    ck_assert_int_eq(project_resolve(&context, "Link.Tests", &found, &err), 0);
    ck_assert_int_eq(project_resolve(&context, "Absent", &found, &err), -1);
    ck_assert_uint_eq(found.count, 2);
    ck_assert_str_eq(found.items[0].suite, "Orders.Tests");
    ck_assert_str_eq(found.items[1].suite, "Link.Tests");
    ck_assert_str_eq(basename(found.items[1].path), "Link.Tests");
    ck_assert_int_eq(project_build(&context, &found.items[0], NULL, &err), 0);
}
