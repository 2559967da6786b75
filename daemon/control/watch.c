#include "daemon/control/watch.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/control/follow.h"
#include "daemon/store/bell.h"
#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/map.h"
#include "proto/repository.h"
#include "proto/text.h"

enum watcher_kind { WATCH_ONE, WATCH_ALL, WATCH_CANCELLED };

struct watcher {
    LIST_ENTRY(watcher) link;
    struct peer *peer;
    enum watcher_kind kind;
    VEC(struct follow) follows; /* just one, unless it watches all */
    enum exit_code worst;
    bool signalled;
    bool behind;        /* it has news waiting for its feed to drain */
    VEC(uint64_t) seen; /* hashes of the stored runs that it has taken up, or passed over */
    uint64_t settled;   /* the fingerprint of the latest listing that it has seen all of */
};

/* The stored runs, read at most once for all the watchers who ask. */
struct listing {
    struct arena arena;
    string_vec folders;
    uint64_t fingerprint;
    bool tried, failed;
    struct error err;
};

static void listing_drop(struct listing *listing)
{
    free(listing->folders.items);
    arena_drop(&listing->arena);
}

static void listing_read(struct listing *listing, const struct daemon *daemon)
{
    if (listing->tried)
        return;
    AUTO_FREE char *runs = path_join(daemon->state_folder, RUNS_FOLDER);
    folder_make(runs, 0700, &listing->err);
    bell_attach(daemon->bell, runs, IN_MOVED_TO);
    listing->tried = true;
    listing->failed =
        runs_list(&listing->arena, daemon->state_folder, RUNS_READY, &listing->folders, &listing->err) < 0;
    VEC_EACH (folder, &listing->folders)
        listing->fingerprint = hash_text(listing->fingerprint, *folder);
}

static bool has_seen(const struct watcher *watcher, uint64_t hash)
{
    VEC_EACH (seen, &watcher->seen)
        if (*seen == hash)
            return true;
    return false;
}

/* False if it is to be tried again. */
static bool take_up(struct watcher *watcher, const char *folder)
{
    struct peer *peer = watcher->peer;
    struct follow follow;
    struct error ignored;
    watcher->behind |= !feed_idle(peer->feed);
    if (!feed_idle(peer->feed) || follow_open(peer->daemon, folder, &follow, &ignored) < 0)
        return false;
    if (follow_advance(&follow, peer->daemon, peer->feed))
        follow_drop(&follow);
    else
        VEC_PUSH(&watcher->follows, follow);
    return true;
}

static void take_up_new_runs(struct watcher *watcher, struct listing *listing)
{
    listing_read(listing, watcher->peer->daemon);
    if (listing->failed || listing->fingerprint == watcher->settled)
        return;
    __typeof__(watcher->seen) seen = { 0 };
    for (size_t i = listing->folders.count; i-- > 0;) {
        uint64_t hash = hash_text(0, listing->folders.items[i]);
        if (has_seen(watcher, hash) || take_up(watcher, listing->folders.items[i]))
            VEC_PUSH(&seen, hash);
    }
    free(watcher->seen.items);
    watcher->seen = seen;
    if (seen.count == listing->folders.count)
        watcher->settled = listing->fingerprint;
}

static void advance_all(struct watcher *watcher)
{
    size_t kept = 0;
    VEC_EACH (follow, &watcher->follows) {
        if (follow_advance(follow, watcher->peer->daemon, watcher->peer->feed))
            follow_drop(follow);
        else
            watcher->follows.items[kept++] = *follow;
    }
    watcher->follows.count = kept;
}

static int signal_runner(struct watcher *watcher, struct error *err)
{
    const struct follow *follow = watcher->follows.items;
    pid_t pid = follow_holder(follow, watcher->peer->daemon);
    if (pid == 0)
        return error_set(err, 0, "run %s is in another container; cancel it from there", follow->run_id);
    if (pid > 0 && kill(pid, SIGUSR1) < 0 && errno != ESRCH)
        return error_set(err, errno, "cancel run %s", follow->run_id);
    watcher->signalled = pid > 0;
    return 0;
}

static void finish_one(struct watcher *watcher)
{
    if (watcher->kind == WATCH_CANCELLED && !watcher->signalled)
        peer_say(watcher->peer, MESSAGE_WARNING, "run %s had already ended", watcher->follows.items->run_id);
    peer_finish(watcher->peer, watcher->kind == WATCH_CANCELLED ? EXIT_PASSED : watcher->worst);
}

/* Through every run of a detached command. */
static int advance_one(struct watcher *watcher, struct error *err)
{
    struct peer *peer = watcher->peer;
    struct follow *follow = watcher->follows.items, next;
    bool cancelling = watcher->kind == WATCH_CANCELLED;
    if (cancelling && !watcher->signalled && signal_runner(watcher, err) < 0)
        return -1;
    if (!follow_advance(follow, peer->daemon, cancelling ? NULL : peer->feed))
        return 0;
    watcher->worst = MAX(watcher->worst, follow->exit_code);
    if (!follow->next || watcher->signalled) {
        finish_one(watcher);
        return 0;
    }
    if (has_seen(watcher, hash_text(0, follow->next)))
        return error_set(err, 0, "run %s is said to follow itself", follow->next);
    VEC_PUSH(&watcher->seen, hash_text(0, follow->next));
    if (follow_find(peer->daemon, follow->next, NULL, &next, err) < 0)
        return error_wrap(err, "the command went on after run %s", follow->run_id);
    follow_drop(follow);
    *follow = next;
    return advance_one(watcher, err);
}

/* May drop the watcher. */
static void advance(struct watcher *watcher, struct listing *listing)
{
    struct error err;
    if (watcher->kind == WATCH_ALL) {
        take_up_new_runs(watcher, listing);
        advance_all(watcher);
    } else if (advance_one(watcher, &err) < 0) {
        peer_fail(watcher->peer, EXIT_UNKNOWN, &err);
    }
}

static void on_ring(void *user)
{
    struct daemon *daemon = user;
    SCOPED(listing_drop) struct listing listing = { 0 };
    for (struct watcher *watcher = LIST_FIRST(&daemon->watchers), *next; watcher; watcher = next) {
        next = LIST_NEXT(watcher, link);
        if (feed_idle(watcher->peer->feed))
            advance(watcher, &listing);
        else
            watcher->behind = true;
    }
}

static void catch_up(struct watcher *watcher)
{
    SCOPED(listing_drop) struct listing listing = { 0 };
    if (!watcher->behind)
        return;
    watcher->behind = false;
    advance(watcher, &listing);
}

static void watcher_drop(struct watcher *watcher)
{
    struct daemon *daemon = watcher->peer->daemon;
    LIST_REMOVE(watcher, link);
    bell_set(daemon->bell, !LIST_EMPTY(&daemon->watchers));
    VEC_EACH (follow, &watcher->follows)
        follow_drop(follow);
    free(watcher->follows.items);
    free(watcher->seen.items);
    free(watcher);
}

static struct watcher *watcher_new(struct peer *peer, enum watcher_kind kind)
{
    struct daemon *daemon = peer->daemon;
    struct watcher *watcher = peer->watcher = xcalloc(1, sizeof *watcher);
    *watcher = (struct watcher){ .peer = peer, .kind = kind, .behind = true };
    peer->on_drained = catch_up;
    peer->on_release = watcher_drop;
    LIST_INSERT_HEAD(&daemon->watchers, watcher, link);
    if (!daemon->bell)
        daemon->bell = bell_new(daemon->base, on_ring, daemon);
    bell_set(daemon->bell, true);
    return watcher;
}

static int pass_over_ended_runs(struct watcher *watcher, struct listing *listing)
{
    listing_read(listing, watcher->peer->daemon);
    VEC_EACH (folder, &listing->folders) {
        AUTO_CLOSE int status = run_open(*folder, STATUS_FILE);
        if (status < 0 && errno != ENOENT)
            return error_set(&listing->err, errno, "read the run in %s", *folder);
        if (run_holder(status) < 0)
            VEC_PUSH(&watcher->seen, hash_text(0, *folder));
    }
    return listing->failed ? -1 : 0;
}

static void watch_all(struct peer *peer)
{
    struct watcher *watcher = watcher_new(peer, WATCH_ALL);
    SCOPED(listing_drop) struct listing listing = { 0 };
    if (pass_over_ended_runs(watcher, &listing) < 0)
        peer_fail(peer, EXIT_UNKNOWN, &listing.err);
    else
        catch_up(watcher);
}

static void watch_one(struct peer *peer, const struct request *request, enum watcher_kind kind)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    const char *worktree = request->folder ? repository_find(&arena, request->folder).worktree : NULL;
    struct watcher *watcher = watcher_new(peer, kind);
    struct follow follow;
    struct error err;
    errno = 0;
    if (follow_find(peer->daemon, request->operands.items[0], worktree, &follow, &err) < 0) {
        peer_fail(peer, errno == EMFILE || errno == ENFILE ? EXIT_UNKNOWN : EXIT_USAGE, &err);
        return;
    }
    VEC_PUSH(&watcher->follows, follow);
    catch_up(watcher);
}

void watch_serve(struct peer *peer, const struct request *request)
{
    if (request->operands.count == 0)
        watch_all(peer);
    else
        watch_one(peer, request, WATCH_ONE);
}

void cancel_serve(struct peer *peer, const struct request *request)
{
    watch_one(peer, request, WATCH_CANCELLED);
}

void watchers_dismiss(struct daemon *daemon)
{
    SCOPED(listing_drop) struct listing listing = { 0 };
    for (struct watcher *watcher = LIST_FIRST(&daemon->watchers), *next; watcher; watcher = next) {
        next = LIST_NEXT(watcher, link);
        struct peer *peer = watcher->peer;
        bool all = watcher->kind == WATCH_ALL;
        advance(watcher, &listing);
        if (peer->stage == PEER_FINISHED)
            continue;
        peer_say(peer, all ? MESSAGE_WARNING : MESSAGE_ERROR, "the daemon was shut down%s",
                 all ? "" : "; the run belongs to another daemon, and goes on");
        peer_finish(peer, all ? EXIT_PASSED : EXIT_UNKNOWN);
    }
}
