/* proto/request.h: the control protocol. Each message is one line of JSON with a `type`.
 *
 *   client: hello, then one request, without waiting; later perhaps `cancel`
 *   daemon: hello (or error and done), then events and the replies below, and last `done`
 *
 *   {"type":"hello","protocol":1,"version":"0.1.0"}
 *   {"type":"request","command":"run","folder":"/src","operands":["Orders.Tests"],
 *    "settings":{"lanes":4,"explicit":true,"env":["A=1","B=2"]},"environment":["PATH=/usr/bin"]}
 *
 * A request's other keys are hostArguments, config, noFilter, detach, json, strict, each, format, out, from,
 * baseline, umask and limits ({"nofile":[SOFT,HARD]}, with null for no limit). Only `command` is always
 * needed, and `folder` for the commands that read or write files. */
#pragma once
#include <sys/resource.h>

#include "proto/event.h"

enum { PROTOCOL_VERSION = 1 };

enum command {
    COMMAND_RUN,
    COMMAND_LIST,
    COMMAND_SWEEP,
    COMMAND_WATCH,
    COMMAND_STATUS,
    COMMAND_CANCEL,
    COMMAND_SHUTDOWN,
    COMMAND_REPORT,
    COMMAND_LEDGER,
    COMMAND_MERGE,
    N_COMMANDS
};

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_JUNIT, FORMAT_TRX, FORMAT_MARKDOWN, FORMAT_HTML, N_FORMATS };
enum sweep_unit { EACH_GROUP, EACH_TEST, N_SWEEP_UNITS };

extern const char *const command_names[N_COMMANDS];
extern const char *const format_names[N_FORMATS];
extern const char *const sweep_unit_names[N_SWEEP_UNITS];

/* A setting as it was typed on the command line. A switch has the value "true" or "false". */
struct flag {
    const char *name, *value;
};

struct limit {
    int resource; /* RLIMIT_... */
    struct rlimit value;
};

struct request {
    struct arena arena; /* holds what request_read read */
    enum command command;
    string_vec operands; /* targets, folders or a run */
    string_vec host_arguments;
    VEC(struct flag) flags;
    const char *config;
    bool no_filter, detach, json, strict;
    enum sweep_unit each;
    enum format format;
    const char *out; /* of merge */
    string_vec from; /* of ledger */
    const char *baseline;

    /* The caller. */
    const char *folder;
    string_vec environment;
    unsigned umask;
    VEC(struct limit) limits;
};

/* Fills in the caller from this process. */
int request_describe_caller(struct request *request, struct error *err);
/* Writes one whole line, as message_write does. */
void request_write(struct json_writer *writer, const struct request *request);
/* Checks the shape, and the number of operands; config_load checks the settings. Paths in `config`, `out`,
 * `from`, `baseline` and the operands are as they were typed. On failure there is nothing to drop. */
int request_read(const char *line, size_t length, struct request *ret, struct error *err);
int request_check(const struct request *request, struct error *err);
void request_drop(struct request *request);

enum message_type {
    MESSAGE_OTHER, /* an event, a request, or something from a later version */
    MESSAGE_HELLO,
    MESSAGE_CANCEL,   /* from the client; `text` says why. A second one skips the waiting. */
    MESSAGE_OUTPUT,   /* `text` is for standard output, as it is */
    MESSAGE_BUSY,     /* `text` names slow work that belongs to no run yet */
    MESSAGE_WARNING,  /* `text` is for standard error */
    MESSAGE_ERROR,    /* likewise */
    MESSAGE_DETACHED, /* `text` is the id to watch */
    MESSAGE_DONE,     /* `number` is the exit code */
    N_MESSAGE_TYPES
};

/* In a hello, `number` is the protocol version and `text` the program's. When read, `text` is never null, and
 * a missing number is -1. On the wire: hello {protocol, version}, cancel {reason}, output {text}, busy,
 * warning and error {message}, detached {run}, done {exitCode}. */
struct message {
    enum message_type type;
    const char *text;
    int64_t number;
};

void message_write(struct json_writer *writer, const struct message *message);
int message_read(struct arena *arena, const char *line, size_t length, struct message *ret,
                 struct error *err);
