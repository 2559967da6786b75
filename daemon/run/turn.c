#include "daemon/run/turn.h"

#include "proto/text.h"

static void on_wait(void *user, const char *name, const char *holder_id, const char *holder_suite)
{
    struct run *run = user;
    AUTO_FREE char *message =
        xasprintf("Waiting for run %.8s (%s), which holds %s", holder_id, holder_suite, name);
    run_emit(run, (struct run_event){
                      .type = EVENT_RUN_WAITING, .resource = name, .cause = holder_id, .message = message });
    if (text_equal(holder_id, getenv("BOBCAT_RUN_ID")) && !run->session->request.detach)
        run_stop(run, STOP_ABORTED,
                 "run %.8s started this one and holds %s, so the wait would never end; pass --lock off",
                 holder_id, name);
}

static struct string_list lock_names(struct run *run)
{
    const struct settings *settings = run->settings;
    const char *root = run->session->repository.root;
    const char **names = arena_alloc(&run->arena, settings->resources.count + 1, sizeof *names);
    size_t count = 0;
    if (!settings->lock)
        names[count++] = arena_printf(&run->arena, "the repository %s", root);
    else if (!text_equal(settings->lock, "off"))
        names[count++] = arena_printf(&run->arena, "the lock %s", settings->lock);
    VEC_EACH (resource, &settings->resources) {
        AUTO_FREE char *name = resource_lock_name(resource, root);
        if (name)
            names[count++] = arena_strdup(&run->arena, name);
    }
    return (struct string_list){ names, count };
}

void turn_await(struct run *run)
{
    run->locks_spec = (struct locks_spec){ .state_folder = run->session->state_folder,
                                           .run_id = run->stream->run_id,
                                           .suite = run->spec.executable.suite,
                                           .names = lock_names(run),
                                           .on_wait = on_wait,
                                           .user = run };
    struct error err;
    if (run->locks_spec.names.count == 0)
        return;
    if (locks_request(run->session->base, &run->locks_spec, &run->locks, &err) < 0) {
        run_notice(run, LEVEL_WARNING, "Nothing keeps other runs from meeting this one: %s", err.text);
        return;
    }
    if (locks_held(run->locks))
        return;
    while (!locks_held(run->locks) && !run->stopping)
        session_turn(run->session);
    /* The runs in front may have added to it. */
    run_recall(run);
}
