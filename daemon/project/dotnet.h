/* daemon/project/dotnet.h: one call of the `dotnet` command, and what it said went wrong. */
#pragma once
#include <stdio.h>

#include "daemon/project/project.h"

struct dotnet_call {
    string_vec words; /* after "dotnet" */
    const char *log_path;
    struct buffer output;
    FILE *held;
};

/* Text that MSBuild takes as it is, on its command line or in an XML attribute. */
const char *dotnet_escape(struct arena *arena, const char *value);
/* The path of a file that lasts as long as the call, or null. It is in memory, so nothing is left behind. */
const char *dotnet_hold_file(struct dotnet_call *call, struct arena *arena, const char *text,
                             struct error *err);
/* Adds an MSBuild property, whatever its value holds. A null or empty value adds nothing. */
void dotnet_add_property(struct dotnet_call *call, struct arena *arena, const char *name, const char *value);
/* `file` as it is named from its own folder, where dotnet_run runs. */
const char *dotnet_local(struct arena *arena, const char *file);
/* Starts the words for MSBuild on `file`. A project gets the properties that its `solution`, if any, would
 * give it. */
void dotnet_begin_msbuild(struct dotnet_call *call, struct arena *arena, const char *file,
                          const char *solution);
/* Runs in the folder of `file`, whose global.json then picks the SDK. The error is MSBuild's error lines,
 * each once. */
int dotnet_run(const struct project_context *context, struct dotnet_call *call, const char *file,
               struct error *err);
void dotnet_call_drop(struct dotnet_call *call);
