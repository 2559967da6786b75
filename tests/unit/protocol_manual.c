/* The manual lists every event with exactly its keys, and every command. */
#include "proto/event_types.h"
#include "proto/file.h"
#include "proto/request.h"
#include "tests/test.h"

static void read_manual(struct buffer *manual)
{
    struct error err;
    ck_assert_msg(file_read(SOURCE_DIR "/man/bobcat-protocol.7", 1 << 20, manual, &err) == 0, "%s", err.text);
}

static bool has_entry(const char *manual, const struct event_shape *shape)
{
    AUTO_FREE char *head = xasprintf("\n.It Cm %s Va ", shape->name);
    const char *keys = strstr(manual, head);
    if (!keys)
        return false;
    keys += strlen(head);
    AUTO_FREE char *listed = xasprintf(" %.*s ", (int)strcspn(keys, "\n"), keys);
    size_t length = 1;
    for (const struct event_field *field = shape->fields; field->key; field++) {
        AUTO_FREE char *word = xasprintf(" %s ", field->key);
        ck_assert_msg(strstr(listed, word), "bobcat-protocol.7 lacks the key %s of %s", field->key,
                      shape->name);
        length += strlen(word) - 1;
    }
    return length == strlen(listed);
}

TEST(every_event_is_listed_with_its_keys)
{
    SCOPED(buffer_drop) struct buffer manual = { 0 };
    read_manual(&manual);
    for (enum event_type type = EVENT_UNKNOWN + 1; type < N_EVENT_TYPES; type++)
        ck_assert_msg(has_entry(manual.bytes, &event_shapes[type]),
                      "bobcat-protocol.7 lacks %s, or gives it a key too many", event_shapes[type].name);
}

TEST(every_command_is_listed)
{
    SCOPED(buffer_drop) struct buffer manual = { 0 };
    read_manual(&manual);
    const char *from = strstr(manual.bytes, ".It Va command\n");
    ck_assert_ptr_nonnull(from);
    AUTO_FREE char *entry = xstrndup(from, (size_t)(strstr(from, "\n.It") - from));
    for (enum command command = 0; command < N_COMMANDS; command++)
        assert_has(entry, command_names[command]);
}
