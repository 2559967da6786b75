/* bobcat.json. */
#include "proto/config.h"
#include "tests/fuzz/harness.h"

void fuzz(const char *bytes, size_t length, struct arena *arena)
{
    (void)arena;
    struct request request = { .folder = "/", .config = fuzz_file(bytes, length) };
    SCOPED(config_drop) struct config *config = NULL;
    struct error err;
    if (config_load(&request, &config, &err) < 0)
        return;
    size_t count;
    const struct target *targets = config_targets(config, &count);
    assert(count > 0);
    for (size_t i = 0; i < count; i++)
        assert(targets[i].settings.lanes <= MOST_LANES &&
               targets[i].settings.resources.count <= MOST_RESOURCES);
}
