#include "tests/simhost/node.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "proto/map.h"
#include "proto/text.h"
#include "tests/simhost/steps.h"

enum { UID_DIGITS = 64, INDEX_DIGITS = 8 };

struct uid {
    char text[UID_DIGITS + 1];
};

/* Like xUnit's, it changes with the suite's path. It ends in the test's index, which spares a table. */
static struct uid uid_of(const struct test *test)
{
    uint64_t hash = script_find(test, "volatile") ? (uint64_t)getpid() : 0;
    hash =
        hash_bytes(hash_bytes(hash, script.program, strlen(script.program)), test->name, strlen(test->name));
    struct uid uid;
    snprintf(uid.text, sizeof uid.text, "%016" PRIx64 "%016" PRIx64 "%016" PRIx64 "%08x%08x", hash, hash * 31,
             hash * 127, (uint32_t)(hash * 8191), (uint32_t)(test - script.tests.items));
    return uid;
}

struct test *node_test_of(const char *uid)
{
    if (strlen(uid) != UID_DIGITS)
        return NULL;
    size_t index = strtoul(uid + UID_DIGITS - INDEX_DIGITS, NULL, 16);
    if (index >= script.tests.count || !text_equal(uid_of(&script.tests.items[index]).text, uid))
        return NULL;
    return &script.tests.items[index];
}

static void put_text(struct json_writer *out, const char *key, const char *text)
{
    if (text)
        json_put_bytes(out, key, text, strlen(text));
}

static const char *method_of(const struct test *test)
{
    return test->name + strlen(test->owner->name) + 1;
}

static void put_display_name(struct json_writer *out, const struct result *update)
{
    const struct test *test = update->test;
    const struct step *display = script_find(test, "display");
    const char *name = display ? display->text : script.short_names ? method_of(test) : test->name;
    AUTO_FREE char *changed = NULL;
    if (update->from_cleanup)
        changed = xasprintf("[Test Class Cleanup Failure (%s)]", name);
    else if (update->row > 0)
        changed = xasprintf("%s(row: %u)", name, update->row);
    put_text(out, "display-name", changed ? changed : name);
}

static void put_traits(struct json_writer *out, const struct step *step)
{
    for (; step; step = step->next) {
        if (!text_equal(step->verb->name, "trait"))
            continue;
        const char *equals = strchrnul(step->text, '=');
        AUTO_FREE char *name = xstrndup(step->text, (size_t)(equals - step->text));
        json_open_object(out, NULL);
        put_text(out, name, *equals ? equals + 1 : "");
        json_close_object(out);
    }
}

static void put_place(struct json_writer *out, const struct test *test)
{
    if (script_find(test, "trait")) {
        json_open_array(out, "traits");
        put_traits(out, test->owner->steps);
        put_traits(out, test->steps);
        json_close_array(out);
    }
    const char *method = method_of(test);
    int length = (int)strcspn(method, "(");
    bool has_parameters = method[length] || script_find(test, "row");
    AUTO_FREE char *signature = xasprintf("%.*s%s", length, method, has_parameters ? "(System.Int32)" : "");
    int64_t line = 10 + (test - script.tests.items - (ptrdiff_t)test->owner->first) * 8;
    put_text(out, "location.file", "/home/runner/work/shop/shop/tests/Shop.IntegrationTests/Tests.cs");
    json_put_int(out, "location.line-start", line);
    json_put_int(out, "location.line-end", line + 6);
    put_text(out, "location.type", test->owner->name);
    put_text(out, "location.method", signature);
    json_put_int(out, "location.method-arity", 0);
}

static void put_outcome(struct json_writer *out, const struct result *update)
{
    json_put_real(out, "time.duration-ms", update->duration_ms);
    put_text(out, "standardOutput", update->output);
    if (update->superseded || update->earlier_attempts > 0) {
        json_put_int(out, "retry.attempt", update->earlier_attempts + 1);
        json_put_bool(out, "retry.is-superseded", update->superseded);
    }
    if (text_equal(update->state, "passed"))
        return;
    if (update->message)
        put_text(out, "error.message", update->message);
    else
        json_put_null(out, "error.message");
    put_text(out, "error.stacktrace", update->trace);
    if (text_equal(update->state, "failed")) {
        put_text(out, "assert.actual", "");
        put_text(out, "assert.expected", "");
    }
}

void node_write(struct json_writer *out, const struct result *update)
{
    json_open_object(out, "node");
    if (update->test) {
        put_text(out, "uid", uid_of(update->test).text);
        put_display_name(out, update);
    } else {
        AUTO_FREE char *uid = xasprintf("stray-%" PRId64, now_us());
        put_text(out, "uid", uid);
        put_text(out, "display-name", "Stray");
    }
    put_text(out, "node-type", "action");
    put_text(out, "execution-state", update->state);
    if (!text_equal(update->state, STATE_IN_PROGRESS) && !text_equal(update->state, STATE_DISCOVERED))
        put_outcome(out, update);
    if (update->test && !update->from_cleanup)
        put_place(out, update->test);
    json_close_object(out);
}
