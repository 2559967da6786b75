#include "daemon/host/arguments.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/text.h"

enum { RESPONSE_FILE_MOST_BYTES = 16 * 1024 * 1024 };

enum effect { TAKES_PATH = 1, SELECTS = 2, SHAPES = 4, REWRITES = 8 };

static const char USE_FILTER[] = "use the filter setting";
static const char IS_OURS[] = "Bobcat starts hosts in server mode itself";

/* A name that ends in '-' stands for all that start so. The first match counts. */
static const struct known_option {
    const char *name;
    unsigned effects;
    const char *refusal;
} known_options[] = {
    { "--filter-uid", 0, USE_FILTER },
    { "--treenode-filter", 0, USE_FILTER },
    { "--explicit", 0, "use the explicit setting" },
    { "--retry-failed-tests", 0, "use the retries setting" },
    { "--list-tests", 0, "use bobcatctl list" },
    { "--server", 0, IS_OURS },
    { "--client-port", 0, IS_OURS },
    { "--client-host", 0, IS_OURS },
    { "--filter", SELECTS | SHAPES, NULL },
    { "--filter-", SELECTS | SHAPES, NULL },
    { "--culture", SHAPES, NULL },
    { "--method-display", SHAPES, NULL },
    { "--method-display-options", SHAPES, NULL },
    { "--pre-enumerate-theories", SHAPES, NULL },
    { "--print-max-", SHAPES, NULL },
    { "--xunit-config-filename", SHAPES, NULL },
    { "--config-file", TAKES_PATH | SHAPES, NULL },
    { "--settings", TAKES_PATH, NULL },
    { "--results-directory", TAKES_PATH, NULL },
    { "--diagnostic-output-directory", TAKES_PATH, NULL },
    { "--coverage-settings", TAKES_PATH, NULL },
    { "--coverlet", REWRITES, NULL },
    { "-", 0, NULL },
};

static const struct known_option *option_named(const char *word)
{
    for (const struct known_option *option = known_options; option < known_options + LENGTH(known_options);
         option++)
        if (strncasecmp(word, option->name, strlen(option->name) + !text_ends(option->name, "-")) == 0)
            return option;
    return NULL;
}

static void add_word(string_vec *words, const char *word, struct arena *arena)
{
    size_t name_length = strcspn(word, "=:");
    if (text_starts(word, "--") && word[name_length]) {
        VEC_PUSH(words, arena_strndup(arena, word, name_length));
        word += name_length + 1;
    }
    VEC_PUSH(words, arena_strdup(arena, word));
}

/* As MTP reads one: words between spaces, which quotes may hold, and comment lines. */
static int add_response_file(string_vec *words, const char *path, struct arena *arena, struct error *err)
{
    SCOPED(buffer_drop) struct buffer text = { 0 }, word = { 0 };
    if (file_read_text(path, RESPONSE_FILE_MOST_BYTES, &text, err) < 0)
        return -1;
    buffer_add(&text, "\n", 1);
    bool quoted = false, line_begun = false;
    for (const char *at = text.bytes; *at; at++) {
        if (*at == '#' && !line_begun)
            at += strcspn(at, "\n") - 1;
        else if (*at == '"')
            quoted = !quoted;
        else if (!strchr(quoted ? "\r\n" : " \t\r\n", *at))
            buffer_add(&word, at, 1);
        else if (word.length > 0)
            add_word(words, word.bytes, arena), buffer_clear(&word);
        line_begun = *at != '\n' && (line_begun || word.length > 0 || quoted);
        quoted = quoted && *at != '\n';
    }
    return 0;
}

int arguments_read(struct arguments *arguments, struct string_list given, struct arena *arena,
                   struct error *err)
{
    string_vec *words = &arguments->words;
    for (size_t i = 0; i < given.count; i++) {
        if (given.items[i][0] != '@')
            add_word(words, given.items[i], arena);
        else if (add_response_file(words, given.items[i] + 1, arena, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < words->count; i++) {
        const struct known_option *option = option_named(words->items[i]);
        if (!option)
            continue;
        if (option->refusal)
            return error_set(err, 0, "the host argument %s does not work under Bobcat: %s", option->name,
                             option->refusal);
        arguments->select |= option->effects & SELECTS;
        arguments->shape_tests |= option->effects & SHAPES;
        arguments->rewrite_files |= option->effects & REWRITES;
        if (option->effects & TAKES_PATH && i + 1 < words->count) {
            AUTO_FREE char *path = path_join(NULL, words->items[i + 1]);
            words->items[++i] = arena_strdup(arena, path);
        }
    }
    return 0;
}

static const char **value_place(const string_vec *words, const char *option)
{
    for (size_t i = 0; i + 1 < words->count; i++)
        if (strcasecmp(words->items[i], option) == 0)
            return &words->items[i + 1];
    return NULL;
}

const char *arguments_value(const string_vec *words, const char *option)
{
    const char **place = value_place(words, option);
    return place ? *place : NULL;
}

void arguments_remove(string_vec *words, const char *option)
{
    size_t kept = 0;
    bool removing = false;
    VEC_EACH (word, words) {
        if (text_starts(*word, "--"))
            removing = strcasecmp(*word, option) == 0;
        if (!removing)
            words->items[kept++] = *word;
    }
    words->count = kept;
}

const char *arguments_set_outputs(string_vec *words, const char *results_folder, struct arena *arena)
{
    const char *own_name = basename(results_folder);
    /* A relative name is taken to be within the results folder. */
    const char **coverage = value_place(words, "--coverage-output");
    if (coverage && **coverage == '/') {
        const char *file = basename(*coverage);
        *coverage = arena_printf(arena, "%.*s%s/%s", (int)(file - *coverage), *coverage, own_name, file);
    }
    const char **chosen = value_place(words, "--results-directory");
    if (chosen)
        return *chosen = arena_printf(arena, "%s/%s", *chosen, own_name);
    VEC_PUSH(words, "--results-directory");
    VEC_PUSH(words, results_folder);
    return results_folder;
}

const char *arguments_make_file(const char *bytes, size_t length, int *ret_file, struct arena *arena)
{
    *ret_file = memfd_create("bobcat-arguments", MFD_CLOEXEC);
    if (*ret_file < 0 || file_write_all(*ret_file, bytes, length) < 0)
        return NULL;
    return arena_printf(arena, "/proc/%d/fd/%d", getpid(), *ret_file);
}
