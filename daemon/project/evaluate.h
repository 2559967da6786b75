/* daemon/project/evaluate.h: what MSBuild knows of a project, or of all those in a solution, from one
 * process. */
#pragma once
#include "daemon/project/project.h"

enum property {
    PROPERTY_PROJECT,
    PROPERTY_ASSEMBLY,
    PROPERTY_FRAMEWORK,
    PROPERTY_RUNTIME, /* ".NETCoreApp", ".NETFramework" or the like */
    PROPERTY_SYSTEM,  /* "windows", "android" or the like; empty for any */
    PROPERTY_CONFIGURATION,
    PROPERTY_PLATFORM,
    PROPERTY_OUTPUT_TYPE,
    PROPERTY_LIBRARY,
    PROPERTY_SELF_CONTAINED,
    PROPERTY_COMMAND,
    PROPERTY_IS_TEST,
    PROPERTY_IS_HOST,
    PROPERTY_ASSETS, /* the file that a restore writes */
    PROPERTY_PACKAGE_ROOT,
    PROPERTY_PACKAGES,
    N_PROPERTIES
};

/* One project for one framework. No value is null. */
struct evaluation {
    const char *of[N_PROPERTIES];
};

typedef VEC(struct evaluation) evaluation_vec;

/* Restores first, unless no-build. Appends nothing unless every project could be read. A project's frameworks
 * are next to each other. `solution` is that of a project which is evaluated by itself, or null. */
int evaluate(const struct project_context *context, const char *file, const char *solution,
             evaluation_vec *into, struct error *err);
