#include "daemon/resource/claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "daemon/resource/instance.h"
#include "proto/file.h"
#include "proto/map.h"

enum { RECLAIM_CALL_MS = 30 * 1000 };

struct claim {
    int fd;
    char *path;
};

/* A folder for each engine, since not finding a container in another engine proves nothing. */
static char *claims_folder(const char *state_folder, char *const *environment)
{
    uint64_t engine = 0;
    for (; *environment; environment++)
        if (text_starts(*environment, "DOCKER_HOST=") || text_starts(*environment, "DOCKER_CONTEXT="))
            engine ^= hash_text(0, *environment);
    return xasprintf("%s/containers/%016" PRIx64, state_folder, engine);
}

int claim_take(const char *state_folder, const char *run_id, char *const *environment, struct claim **ret,
               struct error *err)
{
    AUTO_FREE char *folder = claims_folder(state_folder, environment);
    if (folder_make(folder, 0700, err) < 0)
        return -1;
    /* It is locked before it gets its name, or it could be taken for a dead run's. */
    AUTO_FREE char *hidden = xasprintf("%s/.%s", folder, run_id);
    AUTO_FREE char *path = path_join(folder, run_id);
    int fd = open(hidden, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0 || rename(hidden, path) < 0) {
        descriptor_drop(&fd);
        return error_set(err, errno, "write %s", path);
    }
    *ret = xcalloc(1, sizeof **ret);
    **ret = (struct claim){ fd, MOVE(path) };
    return 0;
}

void claim_release(struct claim **claim, bool containers_left)
{
    if (!*claim)
        return;
    if (!containers_left)
        unlink((*claim)->path);
    close((*claim)->fd);
    free((*claim)->path);
    free(MOVE(*claim));
}

static void gather(void *user, const char *bytes, size_t length)
{
    buffer_add(user, bytes, length);
}

static bool remove_containers(struct event_base *base, const char *run_id, char *const *environment)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    SCOPED(buffer_drop) struct buffer ids = { 0 };
    const char *filter = arena_printf(&arena, "--filter=label=" CLAIM_RUN_LABEL "=%s", run_id);
    struct process_spec spec = { .argv = WORDS("docker", "ps", "--all", "--quiet", filter),
                                 .environment = environment,
                                 .timeout_ms = RECLAIM_CALL_MS,
                                 .on_stdout = gather,
                                 .user = &ids };
    struct process_end end = process_run(base, &spec, NULL, &arena);
    if (!process_succeeded(&end) || ids.length == 0)
        return process_succeeded(&end);

    string_vec argv = { 0 };
    for (const char *const *word = WORDS("docker", "rm", "--force", "--volumes", "--"); *word; word++)
        VEC_PUSH(&argv, *word);
    char *rest;
    for (const char *id = strtok_r(ids.bytes, "\n", &rest); id; id = strtok_r(NULL, "\n", &rest))
        VEC_PUSH(&argv, id);
    VEC_PUSH(&argv, NULL);
    spec.argv = argv.items;
    spec.on_stdout = NULL;
    end = process_run(base, &spec, NULL, &arena);
    free(argv.items);
    return process_succeeded(&end);
}

void resources_reclaim(struct event_base *base, const char *state_folder, char *const *environment)
{
    AUTO_FREE char *folder = claims_folder(state_folder, environment);
    DIR *claims = opendir(folder);
    if (!claims)
        return;
    for (const struct dirent *entry; (entry = readdir(claims));) {
        if (entry->d_name[0] == '.')
            continue;
        AUTO_CLOSE int fd = openat(dirfd(claims), entry->d_name, O_RDWR | O_CLOEXEC);
        if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
            continue;
        /* An engine that fails once would make every other claim wait as long. */
        if (!remove_containers(base, entry->d_name, environment))
            break;
        unlinkat(dirfd(claims), entry->d_name, 0);
    }
    closedir(claims);
}
