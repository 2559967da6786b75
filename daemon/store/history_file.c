#include "daemon/store/history_file.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "proto/file.h"
#include "proto/text.h"

#define MAGIC "bobcat history\n"
#define MOST_FIGURE 1e15
enum { MOST_BYTES = 1 << 30 };

struct preamble {
    char magic[sizeof MAGIC];
    uint64_t format;
    uint64_t checksum; /* of all that follows */
};

/* Once `bad`, it yields only zeros. */
struct cursor {
    const char *at, *end;
    bool bad;
};

static uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text ? text : "", text ? strlen(text) : 0);
}

char *history_folder(const char *state_folder, const char *repository)
{
    return xasprintf("%s/history/%016" PRIx64, state_folder, hash_text(0, repository));
}

char *history_path(const char *state_folder, const struct history_key *key)
{
    AUTO_FREE char *folder = history_folder(state_folder, key->repository);
    return xasprintf("%s/%016" PRIx64, folder, hash_text(hash_text(0, key->suite), key->framework));
}

static void put(struct buffer *out, const void *bytes, size_t size)
{
    if (size > 0)
        buffer_add(out, bytes, size);
}

static void put_count(struct buffer *out, size_t count)
{
    put(out, &(uint32_t){ (uint32_t)count }, sizeof(uint32_t));
}

static void put_array(struct buffer *out, const void *items, size_t count, size_t size)
{
    put_count(out, count);
    put(out, items, count * size);
}

static void put_text(struct buffer *out, const char *text)
{
    put_array(out, text, text ? strlen(text) : 0, 1);
}

static void put_history(struct buffer *out, const struct history *history)
{
    const struct book *book = &history->book;
    put_text(out, book->suite);
    put_text(out, book->framework);
    put(out, &book->serial, sizeof book->serial);
    put(out, book->tallies, sizeof book->tallies);
    put(out, &history->figures, sizeof history->figures);
    put_array(out, book->tests.items, book->tests.count, sizeof(struct book_test));
    put_count(out, book->troubles.count);
    VEC_EACH (trouble, &book->troubles) {
        put_text(out, trouble->name);
        put_text(out, trouble->error[false]);
        put_text(out, trouble->error[true]);
        put(out, trouble->counts, sizeof trouble->counts);
    }
    put_count(out, history->worktrees.count);
    VEC_EACH (worktree, &history->worktrees) {
        put_text(out, worktree->path);
        put_array(out, worktree->debts.items, worktree->debts.count, sizeof(struct debt));
    }
}

int history_write(const struct history *history, const char *path, struct error *err)
{
    SCOPED(buffer_drop) struct buffer body = { 0 };
    put_history(&body, history);
    struct preamble preamble = { MAGIC, HISTORY_FORMAT, hash_bytes(0, body.bytes, body.length) };
    SCOPED(draft_drop) struct draft draft = { 0 };
    if (draft_open(&draft, path, err) < 0)
        return -1;
    fwrite(&preamble, sizeof preamble, 1, draft.out);
    fwrite(body.bytes, 1, body.length, draft.out);
    return draft_commit(&draft, err);
}

static void take(struct cursor *in, void *into, size_t size)
{
    in->bad |= size > (size_t)(in->end - in->at);
    if (in->bad) {
        memset(into, 0, size);
        return;
    }
    memcpy(into, in->at, size);
    in->at += size;
}

/* Of things that each take at least `size` bytes of what is left. */
static size_t take_count(struct cursor *in, size_t size)
{
    uint32_t count;
    take(in, &count, sizeof count);
    in->bad |= count > (size_t)(in->end - in->at) / size;
    return in->bad ? 0 : count;
}

static void *take_array(struct cursor *in, size_t *count, size_t *capacity, size_t size)
{
    *count = *capacity = take_count(in, size);
    void *items = xreallocarray(NULL, *count, size);
    take(in, items, *count * size);
    return items;
}

#define TAKE_VEC(in, vec)                                                                                    \
    ((vec)->items = take_array(in, &(vec)->count, &(vec)->capacity, sizeof *(vec)->items))

static const char *take_text(struct cursor *in, struct arena *arena)
{
    size_t length = take_count(in, 1);
    in->at += length;
    return arena_strndup(arena, in->at - length, length);
}

static void take_history(struct cursor *in, struct history *history)
{
    struct book *book = &history->book;
    book->suite = take_text(in, &book->arena);
    const char *framework = take_text(in, &book->arena);
    book->framework = *framework ? framework : NULL;
    take(in, &book->serial, sizeof book->serial);
    take(in, book->tallies, sizeof book->tallies);
    take(in, &history->figures, sizeof history->figures);
    TAKE_VEC(in, &book->tests);
    for (size_t left = take_count(in, sizeof book->troubles.items->counts); left > 0; left--) {
        struct book_trouble trouble = { .name = take_text(in, &book->arena) };
        trouble.error[false] = take_text(in, &book->arena);
        trouble.error[true] = take_text(in, &book->arena);
        take(in, trouble.counts, sizeof trouble.counts);
        VEC_PUSH(&book->troubles, trouble);
    }
    for (size_t left = take_count(in, 2 * sizeof(uint32_t)); left > 0; left--) {
        struct worktree_debts worktree = { .path = take_text(in, &book->arena) };
        TAKE_VEC(in, &worktree.debts);
        VEC_PUSH(&history->worktrees, worktree);
    }
}

static bool is_figure(double value)
{
    return value >= UNMEASURED && value < MOST_FIGURE;
}

static bool is_sound(const struct history *history)
{
    const struct history_figures *figures = &history->figures;
    VEC_EACH (test, &history->book.tests)
        if (!is_figure(test->ms))
            return false;
    return is_figure(figures->host_ms) && is_figure(figures->drift) && is_figure(figures->test_ms) &&
           is_figure(figures->largest_group_ms) && is_figure((double)figures->peak_bytes);
}

static struct history *history_new(void)
{
    struct history *history = xcalloc(1, sizeof *history);
    history->figures = (struct history_figures){ UNMEASURED, UNMEASURED, UNMEASURED, UNMEASURED, UNMEASURED };
    return history;
}

static struct history *parse(const struct buffer *file)
{
    struct cursor in = { .at = buffer_text(file), .end = buffer_text(file) + file->length };
    struct preamble preamble;
    take(&in, &preamble, sizeof preamble);
    bool is_history = memcmp(preamble.magic, MAGIC, sizeof MAGIC) == 0;
    struct history *history = history_new();
    if (is_history && preamble.format == HISTORY_FORMAT &&
        preamble.checksum == hash_bytes(0, in.at, (size_t)(in.end - in.at))) {
        take_history(&in, history);
        if (!in.bad && in.at == in.end && is_sound(history))
            return history;
    }
    history_drop(&history);
    history = history_new();
    history->damaged = true;
    history->from_later_version = is_history && preamble.format > HISTORY_FORMAT;
    return history;
}

struct history *history_read(const char *path)
{
    SCOPED(buffer_drop) struct buffer file = { 0 };
    struct error ignored;
    if (file_read(path, MOST_BYTES, &file, &ignored) < 0 && errno == ENOENT)
        return history_new();
    struct history *history = parse(&file);
    buffer_drop(&file);
    book_index(&history->book);
    return history;
}

void history_drop(struct history **history)
{
    if (!*history)
        return;
    VEC_EACH (worktree, &(*history)->worktrees)
        free(worktree->debts.items);
    free((*history)->worktrees.items);
    book_drop(&(*history)->book);
    free(MOVE(*history));
}
