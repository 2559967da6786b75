/* MTP's frames, messages and nodes, into the suite table. The first byte picks the framework and the size of
 * reads. */
#include <sys/param.h>

#include "daemon/host/discovery.h"
#include "daemon/host/frames.h"
#include "tests/fuzz/harness.h"

static int on_node(void *user, struct node *node, struct error *err)
{
    struct program *program = user;
    assert_clean(node->error);
    if (!node->uid)
        return 0;
    uint32_t id = discovery_add(program, program->suite, node, err);
    if (id != NO_ID)
        assert_clean(program->suite->tests.items[id].name);
    return 0;
}

static int on_token(void *reader, const struct json_token *token, struct error *err)
{
    return message_take(reader, token, err);
}

static int on_frame_end(void *reader, struct error *err)
{
    (void)err;
    message_clear(reader);
    return 0;
}

static void feed(struct program *program, const char *bytes, size_t length, size_t piece)
{
    SCOPED(message_reader_drop) struct message_reader reader = { .on_node = on_node, .user = program };
    SCOPED(frames_drop)
    struct frames frames = { .on_token = on_token, .on_frame_end = on_frame_end, .user = &reader };
    struct error err;
    for (size_t at = 0; at < length && frames_feed(&frames, bytes + at, MIN(piece, length - at), &err) == 0;)
        at += piece;
}

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    static const char *const packages[] = { "", "\"xunit.v3.core/", "\"MSTest.TestAdapter/",
                                            "\"NUnit3TestAdapter/", "\"TUnit.Engine/" };
    if (length == 0)
        return;
    size_t choice = (unsigned char)bytes[0];
    SCOPED(suite_drop) struct suite suite = { 0 };
    struct program program = { .framework = framework_of(packages[choice % LENGTH(packages)]),
                               .suite = &suite };
    feed(&program, bytes + 1, length - 1, choice * choice + 1);
    /* Again as the body of a frame, which chance would seldom give the right length. */
    char *framed =
        arena_printf(arena, "Content-Length: %zu\r\n\r\n%.*s", length - 1, (int)length - 1, bytes + 1);
    feed(&program, framed, strlen(framed), choice + 1);
    arena_drop(&program.scratch);
}
