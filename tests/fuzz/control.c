/* Requests and control messages. A request that is read is written back as one that reads too. */
#include "proto/request.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    struct error err;
    struct message message;
    message_read(arena, bytes, length, &message, &err);
    SCOPED(request_drop) struct request request = { 0 };
    if (request_read(bytes, length, &request, &err) < 0)
        return;
    SCOPED(json_writer_drop) struct json_writer writer = { 0 };
    request_write(&writer, &request);
    const char *line = json_written(&writer, &length);
    SCOPED(request_drop) struct request again = { 0 };
    if (request_read(line, length, &again, &err) < 0 || again.command != request.command)
        abort();
}
