/* tests/e2e/harness_daemon.h: talking to the daemon without bobcatctl, and looking at it from outside. */
#pragma once
#include "tests/e2e/harness.h"

#define HELLO "{\"type\":\"hello\",\"protocol\":1}\n"
#define REQUEST(command) "{\"type\":\"request\",\"command\":\"" command "\"}\n"

/* A connection to BOBCAT_SOCKET that has sent `text`. */
int raw_open(const char *text);
/* All that comes until the daemon closes it. Closes it here too. */
const char *raw_answer(int socket);

/* Starts `bobcatctl run --json ARGUMENTS`, and waits for its run_started. */
struct started_run {
    struct job *job;
    const char *id, *folder;
    pid_t runner;
};
struct started_run run_start(const char *arguments);
struct started_run run_await_start(struct job *job);
/* The id that `bobcatctl run --detach ARGUMENTS` gives. */
const char *run_detached(const char *arguments);
/* The run's line of `status --json`, or null. */
const struct json *status_of(const char *id);

int descriptors_of(pid_t pid);
/* A number from /proc/PID/status, such as "VmRSS" in KiB. */
int64_t process_figure(pid_t pid, const char *name);

/* Returns `prerequisite`. Its lack is said loudly, and under CI it fails the test. */
bool have(bool prerequisite, const char *need);
bool have_root(const char *for_what);
/* A tmpfs that only this test and its children see. `options` are as for mount(8). */
void mount_private(const char *path, const char *options);
/* Before the scratch folder can be removed. */
void unmount_private(const char *path);
