#include "tests/e2e/harness.h"

#include <fcntl.h>
#include <glob.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "tests/e2e/harness_inside.h"

enum { FILE_MOST_BYTES = 1024 * 1024 * 1024 };

struct arena harness_arena;
static char folder[] = "/tmp/bobcat-e2e-XXXXXX";

const char *scratch(void)
{
    return folder;
}

const char *printed(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    return arena_strdup(&harness_arena, text);
}

void write_file(const char *path, const char *text)
{
    struct error err;
    AUTO_FREE char *parent = path_folder(path);
    ck_assert_msg(folder_make(parent, 0777, &err) == 0, "%s", err.text);
    AUTO_CLOSE int fd =
        open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, text_starts(text, "#!") ? 0777 : 0666);
    ck_assert_msg(fd >= 0 && file_write_all(fd, text, strlen(text)) == 0, "cannot write %s", path);
}

void write_config(const char *text)
{
    AUTO_FREE char *json = xstrdup(text);
    for (char *quote = json; (quote = strpbrk(quote, "'`")); quote++)
        *quote = *quote == '`' ? '\'' : '"';
    write_file("bobcat.json", json);
}

const char *read_file(const char *path)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    struct error ignored;
    file_read(path, FILE_MOST_BYTES, &text, &ignored);
    return arena_strndup(&harness_arena, text.bytes, text.length);
}

const char *find_file(const char *pattern)
{
    SCOPED(globfree) glob_t found = { 0 };
    glob(pattern, 0, NULL, &found);
    ck_assert_msg(found.gl_pathc == 1, "%zu files match %s/%s", found.gl_pathc, folder, pattern);
    return printed("%s", found.gl_pathv[0]);
}

int count_text(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text += strlen(part))
        count++;
    return count;
}

void sim(const char *path, const char *script)
{
    write_file(printed("%s.script", path), script);
    if (!path_exists(path))
        ck_assert_int_eq(symlink(BUILD_DIR "/simhost", path), 0);
}

const char *real_suite(const char *name)
{
    const char *path = printed(SOURCE_DIR "/build/suites/%s/%s", name, name);
    ck_assert_msg(path_exists(path), "no %s: run make suite-%s", path, name);
    return path;
}

static void forget_surroundings(void)
{
    static const char *const prefixes[] = { "CI=",      "GITHUB_",        "GITLAB_",        "TF_BUILD=",
                                            "BOBCAT_",  "NO_COLOR=",      "CLICOLOR",       "FORCE_COLOR",
                                            "COLUMNS=", "NOTIFY_SOCKET=", "LISTEN_",        "WATCHDOG_",
                                            "JOURNAL_", "COMPOSE_",       "DOCKER_CONTEXT=" };
    for (size_t i = 0; i < LENGTH(prefixes); i++)
        for (char **variable = environ; *variable;) {
            if (!text_starts(*variable, prefixes[i])) {
                variable++;
                continue;
            }
            unsetenv(printed("%.*s", (int)strcspn(*variable, "="), *variable));
            variable = environ;
        }
}

/* A port that is held, so that it is nobody else's, and refuses every connection. */
static unsigned refusing_port(void)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, size), 0);
    ck_assert_int_eq(getsockname(fd, (struct sockaddr *)&address, &size), 0);
    return ntohs(address.sin_port);
}

static void enter_scratch(void)
{
    struct error err;
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && folder_make(".harness/run", 0700, &err) == 0);
    if (!getenv("BOBCAT_TEST_ENGINE"))
        setenv("DOCKER_HOST", printed("unix://%s/.harness/no-engine", folder), 1);
    forget_surroundings();
    setenv("PWD", folder, 1);
    setenv("PATH", printed(BUILD_DIR ":%s", getenv("PATH")), 1);
    setenv("XDG_RUNTIME_DIR", printed("%s/.harness/run", folder), 1);
    setenv("XDG_STATE_HOME", printed("%s/.harness/home", folder), 1);
    setenv("BOBCAT_SOCKET", printed("%s/.harness/run/socket", folder), 1);
    setenv("BOBCAT_STATE_DIR", printed("%s/.harness/state", folder), 1);
    setenv("BOBCAT_MONITOR_URL", printed("http://127.0.0.1:%u", refusing_port()), 1);
}

static void leave_scratch(void)
{
    struct error err;
    harness_end_descendants();
    ck_assert_msg(folder_remove(folder, &err) == 0, "%s", err.text);
}

/* Early, so that a file's own fixture runs inside this one.
 * A test that fails skips its fixture's end, so what it started falls to the program, which ends it
 * at exit. */
__attribute__((constructor(101))) static void use_harness(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    atexit(harness_end_descendants);
    test_fixture(enter_scratch, leave_scratch);
}
