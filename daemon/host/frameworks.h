/* daemon/host/frameworks.h: the one table of what differs between test frameworks. */
#pragma once
#include "proto/error.h"

struct batch;
struct program;

/* A feature whose use shows in the test assembly, and which the framework keeps from a supervisor. */
struct blind_spot {
    const char *attribute;
    bool needs_plain_run; /* only a request for the whole suite includes what it hides */
    const char *warning;
};

struct framework {
    const char *name;
    const char *package;        /* how its entry in NAME.deps.json starts */
    const char *switch_on;      /* what a project needs in order to be an MTP host */
    const char *environment[4]; /* defaults for every host */

    /* Discovery. */
    bool lists_natively;             /* see listing.h */
    bool uid_is_full_name;           /* the class is what comes before the display name */
    bool runs_after_discovery;       /* a process that has discovered runs tests as a fresh one would */
    const char *names_classes_since; /* set if display names lack the class, and old versions give no other */
    const char *explicit_trait;
    const char *explicit_attribute; /* set if explicit tests show only by missing from a second discovery */
    const char *dependency_attribute;
    struct blind_spot blind_spots[2];

    /* Running. Without `select`, a batch is a list of uids, and its host can be started ahead of it. */
    int (*select)(struct batch *batch, struct error *err);
    const char *serial_arguments[2]; /* an option and its value */
    uint32_t most_uids;              /* in one request; 0 is any number */
    bool names_exclude_uids;         /* one host takes whole methods by name, or single rows by uid */
    const char *explicit_option;     /* takes "on"; without it, explicit tests run only among themselves */
    bool abandons_rows;              /* an explicit row starts and never ends, but its class moves on */
    const char *blocked_skip;        /* the reason for skipping a test whose dependency has failed */
    const char *logged_failure;      /* marks a failure that fails no test, and is only logged */
};

/* Never null: `dependencies` is the text of NAME.deps.json, or "". */
const struct framework *framework_of(const char *dependencies);

int xunit_select(struct batch *batch, struct error *err);
int mstest_select(struct batch *batch, struct error *err);
int nunit_select(struct batch *batch, struct error *err);
