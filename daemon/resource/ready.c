#include "daemon/resource/ready.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/resource/container.h"
#include "daemon/resource/network.h"
#include "daemon/resource/watch.h"
#include "proto/clock.h"
#include "proto/placeholder.h"
#include "proto/timer.h"

enum { LEAST_PAUSE_MS = 50, MOST_PAUSE_MS = 1000, COMMAND_MS = 60 * 1000, UNPROBED_PORT_MS = 10 * 1000 };

static void look(struct instance *instance);

static int64_t awaited_ms(const struct instance *instance)
{
    return clock_monotonic_ms() - instance->awaited_since_ms;
}

static void become_ready(struct instance *instance)
{
    struct run_event event = { .type = EVENT_RESOURCE_READY };
    event.duration_ms = (double)(clock_monotonic_ms() - instance->began_ms);
    if (instance->operation == OPERATION_RESTART) {
        event.type = EVENT_RESOURCE_RESTARTED;
        event.reason = instance->owner->reason;
    }
    watch_as_ready(instance);
    instance_finish(instance);
    instance_emit(instance, event);
}

/* The pause grows with the wait, so a quick resource is seen at once and a slow one is not pestered. */
PRINTF(2, 3) static void not_yet(struct instance *instance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *complaint = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_clear(&instance->complaint);
    buffer_add(&instance->complaint, complaint, strlen(complaint));
    instance->tries++;
    instance_pause(instance, MIN(MAX(awaited_ms(instance) / 10, LEAST_PAUSE_MS), MOST_PAUSE_MS), look);
}

static void fail_with_logs(struct instance *instance, const struct reply *logs)
{
    bool has_log = logs->ok && *logs->out;
    instance_fail(instance, "%s%s%s", buffer_text(&instance->complaint), has_log ? "\nits log ends:\n" : "",
                  has_log ? logs->out : "");
}

/* With the complaint as the reason. */
static void give_up(struct instance *instance)
{
    instance_abandon(instance);
    if (instance->container.name)
        container_logs(instance, fail_with_logs);
    else
        fail_with_logs(instance, &(struct reply){ 0 });
}

/* An image that names neither a probe nor a health check is given a short while to open its first port. */
static bool probes_unasked(const struct instance *instance)
{
    const struct resource_spec *spec = instance->spec;
    return spec->ready.kind == PROBE_DEFAULT && spec->kind == RESOURCE_IMAGE && spec->ports.count > 0 &&
           instance->container.running && instance->container.health == HEALTH_UNCHECKED;
}

static void stop_probing_unasked(struct instance *instance)
{
    instance_notice(instance, LEVEL_WARNING, "nothing answers on port %u yet; give it a \"ready\" probe",
                    instance->spec->ports.items[0]);
    become_ready(instance);
}

static void on_ready_timeout(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct instance *instance = user;
    if (probes_unasked(instance)) {
        stop_probing_unasked(instance);
        return;
    }
    AUTO_FREE char *last = xstrdup(buffer_text(&instance->complaint));
    buffer_clear(&instance->complaint);
    buffer_printf(&instance->complaint, "not ready after %s (ready-timeout): %s",
                  text_duration((double)instance->spec->ready_timeout_ms).text, last);
    give_up(instance);
}

static void on_command_probed(struct instance *instance, const struct reply *reply)
{
    if (reply->ok)
        become_ready(instance);
    else
        not_yet(instance, "its probe failed: %s", reply->why);
}

static void probe_by_command(struct instance *instance)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const char *text = instance->spec->ready.text;
    const char *const *outside = WORDS("sh", "-c", text);
    const char *const *inside = WORDS("docker", "exec", "--", instance->container.name, "sh", "-c", text);
    instance_call(instance, (struct call){ instance->spec->ready.kind == PROBE_EXEC ? inside : outside,
                                           on_command_probed, COMMAND_MS,
                                           .variables = instance_variables(instance, &arena) });
}

static int fill_port(void *user, const char *resource, unsigned port, unsigned lane, struct error *err)
{
    return resources_port(user, resource, port, lane, err);
}

/* A bare port that is the container's own, and not one on the host, stands for the one that publishes it. */
static unsigned published(const struct container *container, unsigned number)
{
    VEC_EACH (port, &container->ports)
        if (port->outside == number)
            return number;
    return container_port(container, number) ? container_port(container, number) : number;
}

/* On failure it has already taken the next step. */
static bool find_target(struct instance *instance, struct network_target *ret)
{
    const struct probe_spec *probe = &instance->spec->ready;
    const struct placeholder_values values = { (unsigned)MAX(instance->lane, 0), fill_port, instance->owner };
    SCOPED(buffer_drop) struct buffer filled = { 0 };
    struct error err;
    if (probe->kind == PROBE_DEFAULT) {
        buffer_printf(&filled, "%u", instance->spec->ports.items[0]);
    } else if (placeholder_fill(&filled, probe->text, &values, &err) < 0) {
        not_yet(instance, "%s", err.text);
        return false;
    }
    const char *text = buffer_text(&filled);
    if ((probe->kind == PROBE_HTTP ? network_parse_url : network_parse_tcp)(text, ret, &err) < 0) {
        instance_fail(instance, "%s", err.text);
        return false;
    }
    if (!strchr(text, ':'))
        ret->port = published(&instance->container, ret->port);
    return true;
}

static bool is_ready_status(const struct probe_spec *probe, unsigned status)
{
    if (probe->status)
        return status == probe->status;
    return probe->not_status ? status != probe->not_status : status / 100 == 2;
}

static void on_network_probed(void *user, const char *failure, unsigned status)
{
    struct instance *instance = user;
    const struct probe_spec *probe = &instance->spec->ready;
    network_probe_drop(&instance->network);
    if (failure && probes_unasked(instance) && awaited_ms(instance) > UNPROBED_PORT_MS)
        stop_probing_unasked(instance);
    else if (failure)
        not_yet(instance, "%s: %s", probe->text ?: "its first port", failure);
    else if (probe->kind == PROBE_HTTP && !is_ready_status(probe, status))
        not_yet(instance, "%s: HTTP status %u", probe->text, status);
    else
        become_ready(instance);
}

static void connect_to(struct instance *instance, const char *address, const struct network_target *target)
{
    instance->network =
        network_probe_start(instance->owner->base, address, target, on_network_probed, instance);
}

/* Each try takes the next address, since a service may listen on only one of a name's. */
static void on_resolved(struct instance *instance, const struct reply *reply)
{
    struct network_target target;
    if (!find_target(instance, &target))
        return;
    AUTO_FREE char *lines = xstrdup(reply->out);
    string_vec addresses = { 0 };
    for (char *rest = lines; rest;) {
        char *line = strsep(&rest, "\n");
        if (strstr(line, " STREAM"))
            VEC_PUSH(&addresses, strsep(&line, " "));
    }
    if (addresses.count > 0)
        connect_to(instance, addresses.items[instance->tries % addresses.count], &target);
    else
        not_yet(instance, "cannot find the host %s", target.host);
    free(addresses.items);
}

/* getent looks a name up as the tests will, and in a process that can be given a deadline. */
static void probe_by_network(struct instance *instance)
{
    struct network_target target;
    if (!find_target(instance, &target))
        return;
    if (network_is_address(target.host))
        connect_to(instance, target.host, &target);
    else
        instance_call(instance, (struct call){ WORDS("getent", "ahosts", "--", target.host), on_resolved,
                                               .reads_out = true });
}

static void probe_by_health(struct instance *instance)
{
    const struct container *container = &instance->container;
    const char *said = buffer_text(&container->health_output);
    if (probes_unasked(instance))
        probe_by_network(instance);
    else if (container->health == HEALTH_UNCHECKED || container->health == HEALTH_GOOD)
        become_ready(instance);
    else
        not_yet(instance, "its health check %s%s%s",
                container->health == HEALTH_BAD ? "fails" : "has not passed", *said ? ": " : "", said);
}

static void probe(struct instance *instance)
{
    static step_fn *const probes[] = {
        [PROBE_DEFAULT] = probe_by_health, [PROBE_COMMAND] = probe_by_command,
        [PROBE_EXEC] = probe_by_command,   [PROBE_HTTP] = probe_by_network,
        [PROBE_TCP] = probe_by_network,
    };
    probes[instance->spec->ready.kind](instance);
}

static void on_inspected(struct instance *instance, const struct reply *reply)
{
    if (!container_inspect_read(instance, reply)) {
        not_yet(instance, "docker inspect: %s", reply->why);
    } else if (!instance->container.running) {
        buffer_clear(&instance->complaint);
        container_describe_stop(&instance->complaint, &instance->container);
        give_up(instance);
    } else if (instance->container.paused) {
        not_yet(instance, "its container is paused");
    } else {
        probe(instance);
    }
}

static void look(struct instance *instance)
{
    if (instance->container.name)
        container_inspect(instance, on_inspected);
    else
        probe(instance);
}

void ready_start_clock(struct instance *instance, const char *complaint)
{
    buffer_clear(&instance->complaint);
    buffer_printf(&instance->complaint, "%s", complaint);
    if (instance->ready_deadline)
        return;
    instance->awaited_since_ms = clock_monotonic_ms();
    instance->ready_deadline = must_have(evtimer_new(instance->owner->base, on_ready_timeout, instance));
    if (instance->spec->ready_timeout_ms > 0)
        timer_start(instance->ready_deadline, instance->spec->ready_timeout_ms);
}

void ready_await(struct instance *instance)
{
    ready_start_clock(instance, "its probe has not answered");
    instance->tries = 0;
    instance_pause(instance, 0, look);
}

void ready_await_started(struct instance *instance, const struct reply *reply)
{
    if (!instance_refused(instance, reply, "its container did not start"))
        ready_await(instance);
}
