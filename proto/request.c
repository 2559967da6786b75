#include "proto/request.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "proto/json_tree.h"
#include "proto/text.h"

enum { USUAL_UMASK = 022 };

const char *const command_names[N_COMMANDS] = {
    [COMMAND_RUN] = "run",           [COMMAND_LIST] = "list",     [COMMAND_SWEEP] = "sweep",
    [COMMAND_WATCH] = "watch",       [COMMAND_STATUS] = "status", [COMMAND_CANCEL] = "cancel",
    [COMMAND_SHUTDOWN] = "shutdown", [COMMAND_REPORT] = "report", [COMMAND_LEDGER] = "ledger",
    [COMMAND_MERGE] = "merge",
};

const char *const format_names[N_FORMATS] = {
    [FORMAT_TEXT] = "text", [FORMAT_JSON] = "json",         [FORMAT_JUNIT] = "junit",
    [FORMAT_TRX] = "trx",   [FORMAT_MARKDOWN] = "markdown", [FORMAT_HTML] = "html",
};

const char *const sweep_unit_names[N_SWEEP_UNITS] = { [EACH_GROUP] = "group", [EACH_TEST] = "test" };

static const char *const limit_names[] = {
    [RLIMIT_CPU] = "cpu",       [RLIMIT_FSIZE] = "fsize", [RLIMIT_DATA] = "data",
    [RLIMIT_STACK] = "stack",   [RLIMIT_CORE] = "core",   [RLIMIT_NPROC] = "nproc",
    [RLIMIT_NOFILE] = "nofile", [RLIMIT_AS] = "as",       [RLIMIT_MEMLOCK] = "memlock",
};

int request_describe_caller(struct request *request, struct error *err)
{
    AUTO_FREE char *folder = getcwd(NULL, 0);
    if (!folder)
        return error_set(err, errno, "find the current folder");
    request->folder = arena_strdup(&request->arena, folder);
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(&request->environment, *variable);
    request->umask = umask(0);
    umask(request->umask);
    for (unsigned resource = 0; resource < LENGTH(limit_names); resource++) {
        struct limit limit = { .resource = (int)resource };
        if (limit_names[resource] && getrlimit(resource, &limit.value) == 0)
            VEC_PUSH(&request->limits, limit);
    }
    return 0;
}

static void put_exact(struct json_writer *writer, const char *key, const char *text)
{
    if (text)
        json_put_bytes(writer, key, text, strlen(text));
}

static void put_list(struct json_writer *writer, const char *key, const string_vec *list)
{
    if (list->count == 0)
        return;
    json_open_array(writer, key);
    VEC_EACH (item, list)
        put_exact(writer, NULL, *item);
    json_close_array(writer);
}

static void put_switch(struct json_writer *writer, const char *key, bool on)
{
    if (on)
        json_put_bool(writer, key, true);
}

static void put_flags(struct json_writer *writer, const struct request *request)
{
    string_vec written = { 0 };
    json_open_object(writer, "settings");
    VEC_EACH (first, &request->flags) {
        if (text_index(written.items, written.count, first->name) >= 0)
            continue;
        VEC_PUSH(&written, first->name);
        json_open_array(writer, first->name);
        VEC_EACH (flag, &request->flags)
            if (text_equal(flag->name, first->name))
                put_exact(writer, NULL, flag->value);
        json_close_array(writer);
    }
    json_close_object(writer);
    free(written.items);
}

static void put_bound(struct json_writer *writer, rlim_t bound)
{
    if (bound > INT64_MAX)
        json_put_null(writer, NULL);
    else
        json_put_int(writer, NULL, (int64_t)bound);
}

static void put_limits(struct json_writer *writer, const struct request *request)
{
    json_open_object(writer, "limits");
    VEC_EACH (limit, &request->limits) {
        json_open_array(writer, limit_names[limit->resource]);
        put_bound(writer, limit->value.rlim_cur);
        put_bound(writer, limit->value.rlim_max);
        json_close_array(writer);
    }
    json_close_object(writer);
}

void request_write(struct json_writer *writer, const struct request *request)
{
    json_open_object(writer, NULL);
    json_put_string(writer, "type", "request");
    json_put_string(writer, "command", command_names[request->command]);
    put_list(writer, "operands", &request->operands);
    put_list(writer, "hostArguments", &request->host_arguments);
    put_flags(writer, request);
    put_exact(writer, "config", request->config);
    put_switch(writer, "noFilter", request->no_filter);
    put_switch(writer, "detach", request->detach);
    put_switch(writer, "json", request->json);
    put_switch(writer, "strict", request->strict);
    json_put_string(writer, "each", sweep_unit_names[request->each]);
    json_put_string(writer, "format", format_names[request->format]);
    put_exact(writer, "out", request->out);
    put_list(writer, "from", &request->from);
    put_exact(writer, "baseline", request->baseline);
    put_exact(writer, "folder", request->folder);
    put_list(writer, "environment", &request->environment);
    json_put_int(writer, "umask", request->umask);
    put_limits(writer, request);
    json_close_object(writer);
    json_end_line(writer);
}

static bool is_absent(const struct json *node)
{
    return !node || node->kind == JSON_NULL;
}

static int read_string(const struct json *node, const char *key, const char **ret, struct error *err)
{
    if (node->kind != JSON_STRING || strlen(node->text) != node->length)
        return error_set(err, 0, "'%s' takes text without NUL", key);
    *ret = node->text;
    return 0;
}

static int get_string(const struct json *root, const char *key, const char **ret, struct error *err)
{
    const struct json *node = json_get(root, key);
    return is_absent(node) ? 0 : read_string(node, key, ret, err);
}

static int get_list(const struct json *root, const char *key, string_vec *list, struct error *err)
{
    const struct json *node = json_get(root, key);
    if (!is_absent(node) && node->kind != JSON_ARRAY)
        return error_set(err, 0, "'%s' must be an array", key);
    JSON_EACH (item, node) {
        const char *text;
        if (read_string(item, key, &text, err) < 0)
            return -1;
        VEC_PUSH(list, text);
    }
    return 0;
}

static int get_switch(const struct json *root, const char *key, bool *ret, struct error *err)
{
    const struct json *node = json_get(root, key);
    if (!is_absent(node) && node->kind != JSON_BOOL)
        return error_set(err, 0, "'%s' must be true or false", key);
    *ret = json_get_bool(root, key);
    return 0;
}

/* Returns the word's position, which is 0 when the key is absent. */
static int get_word(const struct json *root, const char *key, const char *const *words, size_t count,
                    struct error *err)
{
    const char *word = words[0];
    if (get_string(root, key, &word, err) < 0)
        return -1;
    int index = text_index(words, count, word);
    return index >= 0 ? index : error_set(err, 0, "unknown %s '%.100s'", key, word);
}

static int read_words(const struct json *root, struct request *request, struct error *err)
{
    if (!text_equal(json_get_string(root, "type"), "request") || !json_get_string(root, "command"))
        return error_set(err, 0, "expected {\"type\":\"request\",\"command\":...}");
    int command = get_word(root, "command", command_names, N_COMMANDS, err);
    int each = command < 0 ? -1 : get_word(root, "each", sweep_unit_names, N_SWEEP_UNITS, err);
    int format = each < 0 ? -1 : get_word(root, "format", format_names, N_FORMATS, err);
    if (format < 0)
        return -1;
    request->command = (enum command)command;
    request->each = (enum sweep_unit)each;
    request->format = (enum format)format;
    return 0;
}

static int read_flag(const struct json *value, const char *name, struct request *request, struct error *err)
{
    struct flag flag = { name, value->text };
    if (value->kind == JSON_BOOL)
        flag.value = value->truth ? "true" : "false";
    else if (value->kind != JSON_NUMBER && read_string(value, name, &flag.value, err) < 0)
        return -1;
    VEC_PUSH(&request->flags, flag);
    return 0;
}

static int read_flags(const struct json *settings, struct request *request, struct error *err)
{
    if (!is_absent(settings) && settings->kind != JSON_OBJECT)
        return error_set(err, 0, "'settings' must be an object");
    JSON_EACH (member, settings) {
        if (member->kind != JSON_ARRAY && read_flag(member, member->key, request, err) < 0)
            return -1;
        JSON_EACH (item, member)
            if (read_flag(item, member->key, request, err) < 0)
                return -1;
    }
    return 0;
}

static rlim_t read_bound(const struct json *bound)
{
    bool finite = bound->kind == JSON_NUMBER && bound->number >= 0 && bound->number < 0x1p63;
    return finite ? (rlim_t)bound->number : RLIM_INFINITY;
}

static int read_limits(const struct json *limits, struct request *request, struct error *err)
{
    JSON_EACH (pair, limits) {
        if (pair->kind != JSON_ARRAY || pair->length != 2)
            return error_set(err, 0, "each of 'limits' must be [SOFT, HARD]");
        struct limit limit = { text_index(limit_names, LENGTH(limit_names), pair->key),
                               { read_bound(pair->first), read_bound(pair->first->next) } };
        if (limit.resource >= 0)
            VEC_PUSH(&request->limits, limit);
    }
    return 0;
}

static int read_caller(const struct json *root, struct request *request, struct error *err)
{
    enum command command = request->command;
    if (command == COMMAND_STATUS || command == COMMAND_SHUTDOWN || command == COMMAND_WATCH ||
        command == COMMAND_CANCEL)
        request->folder = "/";
    if (get_string(root, "folder", &request->folder, err) < 0)
        return -1;
    if (!request->folder || request->folder[0] != '/')
        return error_set(err, 0, "'folder' must be the caller's folder, as an absolute path");
    request->umask = (unsigned)(json_get_int(root, "umask", USUAL_UMASK) & ACCESSPERMS);
    if (get_list(root, "environment", &request->environment, err) < 0)
        return -1;
    return read_limits(json_get(root, "limits"), request, err);
}

int request_check(const struct request *request, struct error *err)
{
    const char *name = command_names[request->command];
    size_t count = request->operands.count;
    switch (request->command) {
    case COMMAND_STATUS:
    case COMMAND_SHUTDOWN:
    case COMMAND_LEDGER:
        return count == 0 ? 0 : error_set(err, 0, "%s does not take '%s'", name, request->operands.items[0]);
    case COMMAND_CANCEL:
        return count == 1 ? 0 : error_set(err, 0, "cancel takes one run: an id, the start of one, or 'last'");
    case COMMAND_WATCH:
    case COMMAND_REPORT:
        return count <= 1 ? 0 : error_set(err, 0, "%s takes at most one run", name);
    case COMMAND_MERGE:
        return count > 0 && request->out
                   ? 0
                   : error_set(err, 0, "merge takes the shards' folders, and --out DIR");
    case COMMAND_SWEEP:
        VEC_EACH (flag, &request->flags)
            if (text_equal(flag->name, "repeat") && !text_equal(flag->value, "off"))
                return error_set(err, 0, "a sweep does not repeat; 'run --repeat' does");
        return 0;
    default:
        return 0;
    }
}

int request_read(const char *line, size_t length, struct request *ret, struct error *err)
{
    SCOPED(request_drop) struct request request = { 0 };
    const struct json *root;
    if (json_parse(&request.arena, line, length, JSON_FROM_PROGRAM, &root, err) < 0 ||
        read_words(root, &request, err) < 0 || get_list(root, "operands", &request.operands, err) < 0 ||
        get_list(root, "hostArguments", &request.host_arguments, err) < 0 ||
        read_flags(json_get(root, "settings"), &request, err) < 0 ||
        get_string(root, "config", &request.config, err) < 0 ||
        get_switch(root, "noFilter", &request.no_filter, err) < 0 ||
        get_switch(root, "detach", &request.detach, err) < 0 ||
        get_switch(root, "json", &request.json, err) < 0 ||
        get_switch(root, "strict", &request.strict, err) < 0 ||
        get_string(root, "out", &request.out, err) < 0 || get_list(root, "from", &request.from, err) < 0 ||
        get_string(root, "baseline", &request.baseline, err) < 0 || read_caller(root, &request, err) < 0 ||
        request_check(&request, err) < 0)
        return error_wrap(err, "bad request");
    *ret = request;
    request = (struct request){ 0 };
    return 0;
}

void request_drop(struct request *request)
{
    free(request->operands.items);
    free(request->host_arguments.items);
    free(request->flags.items);
    free(request->from.items);
    free(request->environment.items);
    free(request->limits.items);
    arena_drop(&request->arena);
    *request = (struct request){ 0 };
}

static const struct message_shape {
    const char *type, *text_key, *number_key;
} message_shapes[N_MESSAGE_TYPES] = {
    [MESSAGE_HELLO] = { "hello", "version", "protocol" }, [MESSAGE_CANCEL] = { "cancel", "reason", NULL },
    [MESSAGE_OUTPUT] = { "output", "text", NULL },        [MESSAGE_WARNING] = { "warning", "message", NULL },
    [MESSAGE_ERROR] = { "error", "message", NULL },       [MESSAGE_DETACHED] = { "detached", "run", NULL },
    [MESSAGE_DONE] = { "done", NULL, "exitCode" },        [MESSAGE_BUSY] = { "busy", "message", NULL },
};

void message_write(struct json_writer *writer, const struct message *message)
{
    const struct message_shape *shape = &message_shapes[message->type];
    json_open_object(writer, NULL);
    json_put_string(writer, "type", shape->type);
    if (shape->number_key)
        json_put_int(writer, shape->number_key, message->number);
    if (shape->text_key && message->text)
        json_put_string(writer, shape->text_key, message->text);
    json_close_object(writer);
    json_end_line(writer);
}

int message_read(struct arena *arena, const char *line, size_t length, struct message *ret, struct error *err)
{
    const struct json *root;
    if (json_parse(arena, line, length, JSON_FROM_PROGRAM, &root, err) < 0)
        return -1;
    const char *type = json_get_string(root, "type");
    if (!type)
        return error_set(err, 0, "a message must be a JSON object with a 'type'");
    *ret = (struct message){ .type = MESSAGE_OTHER, .text = "", .number = -1 };
    for (enum message_type known = MESSAGE_OTHER + 1; known < N_MESSAGE_TYPES; known++) {
        const struct message_shape *shape = &message_shapes[known];
        if (!text_equal(type, shape->type))
            continue;
        const struct json *text = shape->text_key ? json_get(root, shape->text_key) : NULL;
        ret->type = known;
        if (text && text->kind == JSON_STRING)
            ret->text = text_clean(arena, text->text, text->length);
        if (shape->number_key)
            ret->number = json_get_int(root, shape->number_key, -1);
    }
    return 0;
}
