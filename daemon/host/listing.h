/* daemon/host/listing.h: xUnit's own listing of its tests. It holds all that MTP's discovery does, and
 * also what that leaves out: collections, and which tests are explicit. */
#pragma once
#include "daemon/host/program.h"

/* Set the first and zero the rest. */
struct listing {
    struct program *program;

    struct suite tests;
    struct methods methods;
    struct buffer line;
    struct arena scratch;
    bool spoilt;
};

void listing_add_arguments(string_vec *command);
/* Takes the standard output of a process started with those arguments. */
void listing_feed(struct listing *listing, const char *bytes, size_t length);
/* Ends the listing. One that may lack a test is left empty. */
void listing_finish(struct listing *listing, bool process_succeeded);
/* Moves the tests to the program's suite, unless options that only MTP's discovery obeys could
 * change them. */
bool listing_stands_alone(struct listing *listing);
/* Copies what is known of a test that MTP has discovered. */
void listing_describe(struct listing *listing, struct test *test);
void listing_drop(struct listing *listing);
