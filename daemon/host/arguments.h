/* daemon/host/arguments.h: the user's host arguments, made fit for many hosts that start in
 * another folder. */
#pragma once
#include "proto/error.h"
#include "proto/event.h"

/* Strings live in the arena given to arguments_read. */
struct arguments {
    string_vec words;   /* "--name=value" is two words, paths are absolute, and @FILE is what it holds */
    bool select;        /* some of them choose tests */
    bool shape_tests;   /* some of them change which tests there are, or their names */
    bool rewrite_files; /* some of them make a host instrument the assemblies in place */
};

/* Refuses options that a supervised host would ignore, or that would defeat the supervisor. */
int arguments_read(struct arguments *arguments, struct string_list given, struct arena *arena,
                   struct error *err);

/* The word after `option`, or null. */
const char *arguments_value(const string_vec *words, const char *option);
/* Removes `option` and its values. */
void arguments_remove(string_vec *words, const char *option);
/* Points what a host writes at places of its own: `results_folder`, or a folder of that name within the
 * user's. Returns the folder. */
const char *arguments_set_outputs(string_vec *words, const char *results_folder, struct arena *arena);
/* A path at which hosts can read `bytes` until the caller closes `*ret_file`; or null, with errno set. */
const char *arguments_make_file(const char *bytes, size_t length, int *ret_file, struct arena *arena);
