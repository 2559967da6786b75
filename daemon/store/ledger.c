#include "daemon/store/ledger.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "daemon/store/collected.h"
#include "daemon/store/history_file.h"
#include "daemon/store/journal.h"
#include "daemon/store/runs.h"

struct source {
    const char *path, *run;
    struct string_list merged_from;
    int64_t started_at_ms, bytes;
};
typedef VEC(struct source) source_vec;

static void warn(struct ledger_warnings warnings, const char *format, ...) PRINTF(2, 3);
static void warn(struct ledger_warnings warnings, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = xvasprintf(format, arguments);
    va_end(arguments);
    warnings.say(warnings.user, text);
}

static void add_history(struct ledger *ledger, const char *path, struct ledger_warnings warnings)
{
    SCOPED(history_drop) struct history *history = history_read(path);
    if (history->damaged) {
        warn(warnings, "The ledger leaves out %s, which is damaged or from another version", path);
    } else if (history->book.tallies[false].runs + history->book.tallies[true].runs > 0) {
        VEC_PUSH(&ledger->books, history->book);
        history->book = (struct book){ 0 };
    }
}

void ledger_from_history(struct ledger *ledger, const char *state_folder, const char *repository,
                         struct ledger_warnings warnings)
{
    AUTO_FREE char *folder = history_folder(state_folder, repository);
    DIR *entries = opendir(folder);
    if (!entries) {
        if (errno != ENOENT)
            warn(warnings, "The ledger cannot read %s: %s", folder, strerror(errno));
        return;
    }
    for (const struct dirent *entry; (entry = readdir(entries));) {
        AUTO_FREE char *path = xasprintf("%s/%s", folder, entry->d_name);
        if (entry->d_name[0] != '.')
            add_history(ledger, path, warnings);
    }
    closedir(entries);
}

static void find_sources(source_vec *sources, const char *folder, struct arena *arena,
                         struct ledger_warnings warnings)
{
    string_vec paths = { 0 };
    struct error err;
    if (collected_find(folder, JOURNAL_FILE, arena, &paths, &err) < 0)
        warn(warnings, "The ledger cannot %s", err.text);
    else if (paths.count == 0)
        warn(warnings, "%s holds no results: the ledger reads the events.ndjson that --out writes", folder);
    VEC_EACH (path, &paths) {
        struct run_event header;
        struct stat status;
        if (collected_header(*path, arena, &header) && stat(*path, &status) == 0)
            VEC_PUSH(sources,
                     (struct source){ *path, header.run, header.names, header.at_ms, status.st_size });
        else
            warn(warnings, "The ledger leaves out %s, which does not start as a run's events do", *path);
    }
    free(paths.items);
}

/* Of two copies of a run, one may have been taken before its end. */
static int fullest_first(const void *left, const void *right)
{
    const struct source *a = left;
    const struct source *b = right;
    if (a->merged_from.count != b->merged_from.count)
        return a->merged_from.count > b->merged_from.count ? -1 : 1;
    if (a->bytes != b->bytes)
        return a->bytes > b->bytes ? -1 : 1;
    return strcmp(a->path, b->path);
}

static int oldest_first(const void *left, const void *right)
{
    const struct source *a = left;
    const struct source *b = right;
    if (a->started_at_ms != b->started_at_ms)
        return a->started_at_ms < b->started_at_ms ? -1 : 1;
    return strcmp(a->path, b->path);
}

/* False when some of what it holds has been counted. */
static bool claim_runs(struct map *counted, const struct source *source)
{
    for (size_t at = 0; at < source->merged_from.count; at++)
        if (map_get(counted, source->merged_from.items[at]) != MAP_ABSENT)
            return false;
    if (map_get(counted, source->run) != MAP_ABSENT)
        return false;
    for (size_t at = 0; at < source->merged_from.count; at++)
        map_add(counted, source->merged_from.items[at], 0);
    map_add(counted, source->run, 0);
    return true;
}

static void drop_repeats(source_vec *sources)
{
    SCOPED(map_drop) struct map counted = { 0 };
    size_t kept = 0;
    qsort(sources->items, sources->count, sizeof *sources->items, fullest_first);
    VEC_EACH (source, sources)
        if (claim_runs(&counted, source))
            sources->items[kept++] = *source;
    sources->count = kept;
}

void ledger_from_folders(struct ledger *ledger, struct string_list folders, struct ledger_warnings warnings)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    source_vec sources = { 0 };
    for (size_t at = 0; at < folders.count; at++)
        find_sources(&sources, folders.items[at], &arena, warnings);
    if (!sources.items)
        return;
    drop_repeats(&sources);
    qsort(sources.items, sources.count, sizeof *sources.items, oldest_first);
    VEC_EACH (source, &sources) {
        SCOPED(result_drop) struct result *result = NULL;
        struct error err;
        if (journal_load(source->path, &result, &err) < 0)
            warn(warnings, "The ledger leaves out a run: %s", err.text);
        else
            ledger_add(ledger, result);
    }
    free(sources.items);
}
