/* tests/simhost/wire.h: what the host sends, in the manner of the real ones. Any thread may call.
 * Until wire_connect, updates are only tallied. */
#pragma once
#include "proto/json_write.h"
#include "tests/simhost/script.h"

#define STATE_IN_PROGRESS "in-progress"
#define STATE_DISCOVERED "discovered"

struct result {
    const struct test *test; /* null for a stray */
    const char *state, *message, *trace, *output;
    double duration_ms;
    unsigned row, earlier_attempts;
    bool superseded, from_cleanup;
};

/* Replaces the connection, and leaves the old one open. */
void wire_connect(uint16_t port);
int wire_socket(void);
/* From here on the end of the socket does not end the process. */
void wire_disconnect(void);
bool wire_was_disconnected(void);

void wire_frame(const char *body, size_t length);
void wire_log(const char *level, const char *message);
void wire_answer_initialize(int64_t id, bool passive);

void wire_begin(const char *run_id);
void wire_update(struct result update);
void wire_flush(void);
void wire_answer(int64_t id, const char *result_json);
/* What is held is lost. */
void wire_refuse(int64_t id, int code, const char *message);

size_t wire_failures(void);
