#include "daemon/resource/container.h"

#include <string.h>

#include "proto/json_tree.h"

/* The news that a container has died waits for its log, so that must be quick or be left out. */
enum { LOGS_MS = 1500 };

void container_find_engine(struct instance *instance, reply_fn *then)
{
    instance_call(instance, (struct call){ WORDS("docker", "version"), then, .reads_out = true });
}

bool container_find_engine_read(struct instance *instance, const struct reply *reply)
{
    return !instance_refused(instance, reply, "cannot reach a Docker engine");
}

void container_inspect(struct instance *instance, reply_fn *then)
{
    const char *name = instance->container.name;
    instance_call(instance, (struct call){ WORDS("docker", "inspect", "--type", "container", "--", name),
                                           then, .reads_out = true });
}

void container_logs(struct instance *instance, reply_fn *then)
{
    const char *name = instance->container.name;
    instance_call(instance, (struct call){ WORDS("docker", "logs", "--tail", "20", "--", name), then,
                                           .timeout_ms = LOGS_MS });
}

bool container_was_missing(const struct reply *reply)
{
    return !reply->ok && strcasestr(reply->why, "no such container");
}

static void read_ports(struct container *container, const struct json *ports)
{
    container->ports.count = 0;
    JSON_EACH (entry, ports) {
        const char *outside = json_get_string(json_first(entry), "HostPort");
        struct port port = { (unsigned)strtoul(entry->key, NULL, 10), 0 };
        if (!outside || container_port(container, port.inside))
            continue;
        port.outside = (unsigned)strtoul(outside, NULL, 10);
        VEC_PUSH(&container->ports, port);
    }
}

static void read_health(struct container *container, const struct json *health)
{
    static const char *const names[] = { NULL, "starting", "healthy", "unhealthy" };
    const char *status = json_get_string(health, "Status");
    int known = status ? text_index(names, LENGTH(names), status) : -1;
    container->health = known < 0 ? HEALTH_UNCHECKED : (unsigned)known;
    const char *latest = NULL;
    JSON_EACH (check, json_get(health, "Log"))
        latest = json_get_string(check, "Output");
    buffer_clear(&container->health_output);
    if (latest)
        text_add_clean(&container->health_output, latest, strcspn(latest, "\n"));
}

bool container_inspect_read(struct instance *instance, const struct reply *reply)
{
    struct container *container = &instance->container;
    container->gone = container_was_missing(reply);
    if (container->gone) {
        container->running = container->paused = false;
        return true;
    }
    SCOPED(arena_drop) struct arena arena = { 0 };
    const struct json *list;
    struct error err;
    if (!reply->ok || json_parse(&arena, reply->out, strlen(reply->out), JSON_FROM_PROGRAM, &list, &err) < 0)
        return false;
    const struct json *found = json_first(list), *state = json_get(found, "State");
    const char *id = json_get_string(found, "Id"), *started_at = json_get_string(state, "StartedAt");
    if (!id || !started_at)
        return false;
    snprintf(container->id, sizeof container->id, "%s", id);
    snprintf(container->started_at, sizeof container->started_at, "%s", started_at);
    container->paused = json_get_bool(state, "Paused");
    container->running = json_get_bool(state, "Running") && !json_get_bool(state, "Restarting");
    container->out_of_memory = json_get_bool(state, "OOMKilled");
    container->exit_code = (int)json_get_int(state, "ExitCode", UNMEASURED);
    read_health(container, json_get(state, "Health"));
    /* A stopped container has no ports. Its old ones let tests fail for the real reason. */
    if (container->running)
        read_ports(container, json_get(json_get(found, "NetworkSettings"), "Ports"));
    return true;
}

void container_describe_stop(struct buffer *out, const struct container *container)
{
    if (container->gone)
        buffer_printf(out, "its container was removed");
    else
        buffer_printf(out, "its container stopped with exit status %d%s", container->exit_code,
                      container->out_of_memory ? ", out of memory" : "");
}

unsigned container_port(const struct container *container, unsigned inside)
{
    VEC_EACH (port, &container->ports)
        if (port->inside == inside)
            return port->outside;
    return 0;
}
