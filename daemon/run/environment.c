#include "daemon/run/environment.h"

#include <string.h>
#include <unistd.h>

#include "proto/placeholder.h"
#include "proto/text.h"

/* Null takes the name away. */
static void replace(struct environment *environment, const char *name, size_t name_length, char *variable)
{
    size_t kept = 0;
    VEC_EACH (old, &environment->variables)
        if (*old && !(strncmp(*old, name, name_length) == 0 && (*old)[name_length] == '='))
            environment->variables.items[kept++] = *old;
    environment->variables.count = kept;
    if (variable)
        VEC_PUSH(&environment->variables, variable);
    VEC_PUSH(&environment->variables, NULL);
}

void environment_set(struct environment *environment, const char *name, const char *value)
{
    replace(environment, name, strlen(name),
            value ? arena_printf(&environment->arena, "%s=%s", name, value) : NULL);
}

void environment_of_run(struct environment *environment, const struct run *run)
{
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(&environment->variables, *variable);
    environment_set(environment, "BOBCAT_LANE", NULL);
    environment_set(environment, "BOBCAT_RUN_ID", run->stream ? run->stream->run_id : NULL);
    environment_set(environment, "BOBCAT_RUN_OWNER", "supervisor");
}

static int port_of(void *resources, const char *resource, unsigned port, unsigned lane, struct error *err)
{
    if (!resources)
        return error_set(err, 0, "%s is not running", resource);
    return resources_port(resources, resource, port, lane, err);
}

int environment_of_lane(struct environment *environment, const struct run *run, int lane, struct error *err)
{
    environment_of_run(environment, run);
    if (lane != NO_LANE)
        environment_set(environment, "BOBCAT_LANE", arena_printf(&environment->arena, "%d", lane));
    struct placeholder_values values = { lane == NO_LANE ? 0 : (unsigned)lane, port_of, run->resources };
    int result = 0;
    VEC_EACH (setting, &run->settings->env) {
        size_t name_length = strcspn(*setting, "=");
        SCOPED(buffer_drop) struct buffer variable = { 0 };
        buffer_add(&variable, *setting, name_length + 1);
        if (placeholder_fill(&variable, *setting + name_length + 1, &values, err) < 0)
            result = error_wrap(err, "env %.*s", (int)name_length, *setting);
        else
            replace(environment, *setting, name_length, arena_strdup(&environment->arena, variable.bytes));
    }
    return result;
}

void environment_drop(struct environment *environment)
{
    free(environment->variables.items);
    arena_drop(&environment->arena);
}
