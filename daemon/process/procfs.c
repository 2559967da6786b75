#include "daemon/process/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "daemon/process/process.h"
#include "proto/file.h"

enum { KERNEL_FILE_MOST_BYTES = 16 * 1024 * 1024 };

struct cgroup_layout {
    const char *marker; /* between a line's number and its path, in /proc/self/cgroup */
    const char *mount, *limit, *usage;
    const char
        *cache[2]; /* files that a build has just read twice are "active", and give way like the rest */
};

static const struct cgroup_layout layouts[] = {
    { "::", "sys/fs/cgroup", "memory.max", "memory.current", { "inactive_file ", "active_file " } },
    { ":memory:",
      "sys/fs/cgroup/memory",
      "memory.limit_in_bytes",
      "memory.usage_in_bytes",
      { "total_inactive_file ", "total_active_file " } },
};

/* Empty when it cannot be read: processes come and go, and each kernel has its own files. */
PRINTF(1, 2) static char *read_path(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *path = xvasprintf(format, arguments);
    va_end(arguments);
    struct buffer text = { 0 };
    struct error ignored;
    file_read(path, KERNEL_FILE_MOST_BYTES, &text, &ignored);
    return text.bytes ?: xstrdup("");
}

/* The number on the line that starts with `label`, or -1. */
static int64_t read_number(const char *folder, const char *file, const char *label)
{
    AUTO_FREE char *text = read_path("%s/%s", folder, file);
    for (char *rest = text; rest;) {
        const char *line = strsep(&rest, "\n");
        if (!text_starts(line, label))
            continue;
        char *end;
        int64_t number = strtoll(line + strlen(label), &end, 10);
        return end == line + strlen(label) ? -1 : number;
    }
    return -1;
}

void procfs_children(pid_t parent, pid_vec *into)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/task", parent);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (const struct dirent *thread; (thread = readdir(threads));) {
        if (!isdigit((unsigned char)thread->d_name[0]))
            continue;
        AUTO_FREE char *list = read_path("%s/%s/children", path, thread->d_name);
        char *at = list;
        for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;)
            VEC_PUSH(into, child);
    }
    closedir(threads);
}

void procfs_descendants(pid_t ancestor, pid_vec *into)
{
    size_t next = into->count;
    procfs_children(ancestor, into);
    while (next < into->count)
        procfs_children(into->items[next++], into);
}

int64_t procfs_resident_bytes(pid_t pid)
{
    AUTO_FREE char *sizes = read_path("/proc/%d/statm", pid);
    return strtoll(strchrnul(sizes, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

struct short_text procfs_name(pid_t pid)
{
    AUTO_FREE char *line = read_path("/proc/%d/comm", pid);
    struct short_text name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(line, "\n"), line);
    return name;
}

int64_t procfs_oom_kills(void)
{
    return read_number("/proc", "vmstat", "oom_kill ");
}

/* Every ancestor's limit applies. In a container only the top of the path may be mounted. */
static int64_t least_room(const char *root, const struct cgroup_layout *layout, const char *own, int64_t room)
{
    AUTO_FREE char *path = xstrndup(own, strcspn(own, "\n"));
    for (char *cut = strchr(path, '\0'); cut; cut = strrchr(path, '/')) {
        *cut = '\0';
        AUTO_FREE char *folder = xasprintf("%s/%s%s", root, layout->mount, path);
        int64_t limit = read_number(folder, layout->limit, "");
        if (limit < 0)
            continue;
        int64_t used = read_number(folder, layout->usage, "");
        for (size_t i = 0; i < LENGTH(layout->cache); i++) {
            int64_t cached = read_number(folder, "memory.stat", layout->cache[i]);
            used -= MAX(cached, 0);
        }
        room = MIN(room, MAX(limit - MAX(used, 0), 0));
    }
    return room;
}

int64_t procfs_available_bytes(const char *root)
{
    int64_t kibibytes = read_number(root, "proc/meminfo", "MemAvailable:");
    if (kibibytes < 0)
        return -1;
    int64_t room = kibibytes * 1024;
    AUTO_FREE char *groups = read_path("%s/proc/self/cgroup", root);
    for (const struct cgroup_layout *layout = layouts; layout < layouts + LENGTH(layouts); layout++) {
        const char *line = strstr(groups, layout->marker);
        if (line)
            room = least_room(root, layout, line + strlen(layout->marker), room);
    }
    return room;
}

int64_t memory_available(void)
{
    return procfs_available_bytes("");
}
