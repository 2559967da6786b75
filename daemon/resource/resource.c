#include "daemon/resource/resource.h"

#include <string.h>

#include "daemon/resource/claim.h"
#include "daemon/resource/container.h"
#include "daemon/resource/watch.h"
#include "proto/clock.h"

static const struct kind *const kinds[] = {
    [RESOURCE_COMPOSE] = &kind_compose,
    [RESOURCE_CONTAINER] = &kind_container,
    [RESOURCE_IMAGE] = &kind_image,
    [RESOURCE_COMMANDS] = &kind_commands,
};

static const struct kind *kind_of(const struct instance *instance)
{
    return kinds[instance->spec->kind];
}

/* Whether the lane before has just told the same story. */
static bool repeats(const struct instance *instance, const struct instance *before)
{
    return before && before->spec == instance->spec &&
           text_equal(buffer_text(&before->problem), buffer_text(&instance->problem));
}

static void add_problem(struct buffer *out, const struct instance *instance)
{
    static const char *const verbs[] = {
        [OPERATION_START] = "start", [OPERATION_RESTART] = "restart", [OPERATION_STOP] = "stop"
    };
    buffer_printf(out, "%sresource %s did not %s: ", out->length ? "\n" : "", instance->label,
                  verbs[instance->owner->operation]);
    for (const char *at = instance->problem.bytes; *at; at++)
        buffer_add(out, *at == '\n' ? "\n    " : at, *at == '\n' ? strlen("\n    ") : 1);
}

static bool has_containers_left(const struct resources *resources)
{
    VEC_EACH (instance, &resources->instances)
        if ((*instance)->spec->kind == RESOURCE_IMAGE && (*instance)->owes_stop)
            return true;
    return false;
}

static void settle(evutil_socket_t fd, short what, void *user)
{
    (void)fd, (void)what;
    struct resources *resources = user;
    VEC_EACH (instance, &resources->instances)
        if ((*instance)->operation != OPERATION_NONE)
            return;
    SCOPED(buffer_drop) struct buffer problem = { 0 };
    const struct instance *before = NULL;
    VEC_EACH (instance, &resources->instances) {
        if ((*instance)->problem.length > 0 && !repeats(*instance, before))
            add_problem(&problem, *instance);
        before = *instance;
    }
    if (resources->operation == OPERATION_STOP)
        claim_release(&resources->claim, has_containers_left(resources));
    resources->operation = OPERATION_NONE;
    if (resources->watch && problem.length == 0)
        watch_resume(resources->watch);
    resources->spec.done(resources->spec.user, problem.bytes);
}

struct resources *resources_new(struct event_base *base, const struct resources_spec *spec)
{
    struct resources *resources = xcalloc(1, sizeof *resources);
    *resources = (struct resources){ .base = base, .spec = *spec };
    resources->settle = must_have(event_new(base, -1, 0, settle, resources));
    for (unsigned index = 0; index < spec->settings->resources.count; index++) {
        const struct resource_spec *one = &spec->settings->resources.items[index];
        for (unsigned lane = 0; lane < (one->per_lane ? spec->lanes : 1); lane++)
            VEC_PUSH(&resources->instances,
                     instance_new(resources, index, one->per_lane ? (int)lane : NO_LANE));
        if (one->kind != RESOURCE_COMMANDS && !resources->watch)
            resources->watch = watch_new(resources);
    }
    return resources;
}

static void begin(struct resources *resources, enum operation operation)
{
    resources->operation = operation;
    VEC_EACH (instance, &resources->instances)
        buffer_clear(&(*instance)->problem);
    event_active(resources->settle, 0, 0);
}

static void enlist(struct instance *instance, step_fn *first)
{
    instance_abandon(instance);
    instance->operation = instance->owner->operation;
    instance->began_ms = clock_monotonic_ms();
    instance->tries = 0;
    instance_pause(instance, 0, first);
}

void resources_start(struct resources *resources)
{
    begin(resources, OPERATION_START);
    VEC_EACH (instance, &resources->instances)
        enlist(*instance, kind_of(*instance)->start);
}

static void restart_within_limit(struct instance *instance)
{
    unsigned most = instance->spec->max_restarts;
    if (instance->restarts++ < most)
        kind_of(instance)->restart(instance);
    else
        instance_fail(instance, "it has used up its %u restart%s (max-restarts)", most, text_plural(most));
}

/* A restart that a failing test asks for can overtake the news that the container has died. */
static void look_then_restart(struct instance *instance)
{
    if (instance->container.name && !instance->watched.down)
        watch_look_before(instance, restart_within_limit);
    else
        restart_within_limit(instance);
}

void resources_restart(struct resources *resources, resource_set which, int lane, const char *reason)
{
    begin(resources, OPERATION_RESTART);
    resources->reason = arena_strdup(&resources->arena, reason);
    VEC_EACH (each, &resources->instances) {
        struct instance *instance = *each;
        bool in_lane = lane == NO_LANE || instance->lane == NO_LANE || instance->lane == lane;
        if (in_lane && (which >> instance->index & 1))
            enlist(instance, look_then_restart);
    }
}

static void stop_after_call(struct instance *instance, const struct reply *reply)
{
    (void)reply;
    enlist(instance, kind_of(instance)->stop);
}

void resources_stop(struct resources *resources)
{
    begin(resources, OPERATION_STOP);
    watch_drop(&resources->watch);
    VEC_EACH (each, &resources->instances) {
        struct instance *instance = *each;
        instance->operation = OPERATION_STOP;
        if (instance->process && instance->call.must_finish)
            instance->call.then = stop_after_call;
        else
            stop_after_call(instance, NULL);
    }
}

int resources_port(const struct resources *resources, const char *name, unsigned port, unsigned lane,
                   struct error *err)
{
    VEC_EACH (each, &resources->instances) {
        const struct instance *instance = *each;
        if (!text_equal(instance->spec->name, name) ||
            (instance->lane != NO_LANE && instance->lane != (int)lane))
            continue;
        unsigned outside = container_port(&instance->container, port);
        return outside ? (int)outside : error_set(err, 0, "resource %s does not publish port %u", name, port);
    }
    return error_set(err, 0, "this run uses no resource named %s", name);
}

void resources_drop(struct resources **resources)
{
    struct resources *dropped = MOVE(*resources);
    if (!dropped)
        return;
    watch_drop(&dropped->watch);
    claim_release(&dropped->claim, has_containers_left(dropped));
    VEC_EACH (instance, &dropped->instances)
        instance_drop(*instance);
    event_free(dropped->settle);
    free(dropped->instances.items);
    arena_drop(&dropped->arena);
    free(dropped);
}

char *resource_lock_name(const struct resource_spec *spec, const char *repository_root)
{
    const struct kind *kind = kinds[spec->kind];
    return kind->lock_name ? kind->lock_name(spec, repository_root) : NULL;
}
