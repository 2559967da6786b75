/* daemon/host/program.h: the inside of struct program, for this folder alone. */
#pragma once
#include <sys/stat.h>

#include "daemon/host/arguments.h"
#include "daemon/host/frameworks.h"
#include "daemon/host/host.h"
#include "daemon/host/methods.h"

struct stamp {
    const char *path;
    struct timespec modified;
    off_t size;
};

struct program {
    const char *path, *name;
    const char *stem;   /* the real path without .dll, to which .deps.json and the like are added */
    const char *folder; /* where hosts start; null, for the current one, unless it is a .NET build */
    const struct framework *framework;
    const struct settings *settings;
    struct suite *suite;
    struct arguments arguments;
    struct buffer run_settings; /* the text of the user's .runsettings */
    bool rows_hidden;     /* the user's own selection applies in discovery, so methods may be incomplete */
    bool methods_guessed; /* they were cut from full names, which a test can choose freely */
    bool classless;       /* the framework is too old to name classes */
    bool writes_step_summary; /* each host would, of its own part as if it were the whole */
    int coverage_file;        /* holds the coverage settings that we give, or -1 */
    size_t plain_count;       /* how many tests a request for everything runs */
    VEC(struct stamp) stamps;
    struct methods methods;
    struct arena arena, scratch;
};

/* Built on first use, which must come after discovery. */
struct methods *program_methods(struct program *program);
const struct test *program_first_row(const struct program *program, const struct method *method);
/* Whether a test runs when its method, its class or everything is asked for. */
bool program_runs_unasked(const struct program *program, const struct test *test);
/* Appends the file STEM + `suffix`, and says whether there is one. */
bool program_read_file(const struct program *program, const char *suffix, struct buffer *into);
/* Appends the words that start the program. */
void program_add_command(const struct program *program, string_vec *command);
/* `given`, as hosts need it. Ends with a null, and lives in `arena`. */
char **program_environment(const struct program *program, char *const *given, struct arena *arena);
