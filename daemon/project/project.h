/* daemon/project/project.h: from a target, as `dotnet test` takes it, to the executables that it means.
 * These calls run the event loop until they are done or `*cancelled`, so they are not for use inside a
 * callback. */
#pragma once
#include "daemon/process/process.h"
#include "proto/settings.h"

struct project_context {
    struct event_base *base;
    const struct settings *settings;
    char *const *environment;
    const bool *cancelled;
    struct arena *arena; /* holds the results */
};

struct executable {
    const char *suite;                    /* the assembly's name */
    const char *framework;                /* null when the target was the executable itself */
    const char *built_for;                /* in that case, the framework that its build names, or null */
    const char *path;                     /* of the executable or .dll; it exists only after the build */
    const char *project;                  /* null when there is nothing to build */
    const char *solution;                 /* that the project was found in, or null */
    const char *configuration, *platform; /* which a solution may choose for each project */
    bool multi_targeted;                  /* its project has other frameworks too */
    struct joint_build *joint;            /* shared by those that are built together, or null */
    const char *problem; /* if set, why this suite cannot run, and the fix; only `suite` is sure then */
};

typedef VEC(struct executable) executable_vec;

/* Appends one for each test project and framework, restoring first unless no-build. An executable or .dll
 * stands for itself, and costs no process. Fails when the target is missing, is ambiguous or holds no test
 * project. */
int project_resolve(const struct project_context *context, const char *target, executable_vec *into,
                    struct error *err);
/* Does nothing for an executable without a project, or under no-build. The error holds the compiler's. */
int project_build(const struct project_context *context, const struct executable *executable,
                  const char *log_path, struct error *err);
