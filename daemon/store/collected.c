#include "daemon/store/collected.h"

#include <errno.h>
#include <fts.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 1 << 20 };

static int compare_entries(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void walk_drop(FTS **walk)
{
    if (*walk)
        fts_close(*walk);
}

int collected_find(const char *folder, const char *name, struct arena *arena, string_vec *into,
                   struct error *err)
{
    char *roots[] = { arena_strdup(arena, folder), NULL };
    SCOPED(walk_drop) FTS *walk = fts_open(roots, FTS_LOGICAL, compare_entries);
    if (!walk)
        return error_set(err, errno, "read %s", folder);
    for (const FTSENT *entry; (entry = fts_read(walk));) {
        bool is_root = entry->fts_level == FTS_ROOTLEVEL;
        if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
            (entry->fts_info == FTS_NS && is_root))
            return error_set(err, entry->fts_errno, "read %s", entry->fts_path);
        if (entry->fts_info == FTS_F && strcmp(entry->fts_name, name) == 0)
            VEC_PUSH(into, arena_strdup(arena, entry->fts_path));
    }
    return 0;
}

bool collected_header(const char *path, struct arena *arena, struct run_event *ret)
{
    FILE *journal = fopen(path, "re");
    if (!journal)
        return false;
    AUTO_FREE char *room = xreallocarray(NULL, MOST_HEADER_BYTES, 1);
    const char *line = fgets(room, MOST_HEADER_BYTES, journal);
    fclose(journal);
    struct error ignored;
    return line && event_read(arena, line, strlen(line), ret, &ignored) == 0 &&
           ret->type == EVENT_RUN_STARTED && ret->suite && ret->run;
}
