#include "daemon/store/durations.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "daemon/store/collected.h"
#include "daemon/store/runs.h"
#include "proto/file.h"
#include "proto/text.h"

#define MOST_MS 1e9
enum { MOST_FILE_BYTES = 256 << 20 };

/* How well a folder's durations fit the suite. Only the best that is found counts. */
enum fit { FIT_NONE, FIT_UNLABELLED, FIT_OTHER_FRAMEWORK, FIT_EXACT };

/* Whole microseconds, so that a mean does not depend on the order of the files. */
struct sum {
    int64_t us;
    uint32_t count;
};

struct reading {
    const struct suite *suite;
    const char *suite_name, *framework;
    struct map by_name;           /* to the first test of that name */
    struct sum *of_name, *of_uid; /* by test */
};

static void reading_drop(struct reading *reading)
{
    map_drop(&reading->by_name);
    free(reading->of_name);
    free(reading->of_uid);
}

/* Negative if there are none. A number is in quotes when a tool made the file from a CSV. */
static double milliseconds_in(const struct json_token *token)
{
    if (token->kind != JSON_STRING)
        return token->kind == JSON_NUMBER ? json_token_real(token) : UNMEASURED;
    AUTO_FREE char *text = xstrndup(token->text, token->length);
    char *end;
    double ms = strtod(text, &end);
    return isdigit((unsigned char)*text) && !*end ? ms : UNMEASURED;
}

static int on_token(void *user, const struct json_token *token, struct error *err)
{
    struct reading *reading = user;
    if (token->depth == 0 && token->kind != JSON_OBJECT && token->kind != JSON_END)
        return error_set(err, 0, "expected an object that maps test names to milliseconds");
    if (token->depth == 0 || token->kind == JSON_NULL)
        return 0;
    double ms = milliseconds_in(token);
    if (ms < 0)
        return error_set(err, 0, "the value of \"%.200s\" must be a number of milliseconds, such as 1250.5",
                         token->key);
    struct sum *sums = reading->of_name;
    uint32_t test = map_get(&reading->by_name, token->key);
    if (test == NO_ID) {
        sums = reading->of_uid;
        test = suite_find(reading->suite, token->key, strlen(token->key));
    }
    if (test != NO_ID && sums[test].us < INT64_MAX / 2) {
        sums[test].us += (int64_t)(MIN(ms, MOST_MS) * 1000 + 0.5);
        sums[test].count++;
    }
    return 0;
}

static unsigned line_at(const struct buffer *text, size_t position)
{
    unsigned line = 1;
    for (size_t at = 0; at + 1 < MIN(position, text->length); at++)
        line += text->bytes[at] == '\n';
    return line;
}

static int read_map(struct reading *reading, const char *path, struct error *err)
{
    SCOPED(buffer_drop) struct buffer text = { 0 };
    if (file_read_text(path, MOST_FILE_BYTES, &text, err) < 0)
        return -1;
    size_t valid = text_valid_length(text.bytes, text.length);
    if (valid < text.length)
        return error_set(err, 0, "%s: line %u is not UTF-8; save it as UTF-8", path,
                         line_at(&text, valid + 1));
    SCOPED(json_reader_drop)
    struct json_reader reader = { .on_token = on_token, .user = reading, .comments = true };
    if (json_feed(&reader, text.bytes, text.length, err) < 0)
        return error_wrap(err, "%s: line %u", path, line_at(&text, json_position(&reader)));
    return json_finish(&reader, err) < 0 ? error_wrap(err, "%s", path) : 0;
}

/* The folder is called SUITE[.FRAMEWORK][.I-of-N]. */
static enum fit fit_by_name(const char *name, const struct reading *reading)
{
    if (!text_starts(name, reading->suite_name))
        return FIT_UNLABELLED;
    const char *rest = name + strlen(reading->suite_name);
    if (reading->framework && rest[0] == '.' && text_starts(rest + 1, reading->framework))
        rest += 1 + strlen(reading->framework);
    bool is_shard = rest[0] == '.' && isdigit((unsigned char)rest[1]) && strstr(rest, "-of-");
    return !*rest || is_shard ? FIT_EXACT : FIT_UNLABELLED;
}

/* CI systems rename folders, so the journal beside the file is believed first. */
static enum fit fit_of(const char *path, const struct reading *reading)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    AUTO_FREE char *folder = path_folder(path);
    struct run_event header;
    if (!collected_header(arena_printf(&arena, "%s/" JOURNAL_FILE, folder), &arena, &header))
        return fit_by_name(basename(folder), reading);
    if (strcmp(header.suite, reading->suite_name) != 0)
        return FIT_NONE;
    return text_equal(header.framework, reading->framework) ? FIT_EXACT : FIT_OTHER_FRAMEWORK;
}

static int read_folder(struct reading *reading, const char *folder, struct error *err)
{
    SCOPED(arena_drop) struct arena arena = { 0 };
    string_vec paths = { 0 };
    int status = collected_find(folder, "durations.json", &arena, &paths, err);
    enum fit *fits = arena_alloc(&arena, paths.count, sizeof *fits);
    enum fit best = FIT_UNLABELLED;
    for (size_t at = 0; at < paths.count; at++) {
        fits[at] = fit_of(paths.items[at], reading);
        best = MAX(best, fits[at]);
    }
    for (size_t at = 0; at < paths.count && status == 0; at++)
        if (fits[at] == best)
            status = read_map(reading, paths.items[at], err);
    free(paths.items);
    return status;
}

int durations_apply(const char *path, const char *name, const char *framework, struct suite *suite,
                    struct error *err)
{
    SCOPED(reading_drop)
    struct reading reading = {
        .suite = suite,
        .suite_name = name,
        .framework = framework,
        .of_name = xcalloc(suite->tests.count, sizeof(struct sum)),
        .of_uid = xcalloc(suite->tests.count, sizeof(struct sum)),
    };
    AUTO_FREE uint32_t *namesake = xcalloc(suite->tests.count, sizeof *namesake);
    for (uint32_t id = 0; id < suite->tests.count; id++)
        namesake[id] = map_add(&reading.by_name, suite->tests.items[id].name, id);
    if ((path_is_folder(path) ? read_folder(&reading, path, err) : read_map(&reading, path, err)) < 0)
        return -1;
    int known = 0;
    for (uint32_t id = 0; id < suite->tests.count; id++) {
        /* The name comes first, because a uid may match in one checkout and not in another. */
        struct sum sum =
            reading.of_name[namesake[id]].count ? reading.of_name[namesake[id]] : reading.of_uid[id];
        if (sum.count > 0)
            suite->tests.items[id].expected_ms = (float)((double)sum.us / sum.count / 1000);
        known += sum.count > 0;
    }
    return known;
}
