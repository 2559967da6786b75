/* daemon/host/discovery.h: from the nodes that a host discovers, and from its assembly, to the
 * suite table. */
#pragma once
#include "daemon/host/message.h"
#include "daemon/host/program.h"

struct identity {
    const char *class_name;
    const char *method; /* may be null */
    bool has_parameters, guessed;
};

/* Strings are the node's, or live in `arena`. */
struct identity node_identity(const struct framework *framework, const struct node *node,
                              struct arena *arena);

/* Adds the node's test to `suite`, unless its uid is there already. Returns the test's id, or NO_ID. */
uint32_t discovery_add(struct program *program, struct suite *suite, struct node *node, struct error *err);

/* Completes the table with what only the assembly tells. Adds what the user should know to `warnings`. */
void discovery_finish(struct program *program, string_vec *warnings);
