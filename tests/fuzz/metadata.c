/* The tables of a .NET assembly. */
#include "daemon/host/metadata.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    class_link_vec links = { 0 };
    metadata_links(bytes, length, "DependsOnAttribute", arena, &links);
    VEC_EACH (link, &links)
        assert(strlen(link->from) + strlen(link->to) <= 2 * length);
    free(links.items);
}
