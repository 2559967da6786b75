/* tests/unit/harness_story.h: telling a run to a result, an event at a time. One story is told at a time.
 * Each event comes 1 ms after the one before, and the host in lane N has the pid 100 + N. */
#pragma once
#include "daemon/result/result.h"

#define IDS(...)                                                                                             \
    ((struct id_list){ (const uint32_t[]){ __VA_ARGS__ }, LENGTH(((const uint32_t[]){ __VA_ARGS__ })) })
#define NAMES(...)                                                                                           \
    ((struct string_list){ (const char *const[]){ __VA_ARGS__ },                                             \
                           LENGTH(((const char *const[]){ __VA_ARGS__ })) })
#define TELL(...) story_tell((struct run_event){ .type = __VA_ARGS__ })

extern struct result *story;

/* Ends the story before, and tells run_started. A suite, lanes and a run id are filled in. */
void story_begin(struct run_event header);
/* Every event so far, as NDJSON. */
const char *story_journal(void);
void story_end(void);

void story_tell(struct run_event event);
void story_wait(int64_t ms);
/* Discovers tests named "CLASS.TEST", each class a group. A name after `!` is quarantined, one after `-` is
 * excluded by the file's filter and one after `/` is in another shard. Then tests_planned. */
void story_tests(struct string_list names);
void story_pass(int64_t pass, enum pass_kind kind);
void story_batch(int64_t lane, int64_t pass, enum purpose purpose);
void story_batch_ends(int64_t lane);
void story_start(int64_t lane, int64_t test);
/* Of 10 ms. */
void story_result(int64_t lane, int64_t test, enum outcome outcome, const char *error);
/* Starts it, and passes it `ms` later. */
void story_takes(int64_t lane, int64_t test, int64_t ms);
void story_settle(int64_t pass, enum verdict verdict, struct id_list tests);
/* Finishes every pass, and the run. Returns the exit code. */
enum exit_code story_finish(void);
