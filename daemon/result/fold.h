/* daemon/result/fold.h: what the parts of the fold share. Each fold_ function takes one type of event. */
#pragma once
#include "daemon/result/result.h"

/* A merged run has the lanes of all its shards. */
enum { RESULT_MOST_LANES = 65536 };

int64_t fold_time(const struct result *result, const struct run_event *event);
/* NO_ID for a test that was never discovered. */
uint32_t fold_test_id(const struct result *result, int64_t id);
/* Null for a number that no lane can have. The pointer is good until the next call. */
struct result_lane *fold_lane(struct result *result, int64_t number);
/* The lane's latest batch, which is made up if its lane_started was lost. */
struct result_batch *fold_batch(struct result *result, struct result_lane *lane,
                                const struct run_event *event);
/* Whether a pass only gathers evidence for a sweep. */
bool fold_is_evidence(const struct result *result, uint32_t pass);

/* run_started, with its strings in `arena`. */
struct run_event fold_copy_header(struct arena *arena, const struct run_event *started);
/* Copies, cut to what is left of the run's allowance for such text. */
const char *fold_keep(struct result *result, const char *text);
struct result_failure *fold_keep_failure(struct result *result, const struct run_event *event);

void fold_test_discovered(struct result *result, const struct run_event *event);
void fold_test_started(struct result *result, const struct run_event *event);
void fold_test_finished(struct result *result, const struct run_event *event);
void fold_results_voided(struct result *result, const struct run_event *event);
void fold_tests_settled(struct result *result, const struct run_event *event);
/* Whatever the lane's batch has in flight was interrupted. */
void fold_land_attempts(struct result *result, struct result_lane *lane, int64_t at_ms);

void fold_lane_started(struct result *result, const struct run_event *event);
void fold_lane_finished(struct result *result, const struct run_event *event);
void fold_host_started(struct result *result, const struct run_event *event);
void fold_host_exited(struct result *result, const struct run_event *event);
void fold_memory(struct result *result, const struct run_event *event);
/* An attempt has shown signs of life in the lane's host. */
void fold_note_activity(struct result_lane *lane, uint32_t attempt);
