#include "proto/config.h"

#include <string.h>

#include "proto/file.h"
#include "proto/repository.h"
#include "proto/settings_read.h"
#include "proto/spelling.h"
#include "proto/text.h"

enum { MOST_SUITES = 256, SUITE_NAME_MOST_BYTES = 100 };

struct config {
    struct settings_reader reader;
    const struct request *request;
    const char *file, *folder; /* null, and the request's, when there is no file */
    struct settings_draft top;
    VEC(struct target) suites, targets;
};

static const char *keep(struct config *config, char *text)
{
    const char *kept = arena_strdup(&config->reader.arena, text);
    free(text);
    return kept;
}

static const char *find_file(struct config *config)
{
    const struct request *request = config->request;
    if (request->config)
        return keep(config, path_join(request->folder, request->config));
    const char *top = repository_find(&config->reader.arena, request->folder).worktree;
    const char *folder = keep(config, realpath(request->folder, NULL));
    while (folder) {
        const char *file = keep(config, path_join(folder, "bobcat.json"));
        if (path_exists(file))
            return file;
        folder = strlen(folder) > strlen(top) ? keep(config, path_folder(folder)) : NULL;
    }
    return NULL;
}

/* Puts the parser's "line N: ..." in the form of every other error, and names the usual slips. */
static int refuse_syntax(const struct config *config, struct error *err)
{
    AUTO_FREE char *complaint = xstrdup(err->text + strlen("line "));
    const char *hint = "";
    if (strstr(complaint, "invalid object key") || strstr(complaint, "unallowed token"))
        hint = " (JSON allows no comma before } or ])";
    else if (strstr(complaint, "'\\' occurs before"))
        hint = " (write each backslash twice)";
    else if (strstr(complaint, "invalid char in json text"))
        hint = " (keys and text go in straight double quotes)";
    return error_set(err, 0, "%s:%s%s", config->file, complaint, hint);
}

static int parse_file(struct config *config, const struct json **ret, struct error *err)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    if (file_read_text(config->file, SETTINGS_MOST_BYTES, &text, err) < 0)
        return -1;
    if (json_parse(&config->reader.arena, buffer_text(&text), text.length, JSON_FROM_PERSON, ret, err) < 0)
        return refuse_syntax(config, err);
    return 0;
}

static struct settings_reader *reader_at(struct config *config, enum setting_level level, const char *key)
{
    struct settings_reader *reader = &config->reader;
    reader->level = level;
    reader->file = config->file;
    reader->folder = config->folder;
    reader->key = key;
    return reader;
}

/* True when `path` is the suite's target, or a file in the folder that is its target. */
static bool stands_for(const struct target *suite, const char *path)
{
    AUTO_FREE char *target = realpath(suite->path, NULL);
    AUTO_FREE char *real = realpath(path, NULL);
    if (!target || !real)
        return text_equal(suite->path, path);
    AUTO_FREE char *typed_folder = path_folder(path);
    AUTO_FREE char *folder = realpath(typed_folder, NULL);
    if (path_is_folder(target))
        return text_equal(target, path_is_folder(real) ? real : folder);
    /* Links to one program under two names are two suites. */
    AUTO_FREE char *typed_target_folder = path_folder(suite->path);
    AUTO_FREE char *target_folder = realpath(typed_target_folder, NULL);
    return text_equal(folder, target_folder) && text_equal(basename(path), basename(suite->path));
}

static bool is_asked_for(struct config *config, const struct target *suite)
{
    const struct request *request = config->request;
    VEC_EACH (operand, &request->operands) {
        AUTO_FREE char *path = path_join(request->folder, *operand);
        if (text_equal(*operand, suite->name) || stands_for(suite, path))
            return true;
    }
    return request->operands.count == 0;
}

/* The name becomes that of a folder under `out`. */
static bool is_suite_name(const char *name)
{
    for (const char *at = name; *at; at++)
        if (*at == '/' || (unsigned char)*at < ' ')
            return false;
    return *name && *name != '.' && strlen(name) <= SUITE_NAME_MOST_BYTES;
}

static int read_target(struct settings_reader *reader, const struct json *node, struct target *suite)
{
    static const struct setting key = { .kind = SETTING_PATH, .offset = offsetof(struct target, path) };
    const struct json *target = json_get(node, "target");
    if (!target || target->kind == JSON_NULL)
        return settings_refuse(reader, node, "needs a 'target': a project, a folder or an executable");
    settings_enter(reader, "target");
    return settings_read_value(reader, &key, target, suite);
}

static int add_suite(struct config *config, const struct json *node)
{
    struct settings_reader *reader = reader_at(config, AT_SUITE, "suites");
    if (!is_suite_name(node->key))
        return settings_refuse(reader, node, "'%.100s' cannot name a suite, because it cannot name a folder",
                               node->key);
    settings_enter(reader, node->key);
    struct target suite = { .name = node->key };
    struct settings_draft draft = settings_branch(&config->top);
    if (settings_read_level(reader, node, "target", &draft) < 0 || read_target(reader, node, &suite) < 0 ||
        settings_read_flags(reader, config->request, &draft) < 0)
        return -1;
    struct settings_use use = { .idle = !is_asked_for(config, &suite) };
    if (settings_finish(reader, &draft, use, &suite.settings) < 0)
        return strstr(reader->err->text, ": suites.") ? -1 : error_wrap(reader->err, "suite %s", suite.name);
    VEC_PUSH(&config->suites, suite);
    return 0;
}

static int read_suites(struct config *config, const struct json *suites)
{
    struct settings_reader *reader = reader_at(config, AT_TOP, "suites");
    if (settings_check_object(reader, suites) < 0)
        return -1;
    if (suites->length > MOST_SUITES)
        return settings_refuse(reader, suites, "more than %d suites, which is the limit", MOST_SUITES);
    JSON_EACH (suite, suites)
        if (add_suite(config, suite) < 0)
            return -1;
    return 0;
}

static int read_file(struct config *config, struct error *err)
{
    const struct json *root = NULL;
    if (parse_file(config, &root, err) < 0)
        return -1;
    struct settings_reader *reader = reader_at(config, AT_TOP, NULL);
    if (settings_read_level(reader, root, "suites", &config->top) < 0)
        return -1;
    const struct json *suites = json_get(root, "suites");
    return suites ? read_suites(config, suites) : 0;
}

static int add_unnamed(struct config *config, const char *path)
{
    struct target target = { .path = path };
    struct settings_draft draft = settings_branch(&config->top);
    struct settings_use use = { .all_resources = config->suites.count == 0 };
    if (settings_read_flags(&config->reader, config->request, &draft) < 0 ||
        settings_finish(&config->reader, &draft, use, &target.settings) < 0)
        return -1;
    VEC_PUSH(&config->targets, target);
    return 0;
}

static int add_operand(struct config *config, const char *operand, struct error *err)
{
    struct guess guess = { .typed = operand };
    if (!*operand)
        return error_set(err, 0, "a target is empty");
    VEC_EACH (suite, &config->suites) {
        if (text_equal(suite->name, operand)) {
            VEC_PUSH(&config->targets, *suite);
            return 0;
        }
        guess_offer(&guess, suite->name);
    }
    const char *path = keep(config, path_join(config->request->folder, operand));
    const struct target *suite = config_named_suite(config, path);
    if (suite) {
        VEC_PUSH(&config->targets, (struct target){ path, suite->name, suite->settings });
        return 0;
    }
    if (config->suites.count > 0 && !strchr(operand, '/') && !path_exists(path))
        return error_set(err, 0, "'%s' is neither a file nor a suite in %s%s", operand, config->file,
                         guess_hint(&guess, ""));
    return add_unnamed(config, path);
}

static int choose_targets(struct config *config, struct error *err)
{
    const struct request *request = config->request;
    VEC_EACH (operand, &request->operands)
        if (add_operand(config, *operand, err) < 0)
            return -1;
    if (request->operands.count > 0)
        return 0;
    VEC_EACH (suite, &config->suites)
        VEC_PUSH(&config->targets, *suite);
    return config->suites.count > 0 ? 0 : add_unnamed(config, request->folder);
}

int config_load(const struct request *request, struct config **ret, struct error *err)
{
    SCOPED(config_drop) struct config *config = xcalloc(1, sizeof *config);
    config->request = request;
    config->reader.err = err;
    config->file = find_file(config);
    config->folder = config->file ? keep(config, path_folder(config->file)) : request->folder;
    config->top.settings = settings_default();
    config->top.settings.file = config->file;
    config->top.settings.folder = config->folder;
    if ((config->file && read_file(config, err) < 0) || choose_targets(config, err) < 0)
        return -1;
    *ret = MOVE(config);
    return 0;
}

const struct target *config_targets(const struct config *config, size_t *ret_count)
{
    *ret_count = config->targets.count;
    return config->targets.items;
}

const struct target *config_named_suite(const struct config *config, const char *path)
{
    const struct target *found = NULL;
    VEC_EACH (suite, &config->suites)
        if (stands_for(suite, path) &&
            (!found || (path_is_folder(found->path) && !path_is_folder(suite->path))))
            found = suite;
    return found;
}

void config_drop(struct config **config)
{
    if (!*config)
        return;
    settings_reader_drop(&(*config)->reader);
    free((*config)->suites.items);
    free((*config)->targets.items);
    free(MOVE(*config));
}
