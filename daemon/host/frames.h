/* daemon/host/frames.h: MTP's framing, a Content-Length header and then that many bytes of JSON.
 * A body goes to the JSON reader as it arrives, because one frame may hold a whole discovery. */
#pragma once
#include "proto/json_read.h"

enum { FRAME_MOST_BYTES = 512 * 1024 * 1024 };

/* Set the first three and zero the rest. Both callbacks get `user`. */
struct frames {
    json_token_fn *on_token;
    int (*on_frame_end)(void *user, struct error *err);
    void *user;

    struct json_reader json;
    struct buffer held; /* part of a header, or body that is not yet worth parsing */
    size_t body_left;
    size_t tokenless; /* bytes parsed since the last token */
};

/* After a failure, nothing more can be read. */
int frames_feed(struct frames *frames, const char *bytes, size_t length, struct error *err);
void frames_drop(struct frames *frames);

/* Appends `json` as one frame of pure ASCII: MTP before 2.4 counts characters where it should count bytes. */
void frame_write(struct buffer *out, const char *json, size_t length);
