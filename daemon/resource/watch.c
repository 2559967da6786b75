#include "daemon/resource/watch.h"

#include <string.h>

#include "daemon/resource/container.h"
#include "proto/clock.h"
#include "proto/json_tree.h"
#include "proto/timer.h"

/* While the stream of events is broken, this is also how often every container is looked at. */
enum { REFOLLOW_MS = 1000, LINE_MOST = 1024 * 1024 };

struct watch {
    struct resources *resources;
    int64_t since_s;
    struct process *process;
    struct event *refollow;
    struct buffer line;
};

void watch_as_ready(struct instance *instance)
{
    memcpy(instance->watched.started_at, instance->container.started_at, sizeof instance->watched.started_at);
    instance->watched.was_unhealthy = instance->container.health == HEALTH_BAD;
    instance->watched.down = false;
    instance->watched.ready_at_ms = clock_now_ms();
    instance->watched.exit_code = UNMEASURED;
}

void watch_report_down(struct instance *instance, const char *reason, int exit_code, const char *output)
{
    const struct resources_spec *spec = &instance->owner->spec;
    instance->watched.down = true;
    instance_emit(instance, (struct run_event){ .type = EVENT_RESOURCE_DOWN,
                                                .reason = reason,
                                                .exit_code = exit_code,
                                                .output = output && *output ? output : NULL });
    if (instance->spec->auto_restart && instance->operation == OPERATION_NONE)
        spec->on_down(spec->user, instance->index, instance->lane);
}

/* Unless it is already busy: whoever hears that it is down may have it restarted or stopped there
 * and then. */
static void step_on(struct instance *instance)
{
    if (!instance_is_waiting(instance))
        instance->watched.then(instance);
}

static void on_logs(struct instance *instance, const struct reply *logs)
{
    AUTO_FREE char *reason = xstrdup(buffer_text(&instance->complaint));
    instance->watched.stirred = true;
    watch_report_down(instance, reason, instance->watched.exit_code, logs->ok ? logs->out : NULL);
    step_on(instance);
}

/* Leaves the complaint empty if all is well. */
static void find_complaint(struct instance *instance)
{
    const struct container *container = &instance->container;
    struct buffer *complaint = &instance->complaint;
    if (!container->running) {
        container_describe_stop(complaint, container);
        if (!container->gone)
            instance->watched.exit_code = container->exit_code;
    } else if (strcmp(container->started_at, instance->watched.started_at) != 0) {
        buffer_printf(complaint, "its container stopped, and something else started it again");
    } else if (container->health == HEALTH_BAD && !instance->watched.was_unhealthy) {
        const char *said = buffer_text(&container->health_output);
        buffer_printf(complaint, "its container turned unhealthy%s%s", *said ? ": " : "", said);
    }
    instance->watched.was_unhealthy &= container->health == HEALTH_BAD;
}

static bool has_recovered(const struct container *container)
{
    return container->running && (container->health == HEALTH_UNCHECKED || container->health == HEALTH_GOOD);
}

static void on_inspected(struct instance *instance, const struct reply *reply)
{
    bool answered = container_inspect_read(instance, reply);
    if (instance->watched.down) {
        /* With auto-restart, the restart that was asked for is on its way. */
        if (answered && has_recovered(&instance->container) && !instance->spec->auto_restart) {
            watch_as_ready(instance);
            instance_notice(instance, LEVEL_INFO, "its container is running again");
        }
    } else if (!answered) {
        watch_report_down(instance, "Docker no longer answers for its container", UNMEASURED, reply->why);
    } else {
        buffer_clear(&instance->complaint);
        find_complaint(instance);
        if (instance->complaint.length > 0)
            container_logs(instance, on_logs);
    }
    step_on(instance);
}

void watch_look_before(struct instance *instance, step_fn *then)
{
    instance->watched.then = then;
    container_inspect(instance, on_inspected);
}

static void look_if_stirred(struct instance *instance)
{
    if (!instance->watched.stirred || !instance->container.name || instance->operation != OPERATION_NONE ||
        instance->owner->operation == OPERATION_STOP || instance_is_waiting(instance))
        return;
    instance->watched.stirred = false;
    watch_look_before(instance, look_if_stirred);
}

/* Only the event still knows how a container ended that has since been removed or started again. */
static void note_exit_code(struct instance *instance, const struct buffer *line)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const struct json *event = NULL;
    struct error err;
    json_parse(&arena, line->bytes, line->length, JSON_FROM_PROGRAM, &event, &err);
    const char *code = json_get_string(json_get(json_get(event, "Actor"), "Attributes"), "exitCode");
    bool is_current = json_get_real(event, "timeNano", 0) / 1e6 >= (double)instance->watched.ready_at_ms;
    if (code && is_current)
        instance->watched.exit_code = (int)strtol(code, NULL, 10);
}

static void take_line(struct watch *watch)
{
    VEC_EACH (each, &watch->resources->instances) {
        struct instance *instance = *each;
        if (!*instance->container.id || !strstr(buffer_text(&watch->line), instance->container.id))
            continue;
        note_exit_code(instance, &watch->line);
        instance->watched.stirred = true;
        look_if_stirred(instance);
    }
    buffer_clear(&watch->line);
}

static void on_events(void *user, const char *bytes, size_t length)
{
    struct watch *watch = user;
    for (size_t i = 0; i < length; i++)
        if (bytes[i] == '\n')
            take_line(watch);
        else if (watch->line.length < LINE_MOST)
            buffer_add(&watch->line, bytes + i, 1);
}

static void lose_events(struct watch *watch)
{
    process_drop(&watch->process);
    buffer_clear(&watch->line);
    timer_start(watch->refollow, REFOLLOW_MS);
    watch->since_s = clock_now_ms() / 1000 - 1;
    VEC_EACH (instance, &watch->resources->instances) {
        (*instance)->watched.stirred = true;
        look_if_stirred(*instance);
    }
}

static void on_events_end(void *user, const struct process_end *end)
{
    (void)end;
    lose_events(user);
}

static void follow(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct watch *watch = user;
    AUTO_FREE char *since = xasprintf("--since=%lld", (long long)watch->since_s);
    const struct process_spec spec = {
        .argv = WORDS("docker", "events", since, "--format={{json .}}", "--filter=type=container",
                      "--filter=event=die", "--filter=event=start", "--filter=event=health_status"),
        .environment = watch->resources->spec.environment,
        .folder = watch->resources->spec.settings->folder,
        .on_stdout = on_events,
        .on_end = on_events_end,
        .user = watch,
    };
    struct error err;
    if (process_start(watch->resources->base, &spec, &watch->process, &err) < 0)
        lose_events(watch);
}

struct watch *watch_new(struct resources *resources)
{
    struct watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct watch){ .resources = resources, .since_s = clock_now_ms() / 1000 - 1 };
    watch->refollow = must_have(evtimer_new(resources->base, follow, watch));
    return watch;
}

void watch_resume(struct watch *watch)
{
    if (!watch->process && !evtimer_pending(watch->refollow, NULL))
        event_active(watch->refollow, 0, 0);
    VEC_EACH (instance, &watch->resources->instances)
        look_if_stirred(*instance);
}

void watch_drop(struct watch **watch)
{
    if (!*watch)
        return;
    process_drop(&(*watch)->process);
    event_free((*watch)->refollow);
    buffer_drop(&(*watch)->line);
    free(MOVE(*watch));
}
