/* A service of a Compose file. It is left running, and its container is replaced only under `recreate`. */
#include <string.h>

#include "daemon/resource/container.h"
#include "daemon/resource/ready.h"
#include "proto/file.h"
#include "proto/json_tree.h"
#include "proto/repository.h"

enum { UP_TRIES = 3, UP_PAUSE_MS = 1000, TURN_PAUSE_MS = 50 };

static void bring_up(struct instance *instance);

/* `call.argv` is what goes between the project and the service. */
static void compose(struct instance *instance, struct call call)
{
    string_vec argv = { 0 };
    for (const char *const *word = WORDS("docker", "compose", "--file", instance->spec->compose); *word;
         word++)
        VEC_PUSH(&argv, *word);
    if (instance->project) {
        VEC_PUSH(&argv, "--project-name");
        VEC_PUSH(&argv, instance->project);
    }
    for (; *call.argv; call.argv++)
        VEC_PUSH(&argv, *call.argv);
    VEC_PUSH(&argv, "--");
    VEC_PUSH(&argv, instance->spec->service);
    VEC_PUSH(&argv, NULL);
    call.argv = argv.items;
    instance_call(instance, call);
    free(argv.items);
}

static void on_listed(struct instance *instance, const struct reply *reply)
{
    if (instance_refused(instance, reply, "docker compose ps"))
        return;
    const char *id = arena_strndup(&instance->owner->arena, reply->out, strcspn(reply->out, "\n"));
    if (*id) {
        instance->container.name = id;
        ready_await(instance);
    } else {
        instance_fail(instance, "the service %s has no container", instance->spec->service);
    }
}

static void on_up(struct instance *instance, const struct reply *reply)
{
    instance->composing = false;
    if (reply->ok)
        compose(instance, (struct call){ WORDS("ps", "--all", "--quiet"), on_listed, .reads_out = true });
    else if (++instance->tries < UP_TRIES)
        instance_pause(instance, instance->tries * UP_PAUSE_MS, bring_up);
    else
        instance_fail(instance, "docker compose up failed %d times: %s", UP_TRIES, reply->why);
}

/* Two `up`s in one project would race to make its network and its shared services. */
static bool project_is_busy(const struct instance *instance)
{
    VEC_EACH (other, &instance->owner->instances)
        if ((*other)->composing && text_equal((*other)->spec->compose, instance->spec->compose))
            return true;
    return false;
}

static void bring_up(struct instance *instance)
{
    if (project_is_busy(instance)) {
        instance_pause(instance, TURN_PAUSE_MS, bring_up);
        return;
    }
    /* Left to itself, Compose replaces a container whose file has changed, as it has in another worktree. */
    const char *const *keeping = WORDS("up", "--detach", "--no-recreate");
    const char *const *updating = WORDS("up", "--detach");
    const char *const *replacing =
        WORDS("up", "--detach", "--no-deps", "--force-recreate", "--renew-anon-volumes");
    const char *const *recreating = instance->operation == OPERATION_RESTART ? replacing : updating;
    instance->composing = true;
    compose(instance, (struct call){ instance->spec->recreate ? recreating : keeping, on_up,
                                     CONTAINER_PULL_MS, .logged = true });
}

/* Where the main checkout has this worktree's file. */
static const char *in_main_checkout(struct arena *arena, const char *file)
{
    AUTO_FREE char *named = path_folder(file);
    AUTO_FREE char *folder = realpath(named, NULL);
    if (!folder)
        return file;
    struct repository repository = repository_find(arena, folder);
    if (text_equal(repository.root, repository.worktree) || !text_starts(folder, repository.worktree))
        return file;
    return arena_printf(arena, "%s%s/%s", repository.root, folder + strlen(repository.worktree),
                        basename(file));
}

static void on_main_config(struct instance *instance, const struct reply *reply)
{
    if (instance_refused(instance, reply, "cannot name the main checkout's Compose project; set \"project\""))
        return;
    SCOPED(arena_drop) struct arena arena = { 0 };
    const struct json *config = NULL;
    struct error err;
    json_parse(&arena, reply->out, strlen(reply->out), JSON_FROM_PROGRAM, &config, &err);
    instance->project = arena_strdup(&instance->owner->arena, json_get_string(config, "name"));
    bring_up(instance);
}

static void on_engine(struct instance *instance, const struct reply *reply)
{
    if (!container_find_engine_read(instance, reply))
        return;
    const char *file = instance->spec->compose, *main_file = in_main_checkout(&instance->owner->arena, file);
    if (instance->project || main_file == file || !path_exists(main_file))
        bring_up(instance);
    else
        instance_call(instance, (struct call){ WORDS("docker", "compose", "--file", main_file, "config",
                                                     "--format", "json"),
                                               on_main_config, .reads_out = true });
}

static void start(struct instance *instance)
{
    instance->project = instance->spec->project;
    if (path_exists(instance->spec->compose))
        container_find_engine(instance, on_engine);
    else
        instance_fail(instance, "there is no Compose file %s", instance->spec->compose);
}

/* `up` follows, to make a container that has been removed. */
static void on_restarted(struct instance *instance, const struct reply *reply)
{
    if (!instance_refused(instance, reply, "docker compose restart"))
        bring_up(instance);
}

static void restart(struct instance *instance)
{
    if (instance->spec->recreate || instance->container.gone)
        bring_up(instance);
    else
        compose(instance,
                (struct call){ WORDS("restart"), on_restarted, CONTAINER_CHANGE_MS, .logged = true });
}

/* Unless it is told otherwise, Compose names a project after its folder. */
static char *lock_name(const struct resource_spec *spec, const char *repository_root)
{
    (void)repository_root;
    SCOPED(arena_drop) struct arena arena = { 0 };
    AUTO_FREE char *folder = path_folder(in_main_checkout(&arena, spec->compose));
    return xasprintf("service %s of %s", spec->service, spec->project ?: basename(folder));
}

const struct kind kind_compose = { start, restart, instance_finish, lock_name };
