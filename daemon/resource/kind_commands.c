/* A service that the user's own commands start, restart and stop. What they leave running lives until the
 * stop. */
#include <sys/param.h>

#include "daemon/resource/ready.h"
#include "daemon/resource/watch.h"

/* A command that has not returned by then may be the service itself, so its probe begins. */
enum { FOREGROUND_AFTER_MS = 2000, STOP_MS = 2 * 60 * 1000 };

static void probe_now(struct instance *instance)
{
    if (!instance->process && !instance->network)
        ready_await(instance);
}

static void on_command_end(struct instance *instance, const struct process_end *end)
{
    SCOPED(buffer_drop) struct buffer why = { 0 };
    process_describe(&why, end);
    /* During a stop or a restart, the end of a service is what was asked for. */
    if (instance->operation == OPERATION_NONE && !process_succeeded(end) && !instance->watched.down) {
        AUTO_FREE char *reason =
            xasprintf("its command ended with %s", text_exit(end->exit_code, end->signal).text);
        watch_report_down(instance, reason, end->exit_code, end->output);
    } else if (instance->operation != OPERATION_NONE && instance->ready_deadline) {
        if (process_succeeded(end))
            probe_now(instance);
        else
            instance_fail(instance, "its %s command failed: %s", instance->command_key, why.bytes);
    }
}

/* Only the end of the latest command is news. */
static void on_kept_end(void *user, const struct process_end *end)
{
    struct kept_command *command = user;
    if (command == *VEC_LAST(&command->instance->kept))
        on_command_end(command->instance, end);
}

static void launch(struct instance *instance, const char *key, const char *text)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    struct kept_command *command = arena_alloc(&instance->owner->arena, 1, sizeof *command);
    command->instance = instance;
    struct process_spec spec = instance_process(instance, instance_variables(instance, &arena), &arena);
    spec.argv = WORDS("sh", "-c", text);
    spec.log_path = instance->log_path;
    spec.keep_leftovers = true;
    spec.on_end = on_kept_end;
    spec.user = command;
    struct error err;
    if (process_start(instance->owner->base, &spec, &command->process, &err) < 0) {
        instance_fail(instance, "%s", err.text);
        return;
    }
    VEC_PUSH(&instance->kept, command);
    instance->command_key = key;
    ready_start_clock(instance, arena_printf(&arena,
                                             "its %s command has not returned; a service that stays in the "
                                             "foreground needs a \"ready\" probe",
                                             key));
    int64_t timeout_ms = instance->spec->ready_timeout_ms;
    if (instance->spec->ready.kind != PROBE_DEFAULT)
        instance_pause(instance, timeout_ms ? MIN(timeout_ms / 2, FOREGROUND_AFTER_MS) : FOREGROUND_AFTER_MS,
                       ready_await);
}

static void start(struct instance *instance)
{
    instance->owes_stop = true;
    if (instance->spec->start)
        launch(instance, "start", instance->spec->start);
    else
        ready_await(instance);
}

static void on_stopped(struct instance *instance, const struct reply *reply)
{
    VEC_EACH (command, &instance->kept)
        process_drop(&(*command)->process);
    instance->kept.count = 0;
    instance->owes_stop = false;
    /* A service that has died may well fail to stop, and can be started all the same. */
    if (instance->operation == OPERATION_RESTART)
        start(instance);
    else if (!instance_refused(instance, reply, "its stop command failed"))
        instance_finish(instance);
}

/* And then starts again, in a restart. */
static void stop(struct instance *instance)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    if (instance->spec->stop && instance->owes_stop)
        instance_call(instance, (struct call){ WORDS("sh", "-c", instance->spec->stop), on_stopped, STOP_MS,
                                               instance_variables(instance, &arena), .logged = true });
    else
        on_stopped(instance, &(struct reply){ .ok = true });
}

static void restart(struct instance *instance)
{
    if (instance->spec->restart)
        launch(instance, "restart", instance->spec->restart);
    else if (instance->spec->start)
        stop(instance);
    else
        instance_fail(instance, "it has neither a restart nor a start command");
}

static char *lock_name(const struct resource_spec *spec, const char *repository_root)
{
    return xasprintf("resource %s of %s", spec->name, repository_root);
}

const struct kind kind_commands = { start, restart, stop, lock_name };
