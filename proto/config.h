/* proto/config.h: bobcat.json and a request's flags, made into the settings of each target. */
#pragma once
#include "proto/request.h"
#include "proto/settings.h"

struct target {
    const char *path; /* absolute; it need not exist */
    const char *name; /* of a suite named in bobcat.json, else null */
    struct settings settings;
};

struct config;

/* Finds the file from request->folder and checks all of it, and the flags. Any error is a usage error.
 * The request must outlive the config. */
int config_load(const struct request *request, struct config **ret, struct error *err);
/* What the request's operands mean; with none, every named suite, else the request's folder. At least one. */
const struct target *config_targets(const struct config *config, size_t *ret_count);
/* The named suite whose target is this file, or the folder that holds it; else null. */
const struct target *config_named_suite(const struct config *config, const char *path);
void config_drop(struct config **config);
