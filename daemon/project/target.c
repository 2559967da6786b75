#include "daemon/project/target.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "proto/file.h"

static const char *extension_of(const char *path)
{
    const char *dot = strrchr(basename(path), '.');
    return dot ?: "";
}

enum target_kind target_kind_of(const char *path)
{
    static const struct {
        const char *extension;
        enum target_kind kind;
    } kinds[] = {
        { ".csproj", TARGET_PROJECT }, { ".fsproj", TARGET_PROJECT }, { ".vbproj", TARGET_PROJECT },
        { ".sln", TARGET_SOLUTION },   { ".slnx", TARGET_SOLUTION },  { ".slnf", TARGET_SOLUTION }
    };
    for (size_t i = 0; i < LENGTH(kinds); i++)
        if (strcasecmp(extension_of(path), kinds[i].extension) == 0)
            return kinds[i].kind;
    return TARGET_PROGRAM;
}

static int is_candidate(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_type != DT_DIR &&
           target_kind_of(entry->d_name) != TARGET_PROGRAM;
}

/* As for `dotnet`, a solution stands for a project of its name beside it, and for any filter. */
static bool stands_for(const char *name, const char *other)
{
    if (strcasecmp(extension_of(other), ".slnf") == 0)
        return strcasecmp(extension_of(name), ".slnf") != 0;
    size_t stem = (size_t)(extension_of(name) - name);
    return target_kind_of(name) == TARGET_SOLUTION && strcasecmp(extension_of(name), ".slnf") != 0 &&
           target_kind_of(other) == TARGET_PROJECT && extension_of(other) == other + stem &&
           strncasecmp(name, other, stem) == 0;
}

static int choose(const char *folder, const string_vec *names, const char **ret, struct error *err)
{
    if (names->count == 0)
        return error_set(err, 0, "%s holds no project or solution: name one, or a test executable", folder);
    SCOPED(buffer_drop) struct buffer list = { 0 };
    VEC_EACH (name, names) {
        bool stands_for_all = true;
        for (size_t i = 0; stands_for_all && i < names->count; i++)
            stands_for_all = names->items + i == name || stands_for(*name, names->items[i]);
        if (stands_for_all) {
            *ret = *name;
            return 0;
        }
        buffer_printf(&list, "%s%s", list.length ? ", " : "", *name);
    }
    return error_set(err, 0, "%s holds more than one project or solution, so name one: %s", folder,
                     buffer_text(&list));
}

static int find_in_folder(struct arena *arena, const char *folder, const char **ret, struct error *err)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_candidate, alphasort);
    if (count < 0)
        return error_set(err, errno, "%s", folder);
    string_vec names = { 0 };
    for (int i = 0; i < count; i++) {
        VEC_PUSH(&names, arena_strdup(arena, entries[i]->d_name));
        free(entries[i]);
    }
    free(entries);
    const char *name = NULL;
    int result = choose(folder, &names, &name, err);
    free(names.items);
    if (result == 0) {
        AUTO_FREE char *path = path_join(folder, name);
        *ret = arena_strdup(arena, path);
    }
    return result;
}

int target_find(struct arena *arena, const char *target, const char **ret, struct error *err)
{
    AUTO_FREE char *path = path_join(NULL, target);
    struct stat status;
    if (stat(path, &status) < 0)
        return error_set(err, errno, "%s", target);
    if (S_ISDIR(status.st_mode))
        return find_in_folder(arena, path, ret, err);
    *ret = arena_strdup(arena, path);
    return 0;
}
