#include "tests/bench/harness_measure.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { SAMPLE_US = 5000 };

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static pid_t spawn(const char *command)
{
    AUTO_FREE char *words = xstrdup(command);
    VEC(char *) argv = { 0 };
    VEC_PUSH(&argv, words);
    for (char *space = words; (space = strchr(space, ' '));) {
        *space++ = '\0';
        VEC_PUSH(&argv, space);
    }
    VEC_PUSH(&argv, NULL);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "errors", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t pid = 0;
    ck_assert_int_eq(posix_spawnp(&pid, words, &actions, NULL, argv.items, environ), 0);
    posix_spawn_file_actions_destroy(&actions);
    free(argv.items);
    return pid;
}

static void check_status(int status, int exit_code, const char *command)
{
    ck_assert_msg(WIFEXITED(status) && WEXITSTATUS(status) == exit_code, "%s: status %#x\n%s", command,
                  status, read_file("errors"));
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double wall_ms(int times, int exit_code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *command = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE double *taken = xcalloc((size_t)times, sizeof *taken);
    for (int i = 0; i < times; i++) {
        int status;
        double start = now_ms();
        waitpid(spawn(command), &status, 0);
        taken[i] = now_ms() - start;
        check_status(status, exit_code, command);
    }
    qsort(taken, (size_t)times, sizeof *taken, compare_times);
    return taken[times / 2];
}

void metered_sim(const char *path, const char *script)
{
    sim(printed("%s-host", path), script);
    write_file(path, printed("#!/bin/bash\n\"$0-host\" \"$@\"\ntimes >>%s/host-times\n", scratch()));
}

/* bash's `times` prints pairs such as 0m1.250s. */
static double hosts_cpu_ms(void)
{
    double total = 0;
    for (const char *at = read_file("host-times"); *at;) {
        char *end;
        total += strtod(at, &end) * 60e3;
        total += strtod(end + 1, &end) * 1e3;
        at = end + 1 + strspn(end + 1, " \n");
    }
    return total;
}

/* -1 for a process that has gone. */
static int64_t status_figure(pid_t pid, const char *key)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/status", pid);
    SCOPED(buffer_drop) struct buffer text = { 0 };
    struct error err;
    const char *line = file_read(path, BUFSIZ, &text, &err) == 0 ? strstr(text.bytes, key) : NULL;
    return line ? strtoll(line + strlen(key) + 1, NULL, 10) : -1;
}

/* Libraries are in memory once, however many processes map them, so they count for the first alone. */
static int64_t own_bytes_below(pid_t parent, bool *libraries_counted)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task/%d/children", parent, parent);
    SCOPED(buffer_drop) struct buffer children = { 0 };
    struct error err;
    file_read(path, BUFSIZ, &children, &err);
    int64_t total = 0;
    char *at = children.bytes;
    for (pid_t pid; at && (pid = (pid_t)strtol(at, &at, 10)) > 0;) {
        if (status_figure(pid, "Name:\tbobca") < 0)
            continue;
        int64_t shared = *libraries_counted ? status_figure(pid, "RssFile") : 0;
        *libraries_counted = true;
        total += MAX(status_figure(pid, "VmHWM") - MAX(shared, 0), 0) * 1024;
        total += own_bytes_below(pid, libraries_counted);
    }
    return total;
}

static double children_cpu_ms(void)
{
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e3;
}

struct cost cost_of(const char *arguments)
{
    write_file("host-times", "");
    struct cost cost = { .wall_ms = -now_ms(), .cpu_ms = -children_cpu_ms() };
    pid_t client = spawn(printed("bobcatctl %s --private", arguments));
    int status;
    while (waitpid(client, &status, WNOHANG) == 0) {
        int64_t bytes = own_bytes_below(getpid(), &(bool){ false });
        cost.peak_bytes = MAX(cost.peak_bytes, bytes);
        usleep(SAMPLE_US);
    }
    cost.wall_ms += now_ms();
    check_status(status, 0, arguments);
    /* This process is a subreaper, so the daemon's time comes to it too. */
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    cost.cpu_ms += children_cpu_ms() - hosts_cpu_ms();
    return cost;
}

void heading(const char *text)
{
    printf("\n%s\n", text);
    fflush(stdout);
}

void figure(const char *what, double value, const char *unit, double target)
{
    printf("  %-62s %9.*f %-3s", what, value < 10 ? 2 : value < 100 ? 1 : 0, value, unit);
    if (target > 0)
        printf("  target %g%s", target, value > target ? "  MISSED" : "");
    putchar('\n');
    fflush(stdout);
}
