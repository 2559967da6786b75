#include <ctype.h>
#include <sched.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "proto/file.h"
#include "proto/settings_read.h"
#include "proto/spelling.h"
#include "proto/text.h"

enum { MOST_SHARDS = 100000, MOST_PERCENT = 10000, REGEX_MOST_BYTES = 4096, REGEX_MOST_COPIES = 2000 };

void settings_reader_drop(struct settings_reader *reader)
{
    VEC_EACH (expression, &reader->expressions)
        regfree(*expression);
    free(reader->expressions.items);
    arena_drop(&reader->arena);
}

void *settings_make_room(struct arena *arena, void *items, size_t count, size_t *capacity, size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = 2 * count + 1;
    void *moved = arena_alloc(arena, *capacity, size);
    return count > 0 ? memcpy(moved, items, count * size) : moved;
}

const char *settings_place(struct settings_reader *reader, const struct json *node)
{
    if (!reader->file)
        return arena_printf(&reader->arena, "--%s", reader->key);
    return arena_printf(&reader->arena, "%s:%u%s%s", reader->file, node->line, reader->key ? ": " : "",
                        reader->key ?: "");
}

int settings_refuse(struct settings_reader *reader, const struct json *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *why = xvasprintf(format, arguments);
    va_end(arguments);
    return error_set(reader->err, 0, "%s: %s", settings_place(reader, node), why);
}

const char *settings_text(struct settings_reader *reader, const struct json *node)
{
    if (!node->text)
        settings_refuse(reader, node, "must be text, in quotes");
    else if (strlen(node->text) != node->length)
        settings_refuse(reader, node, "must not hold a NUL");
    else if (reader->file && text_valid_length(node->text, node->length) != node->length)
        settings_refuse(reader, node, "is not UTF-8; save the file as UTF-8");
    else
        return node->text;
    return NULL;
}

/* A short value as one word, whichever JSON type it was written as. */
static const char *word_of(struct settings_reader *reader, const struct json *node)
{
    if (node->kind == JSON_BOOL)
        return node->truth ? "true" : "false";
    if (!node->text)
        return node->kind == JSON_NULL ? "null" : node->kind == JSON_ARRAY ? "[...]" : "{...}";
    const char *text = text_clean(&reader->arena, node->text, node->length);
    text += strspn(text, " \t");
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return arena_strndup(&reader->arena, text, length);
}

static bool is_off(const char *word)
{
    return strcasecmp(word, "off") == 0 || strcasecmp(word, "false") == 0;
}

static unsigned share_of_cores(int64_t percent)
{
    cpu_set_t set;
    long cores =
        sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return (unsigned)MIN(MAX(cores * percent / 100, 1), MOST_LANES);
}

static bool parse_count(const struct setting *setting, const char *word, unsigned *ret)
{
    int64_t number = 0;
    AUTO_FREE char *percent = text_ends(word, "%") ? xstrndup(word, strlen(word) - 1) : NULL;
    if (spelling_word(word, setting->words, setting->word_count) >= 0)
        *ret = setting->kind == SETTING_LANES ? LANES_AUTO : REPEAT_UNTIL_FAILURE;
    else if (setting->kind == SETTING_MAX_LANES && percent &&
             spelling_count(percent, 1, MOST_PERCENT, &number))
        *ret = share_of_cores(number);
    else if ((setting->may_be_off && is_off(word)) ||
             spelling_count(word, setting->least, setting->most, &number))
        *ret = (unsigned)number;
    else
        return false;
    return true;
}

static bool parse_shard(const char *word, struct settings *settings)
{
    int64_t index = 0, count = 0;
    const char *slash = strchr(word, '/');
    AUTO_FREE char *before = xstrndup(word, strcspn(word, "/"));
    if (!is_off(word) && !(slash && spelling_count(slash + 1, 1, MOST_SHARDS, &count) &&
                           spelling_count(before, 1, count, &index)))
        return false;
    settings->shard_index = (unsigned)index;
    settings->shard_count = (unsigned)count;
    return true;
}

static bool parse_word(const struct setting *setting, const char *word, void *record)
{
    void *value = (char *)record + setting->offset;
    switch (setting->kind) {
    case SETTING_SWITCH:
        *(bool *)value = strcasecmp(word, "true") == 0 || strcasecmp(word, "on") == 0;
        return *(bool *)value || is_off(word);
    case SETTING_TIME:
        return spelling_time(is_off(word) ? "off" : word, value);
    case SETTING_WORD:
        *(int *)value = spelling_word(word, setting->words, setting->word_count);
        return *(int *)value >= 0;
    case SETTING_SHARD:
        return parse_shard(word, &((struct settings_draft *)record)->settings);
    default:
        return parse_count(setting, word, value);
    }
}

static void describe_values(const struct setting *setting, struct buffer *out)
{
    switch (setting->kind) {
    case SETTING_SWITCH:
        buffer_printf(out, "true or false");
        break;
    case SETTING_TIME:
        buffer_printf(out, "a time with its unit (500ms, 30s, 5m, 1h) or off");
        break;
    case SETTING_WORD:
        spelling_list(out, setting->words, setting->word_count);
        break;
    case SETTING_SHARD:
        buffer_printf(out, "I/N with I from 1 to N, such as 2/3");
        break;
    default:
        buffer_printf(out, "a whole number from %u to %u", setting->least, setting->most);
        if (setting->kind == SETTING_MAX_LANES)
            buffer_printf(out, " or a share of the cores, such as 50%%");
        if (setting->word_count > 0)
            buffer_printf(out, " or %s", setting->words[0]);
        if (setting->may_be_off)
            buffer_printf(out, " or off");
    }
}

static int read_word(struct settings_reader *reader, const struct setting *setting, const struct json *node,
                     void *record)
{
    const char *word = word_of(reader, node);
    if (parse_word(setting, word, record))
        return 0;
    SCOPED(buffer_drop) struct buffer wanted = { 0 };
    describe_values(setting, &wanted);
    return settings_refuse(reader, node, "must be %s, not '%.100s'", wanted.bytes, word);
}

static int read_path(struct settings_reader *reader, const struct json *node, const char **ret)
{
    char *typed = arena_strdup(&reader->arena, node->text);
    if (!*typed)
        return settings_refuse(reader, node, "must be a path, and is empty");
    /* The file may be shared with people on Windows. */
    for (char *at = typed; reader->file && (at = strchr(at, '\\'));)
        *at = '/';
    AUTO_FREE char *path = path_join(reader->folder, typed);
    *ret = arena_strdup(&reader->arena, path);
    return 0;
}

/* glibc copies what a bound repeats, so nested bounds multiply. This never underestimates. */
static double regex_copies(const char *text)
{
    double nested = 1, single = 1;
    for (const char *at = text; (at = strpbrk(at, "{+")); at++) {
        const char *comma = at + 1 + strspn(at + 1, "0123456789");
        double bound = *at == '+' ? 2 : (double)MAX(strtol(at + 1, NULL, 10), 1);
        if (*at == '{' && *comma == ',')
            bound = MAX(bound + 1, (double)strtol(comma + 1, NULL, 10));
        if (at > text && strchr(")}*+?", at[-1]))
            nested *= bound;
        else
            single = MAX(single, bound);
    }
    return nested * single;
}

static int read_regex(struct settings_reader *reader, const struct json *node, struct rule *rule)
{
    const char *text = node->text;
    if (node->length > REGEX_MOST_BYTES || regex_copies(text) > REGEX_MOST_COPIES)
        return settings_refuse(reader, node, "the regular expression is too long, or repeats too much");
    if (!*text)
        return settings_refuse(reader, node, "is empty; leave it out to match every error");
    if (strstr(text, NO_BREAK_SPACE))
        return settings_refuse(reader, node, "holds a no-break space; type a plain one");
    /* These would compile, and then match a plain letter. */
    for (const char *at = text; (at = strchr(at, '\\')) && at[1]; at += 2)
        if (isalpha((unsigned char)at[1]) && !strchr("bBsSwW", at[1]))
            return settings_refuse(reader, node, "POSIX regular expressions have no \\%c%s", at[1],
                                   at[1] == 'd' ? "; write [0-9]" : "");
    regex_t *expression = arena_alloc(&reader->arena, 1, sizeof *expression);
    int code = regcomp(expression, text, REG_EXTENDED | REG_ICASE | REG_NOSUB);
    if (code != 0) {
        char why[200];
        regerror(code, expression, why, sizeof why);
        return settings_refuse(reader, node, "'%.200s' is not a POSIX extended regular expression: %s", text,
                               why);
    }
    VEC_PUSH(&reader->expressions, expression);
    rule->error = expression;
    return 0;
}

static int read_text(struct settings_reader *reader, const struct setting *setting, const struct json *node,
                     void *record)
{
    void *value = (char *)record + setting->offset;
    if (setting->kind == SETTING_LOCK && is_off(word_of(reader, node))) {
        *(const char **)value = "off";
        return 0;
    }
    /* This is how a suite takes back what the top level set. */
    if (node->kind == JSON_NULL && setting->kind < SETTING_FILTER) {
        *(const char **)value = NULL;
        return 0;
    }
    const char *text = settings_text(reader, node);
    if (!text)
        return -1;
    switch (setting->kind) {
    case SETTING_PATH:
        return read_path(reader, node, value);
    case SETTING_REGEX:
        return read_regex(reader, node, &((struct rule_draft *)record)->rule);
    case SETTING_FILTER:
        if (filter_parse(&reader->arena, text, value, reader->err) < 0)
            return error_wrap(reader->err, "%s", settings_place(reader, node));
        return 0;
    default:
        *(const char **)value = *text ? text : NULL;
        return 0;
    }
}

int settings_read_value(struct settings_reader *reader, const struct setting *setting,
                        const struct json *node, void *record)
{
    switch (setting->kind) {
    case SETTING_TEXT:
    case SETTING_PATH:
    case SETTING_LOCK:
    case SETTING_FILTER:
    case SETTING_REGEX:
        return read_text(reader, setting, node, record);
    default:
        return read_word(reader, setting, node, record);
    }
}

void settings_set_defaults(const struct setting *table, void *record)
{
    for (; table->name; table++)
        if (table->initial)
            parse_word(table, table->initial, record);
}

struct settings settings_default(void)
{
    struct settings_draft draft = { 0 };
    settings_set_defaults(run_settings, &draft);
    return draft.settings;
}
