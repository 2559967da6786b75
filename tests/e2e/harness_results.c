#include "tests/e2e/harness.h"
#include "tests/e2e/harness_inside.h"

const struct json *parse_json(const char *text)
{
    const struct json *tree = NULL;
    struct error err;
    if (json_parse(&harness_arena, text, strlen(text), JSON_FROM_PROGRAM, &tree, &err) < 0)
        ck_abort_msg("%s, in:\n%.3000s", err.text, text);
    return tree;
}

static const struct json *child_at(const struct json *node, const char *key)
{
    if (!node || node->kind != JSON_ARRAY)
        return json_get(node, key);
    long left = strtol(key, NULL, 10);
    JSON_EACH (child, node)
        if (left-- == 0)
            return child;
    return NULL;
}

const struct json *node_at(const struct json *node, const char *path)
{
    AUTO_FREE char *keys = xstrdup(path);
    for (char *rest = keys; rest && *rest;)
        node = child_at(node, strsep(&rest, "."));
    return node;
}

const char *text_at(const struct json *node, const char *path)
{
    node = node_at(node, path);
    return node && node->text ? node->text : "";
}

int64_t int_at(const struct json *node, const char *path)
{
    node = node_at(node, path);
    if (node && node->kind == JSON_BOOL)
        return node->truth;
    return node && node->kind == JSON_NUMBER ? (int64_t)node->number : -1;
}

int length_at(const struct json *node, const char *path)
{
    node = node_at(node, path);
    return node && node->kind != JSON_NULL ? (int)node->length : -1;
}

const struct json *report(void)
{
    return parse_json(read_file(find_file("out/*/report.json")));
}

const struct json *test_in(const struct json *document, const char *name)
{
    JSON_EACH (test, json_get(document, "tests"))
        if (text_equal(json_get_string(test, "name"), name))
            return test;
    return NULL;
}

/* Leaves `*ndjson` after the event. A last line without its newline is still being written. */
static const struct json *next_event(const char **ndjson, const char *type, const char *part)
{
    for (const char *end; (end = strchr(*ndjson, '\n'));) {
        AUTO_FREE char *line = xstrndup(*ndjson, (size_t)(end - *ndjson));
        *ndjson = end + 1;
        if (!strstr(line, type) || !strstr(line, part))
            continue;
        const struct json *event = parse_json(line);
        if (text_equal(json_get_string(event, "type"), type))
            return event;
    }
    return NULL;
}

const struct json *find_event(const char *ndjson, const char *type, const char *part)
{
    return next_event(&ndjson, type, part);
}

int count_events(const char *ndjson, const char *type, const char *part)
{
    int count = 0;
    while (next_event(&ndjson, type, part))
        count++;
    return count;
}

const struct json *await_event(struct job *job, const char *type, const char *part)
{
    const struct json *event;
    for (int turn = 0; !(event = find_event(refresh(job)->out, type, part)); turn++) {
        ck_assert_msg(!job->ended, "'%s' ended without %s %s:\n%.6000s", job->command, type, part,
                      all_output(job));
        await_turn(turn, printed("%s %s", type, part), __FILE__, __LINE__);
    }
    return event;
}

happening_vec happenings(const char *suite, const char *event, const char *text)
{
    const char *record = read_file(printed("%s.record", suite));
    happening_vec found = { .capacity = (size_t)count_text(record, "\n") };
    found.items = arena_alloc(&harness_arena, found.capacity, sizeof *found.items);
    char *rest = arena_strdup(&harness_arena, record);
    for (size_t left = found.capacity; left > 0; left--) {
        char *line = strsep(&rest, "\n");
        struct happening one = { .event = strsep(&line, "\t") };
        one.pid = (pid_t)strtol(strsep(&line, "\t"), NULL, 10);
        one.lane = (int)strtol(strsep(&line, "\t"), NULL, 10);
        one.at_us = strtoll(strsep(&line, "\t"), NULL, 10);
        one.text = line;
        if ((!event || text_equal(one.event, event)) && (!text || text_equal(one.text, text)))
            found.items[found.count++] = one;
    }
    return found;
}

struct happening await_start(const char *suite, const char *test, int times)
{
    for (int turn = 0; times_started(suite, test) < times; turn++)
        await_turn(turn, printed("start %d of %s", times, test ? test : "any test"), __FILE__, __LINE__);
    return happenings(suite, "start", test).items[times - 1];
}
