/* daemon/project/dotnet.h: one call of the `dotnet` command, and what it said went wrong. */
#pragma once
#include "daemon/project/project.h"

struct dotnet_call {
    string_vec words; /* after "dotnet" */
    const char *log_path;
    struct buffer output;
};

/* Adds an MSBuild property, whatever its value holds. A null or empty value adds nothing. */
void dotnet_add_property(struct dotnet_call *call, struct arena *arena, const char *name, const char *value);
/* Starts the words for MSBuild on `file`. A project gets the properties that its `solution`, if any, would
 * give it. */
void dotnet_begin_msbuild(struct dotnet_call *call, struct arena *arena, const char *file,
                          const char *solution);
/* Runs in the folder of `file`, whose global.json then picks the SDK. The error is MSBuild's error lines,
 * each once. */
int dotnet_run(const struct project_context *context, struct dotnet_call *call, const char *file,
               struct error *err);
void dotnet_call_drop(struct dotnet_call *call);
