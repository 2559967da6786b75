#include "daemon/store/history_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/file.h"

#define MAGIC "bobcat history\n"
#define MOST_FIGURE 1e15
enum { SMALL_FILE_BYTES = 8192 };

struct preamble {
    char magic[sizeof MAGIC];
    uint64_t format;
};

/* Each piece that passes goes into the checksum, which ends the file. Once `bad`, reading yields zeros. */
struct stream {
    FILE *file;
    uint64_t checksum;
    size_t left; /* to read */
    bool bad, unchecked;
};

char *history_folder(const char *state_folder, const char *repository)
{
    return xasprintf("%s/history/%016" PRIx64, state_folder, hash_text(0, repository));
}

char *history_path(const char *state_folder, const struct history_key *key)
{
    AUTO_FREE char *folder = history_folder(state_folder, key->repository);
    const char *framework = key->framework ?: key->built_for;
    return xasprintf("%s/%016" PRIx64, folder, hash_text(hash_text(0, key->suite), framework));
}

static void put(struct stream *out, const void *bytes, size_t size)
{
    if (size == 0)
        return;
    fwrite(bytes, 1, size, out->file);
    out->checksum = hash_bytes(out->checksum, bytes, size);
}

static void put_count(struct stream *out, size_t count)
{
    put(out, &(uint32_t){ (uint32_t)count }, sizeof(uint32_t));
}

static void put_array(struct stream *out, const void *items, size_t count, size_t size)
{
    put_count(out, count);
    put(out, items, count * size);
}

static void put_text(struct stream *out, const char *text)
{
    put_array(out, text, text ? strlen(text) : 0, 1);
}

static void put_history(struct stream *out, const struct history *history)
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
    put_count(out, history->accounts.count);
    VEC_EACH (account, &history->accounts) {
        put_text(out, account->worktree);
        put_text(out, account->program);
        put(out, &(uint8_t){ account->false_start }, sizeof(uint8_t));
        put_array(out, account->debts.items, account->debts.count, sizeof(struct debt));
    }
}

/* ext4 goes to the disk when a rename replaces a file, and not when it exchanges two. That wait would show in
 * a small suite's run, whose history is soon made again if a power cut spoils it. The old file goes with the
 * draft. */
static bool swap_in(const struct draft *draft)
{
    return ftell(draft->out) <= SMALL_FILE_BYTES && fflush(draft->out) == 0 && !ferror(draft->out) &&
           renameat2(AT_FDCWD, draft->temporary, AT_FDCWD, draft->path, RENAME_EXCHANGE) == 0;
}

int history_write(const struct history *history, const char *path, struct error *err)
{
    SCOPED(draft_drop) struct draft draft = { 0 };
    if (draft_open(&draft, path, err) < 0)
        return -1;
    struct stream out = { .file = draft.out };
    put(&out, &(struct preamble){ MAGIC, HISTORY_FORMAT }, sizeof(struct preamble));
    put_history(&out, history);
    fwrite(&out.checksum, sizeof out.checksum, 1, out.file);
    return swap_in(&draft) ? 0 : draft_commit(&draft, err);
}

static void take(struct stream *in, void *into, size_t size)
{
    in->bad = in->bad || size > in->left || fread(into, 1, size, in->file) != size;
    if (in->bad) {
        memset(into, 0, size);
    } else if (size > 0) {
        in->left -= size;
        in->checksum = hash_bytes(in->checksum, into, size);
    }
}

/* Of things that each take at least `size` bytes of what is left. */
static size_t take_count(struct stream *in, size_t size)
{
    uint32_t count;
    take(in, &count, sizeof count);
    in->bad |= count > in->left / size;
    return in->bad ? 0 : count;
}

static void *take_array(struct stream *in, size_t *count, size_t *capacity, size_t size)
{
    *count = *capacity = take_count(in, size);
    void *items = xreallocarray(NULL, *count, size);
    take(in, items, *count * size);
    return items;
}

#define TAKE_VEC(in, vec)                                                                                    \
    ((vec)->items = take_array(in, &(vec)->count, &(vec)->capacity, sizeof *(vec)->items))

static const char *take_text(struct stream *in, struct arena *arena)
{
    size_t length = take_count(in, 1);
    char *text = arena_alloc(arena, length + 1, 1);
    take(in, text, length);
    return text;
}

static void take_history(struct stream *in, struct history *history)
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
    for (size_t left = take_count(in, 3 * sizeof(uint32_t)); left > 0; left--) {
        struct account account = { .worktree = take_text(in, &book->arena) };
        account.program = take_text(in, &book->arena);
        uint8_t false_start;
        take(in, &false_start, sizeof false_start);
        account.false_start = false_start;
        TAKE_VEC(in, &account.debts);
        VEC_PUSH(&history->accounts, account);
    }
}

static bool ends_well(struct stream *in)
{
    uint64_t computed = in->checksum;
    uint64_t stored;
    take(in, &stored, sizeof stored);
    return !in->bad && in->left == 0 && (stored == computed || in->unchecked);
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

static struct history *history_new(bool damaged)
{
    struct history *history = xcalloc(1, sizeof *history);
    history->figures = (struct history_figures){ UNMEASURED, UNMEASURED, UNMEASURED, UNMEASURED, UNMEASURED };
    history->damaged = damaged;
    return history;
}

static struct history *parse(struct stream *in)
{
    struct preamble preamble;
    take(in, &preamble, sizeof preamble);
    bool is_history = memcmp(preamble.magic, MAGIC, sizeof MAGIC) == 0;
    if (is_history && preamble.format == HISTORY_FORMAT) {
        SCOPED(history_drop) struct history *history = history_new(false);
        take_history(in, history);
        book_index(&history->book);
        if (ends_well(in) && is_sound(history))
            return MOVE(history);
    }
    struct history *empty = history_new(true);
    empty->from_later_version = is_history && preamble.format > HISTORY_FORMAT;
    return empty;
}

static struct history *read_file(const char *path, bool unchecked)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return history_new(errno != ENOENT);
    struct stat status;
    struct stream in = { .file = file,
                         .unchecked = unchecked,
                         .left = fstat(fileno(file), &status) == 0 ? (size_t)status.st_size : 0 };
    struct history *history = parse(&in);
    fclose(file);
    return history;
}

struct history *history_read(const char *path)
{
    return read_file(path, false);
}

struct history *history_read_unchecked(const char *path)
{
    return read_file(path, true);
}

void history_drop(struct history **history)
{
    if (!*history)
        return;
    VEC_EACH (account, &(*history)->accounts)
        free(account->debts.items);
    free((*history)->accounts.items);
    book_drop(&(*history)->book);
    free(MOVE(*history));
}
