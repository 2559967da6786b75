/* A container that the user made. It is started or restarted, and never removed. */
#include "daemon/resource/container.h"
#include "daemon/resource/ready.h"

static void change(struct instance *instance, const char *verb)
{
    instance_call(instance, (struct call){ WORDS("docker", verb, "--", instance->container.name),
                                           ready_await_started, CONTAINER_CHANGE_MS, .reads_out = true });
}

static void on_inspected(struct instance *instance, const struct reply *reply)
{
    const struct container *container = &instance->container;
    if (!container_inspect_read(instance, reply))
        instance_fail(instance, "docker inspect: %s", reply->why);
    else if (container->gone)
        instance_fail(instance, "there is no container named %s", container->name);
    else if (container->paused)
        change(instance, "unpause");
    else if (!container->running)
        change(instance, "start");
    else
        ready_await(instance);
}

static void on_engine(struct instance *instance, const struct reply *reply)
{
    if (container_find_engine_read(instance, reply))
        container_inspect(instance, on_inspected);
}

static void start(struct instance *instance)
{
    instance->container.name = instance->spec->container;
    container_find_engine(instance, on_engine);
}

static void restart(struct instance *instance)
{
    change(instance, "restart");
}

static char *lock_name(const struct resource_spec *spec, const char *repository_root)
{
    (void)repository_root;
    return xasprintf("container %s", spec->container);
}

const struct kind kind_container = { start, restart, instance_finish, lock_name };
