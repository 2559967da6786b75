/* A container made from an image for this run alone. */
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "daemon/resource/claim.h"
#include "daemon/resource/container.h"
#include "daemon/resource/ready.h"
#include "proto/file.h"

/* These would redirect the docker command itself, if they were passed in its environment. */
static bool steers_docker(const char *variable)
{
    return text_starts(variable, "PATH=") || text_starts(variable, "HOME=") ||
           text_starts(variable, "DOCKER_");
}

/* Values stay off the command line, where any user could read them. */
static int add_variables(struct instance *instance, string_vec *argv, string_vec *passed, struct arena *arena)
{
    SCOPED(buffer_drop) struct buffer file = { 0 };
    VEC_EACH (variable, &instance->spec->env) {
        if (steers_docker(*variable)) {
            buffer_printf(&file, "%s\n", *variable);
            continue;
        }
        VEC_PUSH(argv, arena_printf(arena, "--env=%.*s", (int)strcspn(*variable, "="), *variable));
        VEC_PUSH(passed, *variable);
    }
    if (file.length == 0)
        return 0;
    if (instance->variables_fd < 0 &&
        ((instance->variables_fd = memfd_create("variables", MFD_CLOEXEC)) < 0 ||
         file_write_all(instance->variables_fd, file.bytes, file.length) < 0))
        return -1;
    VEC_PUSH(argv, arena_printf(arena, "--env-file=/proc/%d/fd/%d", getpid(), instance->variables_fd));
    return 0;
}

static void add_identity(const struct instance *instance, string_vec *argv, struct arena *arena)
{
    VEC_PUSH(argv, arena_printf(arena, "--name=%s", instance->container.name));
    VEC_PUSH(argv, arena_printf(arena, "--label=" CLAIM_RUN_LABEL "=%s", instance->owner->spec.run_id));
    VEC_PUSH(argv, arena_printf(arena, "--label=bobcat.resource=%s", instance->spec->name));
    if (instance->lane != NO_LANE)
        VEC_PUSH(argv, arena_printf(arena, "--label=bobcat.lane=%d", instance->lane));
}

static void make(struct instance *instance)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const struct resource_spec *spec = instance->spec;
    string_vec argv = { 0 }, passed = { 0 };
    for (const char *const *word = WORDS("docker", "run", "--detach"); *word; word++)
        VEC_PUSH(&argv, *word);
    add_identity(instance, &argv, &arena);
    VEC_EACH (port, &spec->ports)
        VEC_PUSH(&argv, arena_printf(&arena, "--publish=127.0.0.1::%u", *port));
    if (add_variables(instance, &argv, &passed, &arena) < 0) {
        instance_fail(instance, "cannot pass its variables: %s", strerror(errno));
    } else {
        VEC_PUSH(&argv, "--");
        VEC_PUSH(&argv, spec->image);
        VEC_EACH (word, &spec->command)
            VEC_PUSH(&argv, *word);
        VEC_PUSH(&argv, NULL);
        instance->owes_stop = true;
        instance_call(instance, (struct call){ argv.items,
                                               ready_await_started,
                                               CONTAINER_CHANGE_MS,
                                               { passed.items, passed.count },
                                               .reads_out = true,
                                               .must_finish = true });
    }
    free(argv.items);
    free(passed.items);
}

static void claim_and_make(struct instance *instance)
{
    struct resources *owner = instance->owner;
    const struct resources_spec *run = &owner->spec;
    struct error err;
    if (!owner->claim &&
        claim_take(run->state_folder, run->run_id, run->environment, &owner->claim, &err) < 0)
        instance_notice(instance, LEVEL_WARNING, "its container will stay if this run is killed: %s",
                        err.text);
    const char *name = arena_printf(&owner->arena, "bobcat-%s-%s", run->run_id, instance->spec->name);
    instance->container.name =
        instance->lane == NO_LANE ? name : arena_printf(&owner->arena, "%s.%d", name, instance->lane);
    make(instance);
}

static void on_pulled(struct instance *instance, const struct reply *reply)
{
    if (reply->ok)
        claim_and_make(instance);
    else
        instance_fail(instance, "the image %s is not here, and could not be pulled: %s",
                      instance->spec->image, reply->why);
}

static void on_image(struct instance *instance, const struct reply *reply)
{
    if (reply->ok) {
        claim_and_make(instance);
        return;
    }
    if (instance->lane <= 0)
        instance_notice(instance, LEVEL_INFO, "pulling %s", instance->spec->image);
    instance_call(instance, (struct call){ WORDS("docker", "pull", "--quiet", "--", instance->spec->image),
                                           on_pulled, CONTAINER_PULL_MS, .logged = true });
}

static void on_engine(struct instance *instance, const struct reply *reply)
{
    if (container_find_engine_read(instance, reply))
        instance_call(instance,
                      (struct call){ WORDS("docker", "image", "inspect", "--", instance->spec->image),
                                     on_image, .reads_out = true });
}

static void start(struct instance *instance)
{
    container_find_engine(instance, on_engine);
}

static void on_removed(struct instance *instance, const struct reply *reply)
{
    if (!container_was_missing(reply) &&
        instance_refused(instance, reply, "its container could not be removed"))
        return;
    instance->owes_stop = false;
    if (instance->operation == OPERATION_RESTART)
        make(instance);
    else
        instance_finish(instance);
}

/* And then makes another, in a restart. */
static void remove_container(struct instance *instance)
{
    if (!instance->container.name) {
        instance_finish(instance);
        return;
    }
    instance_call(instance, (struct call){
                                WORDS("docker", "rm", "--force", "--volumes", "--", instance->container.name),
                                on_removed, .reads_out = true, .must_finish = true });
}

const struct kind kind_image = { start, remove_container, remove_container, NULL };
