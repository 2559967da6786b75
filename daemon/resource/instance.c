#include "daemon/resource/instance.h"

#include <string.h>
#include <sys/param.h>

#include "daemon/resource/network.h"
#include "proto/text.h"
#include "proto/timer.h"

enum { CALL_LEAST_MS = 10 * 1000, CALL_MOST_MS = 60 * 1000, OUT_MOST_BYTES = 16 * 1024 * 1024 };

static void on_pause_over(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct instance *instance = user;
    instance->after_pause(instance);
}

struct instance *instance_new(struct resources *owner, unsigned index, int lane)
{
    struct arena *arena = &owner->arena;
    const struct resource_spec *spec = &owner->spec.settings->resources.items[index];
    struct instance *instance = arena_alloc(arena, 1, sizeof *instance);
    *instance =
        (struct instance){ .owner = owner, .spec = spec, .index = index, .lane = lane, .variables_fd = -1 };
    instance->label = lane == NO_LANE ? spec->name : arena_printf(arena, "%s (lane %d)", spec->name, lane);
    if (owner->spec.log_folder)
        instance->log_path = arena_printf(arena, "%s/resource-%s.log", owner->spec.log_folder, spec->name);
    instance->timer = must_have(evtimer_new(owner->base, on_pause_over, instance));
    return instance;
}

void instance_drop(struct instance *instance)
{
    instance_abandon(instance);
    VEC_EACH (command, &instance->kept)
        process_drop(&(*command)->process);
    event_free(instance->timer);
    descriptor_drop(&instance->variables_fd);
    buffer_drop(&instance->problem);
    buffer_drop(&instance->out);
    buffer_drop(&instance->complaint);
    buffer_drop(&instance->container.health_output);
    free(instance->container.ports.items);
    free(instance->kept.items);
}

bool instance_is_waiting(const struct instance *instance)
{
    return instance->process || evtimer_pending(instance->timer, NULL);
}

static bool is_overridden(const char *variable, struct string_list variables)
{
    size_t length = strcspn(variable, "=") + 1;
    for (size_t i = 0; i < variables.count; i++)
        if (strncmp(variable, variables.items[i], length) == 0)
            return true;
    return false;
}

struct process_spec instance_process(const struct instance *instance, struct string_list variables,
                                     struct arena *arena)
{
    char *const *inherited = instance->owner->spec.environment;
    size_t count = 0;
    while (inherited[count])
        count++;
    const char **environment = arena_alloc(arena, count + variables.count + 1, sizeof *environment);
    for (count = 0; count < variables.count; count++)
        environment[count] = variables.items[count];
    for (; *inherited; inherited++)
        if (!is_overridden(*inherited, variables))
            environment[count++] = *inherited;
    return (struct process_spec){ .environment = (char *const *)environment,
                                  .folder = instance->owner->spec.settings->folder };
}

struct string_list instance_variables(const struct instance *instance, struct arena *arena)
{
    const struct container *container = &instance->container;
    const char **items = arena_alloc(arena, 3 + container->ports.count, sizeof *items);
    size_t count = 0;
    items[count++] = arena_printf(arena, "BOBCAT_RESOURCE=%s", instance->spec->name);
    if (instance->lane != NO_LANE)
        items[count++] = arena_printf(arena, "BOBCAT_LANE=%d", instance->lane);
    if (container->name)
        items[count++] = arena_printf(arena, "BOBCAT_CONTAINER=%s", container->name);
    VEC_EACH (port, &container->ports)
        items[count++] = arena_printf(arena, "BOBCAT_PORT_%u=%u", port->inside, port->outside);
    return (struct string_list){ items, count };
}

static void on_out(void *user, const char *bytes, size_t length)
{
    struct instance *instance = user;
    if (instance->out.length < OUT_MOST_BYTES)
        buffer_add(&instance->out, bytes, length);
}

static void on_call_end(void *user, const struct process_end *end)
{
    struct instance *instance = user;
    SCOPED(buffer_drop) struct buffer why = { 0 };
    SCOPED(buffer_drop) struct buffer out = instance->out;
    instance->out = (struct buffer){ 0 };
    if (end->timed_out)
        buffer_printf(&why, "no answer in %s", text_duration((double)instance->call.timeout_ms).text);
    else
        process_describe(&why, end);
    process_drop(&instance->process);
    const char *printed = instance->call.reads_out ? buffer_text(&out) : end->output;
    instance->call.then(instance, &(struct reply){ process_succeeded(end), printed, why.bytes });
}

static void report_unstarted(struct instance *instance)
{
    AUTO_FREE char *why = xstrdup(buffer_text(&instance->out));
    instance->call.then(instance, &(struct reply){ false, "", why });
}

static int64_t usual_timeout_ms(const struct instance *instance)
{
    int64_t ready_ms = instance->spec->ready_timeout_ms;
    return ready_ms > 0 ? MIN(MAX(ready_ms, CALL_LEAST_MS), CALL_MOST_MS) : CALL_MOST_MS;
}

void instance_call(struct instance *instance, struct call call)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    if (call.timeout_ms == 0)
        call.timeout_ms = usual_timeout_ms(instance);
    instance->call = call;
    buffer_clear(&instance->out);
    struct process_spec spec = instance_process(instance, call.variables, &arena);
    spec.argv = call.argv;
    spec.timeout_ms = call.timeout_ms;
    spec.log_path = call.logged ? instance->log_path : NULL;
    spec.on_stdout = call.reads_out ? on_out : NULL;
    spec.on_end = on_call_end;
    spec.user = instance;
    struct error err;
    if (process_start(instance->owner->base, &spec, &instance->process, &err) < 0) {
        buffer_printf(&instance->out, "%s", err.text);
        instance_pause(instance, 0, report_unstarted);
    }
}

void instance_pause(struct instance *instance, int64_t ms, step_fn *then)
{
    instance->after_pause = then;
    timer_start(instance->timer, ms);
}

void instance_abandon(struct instance *instance)
{
    process_drop(&instance->process);
    network_probe_drop(&instance->network);
    evtimer_del(instance->timer);
    timer_drop(&instance->ready_deadline);
    instance->composing = false;
}

void instance_finish(struct instance *instance)
{
    instance_abandon(instance);
    instance->operation = OPERATION_NONE;
    event_active(instance->owner->settle, 0, 0);
}

void instance_fail(struct instance *instance, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    buffer_add(&instance->problem, text, strlen(text));
    instance->watched.down = true;
    instance_finish(instance);
}

bool instance_refused(struct instance *instance, const struct reply *reply, const char *what)
{
    if (!reply->ok)
        instance_fail(instance, "%s: %s", what, reply->why);
    return !reply->ok;
}

void instance_emit(const struct instance *instance, struct run_event event)
{
    const struct resources_spec *spec = &instance->owner->spec;
    event.resource = instance->spec->name;
    event.lane = instance->lane;
    spec->on_event(spec->user, &event);
}

void instance_notice(const struct instance *instance, enum level level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    AUTO_FREE char *message = xasprintf("resource %s: %s", instance->label, text);
    instance_emit(instance, (struct run_event){ .type = EVENT_NOTICE, .level = level, .message = message });
}
