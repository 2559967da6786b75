#include "daemon/plan/partition.h"

static void number_parts(struct partition *partition, const struct suite *suite, enum partition_by by)
{
    SCOPED(map_drop) struct map classes = { 0 };
    for (uint32_t id = 0; id < suite->tests.count; id++) {
        const struct test *test = &suite->tests.items[id];
        uint32_t part = test->excluded   ? NO_ID
                        : by == BY_CLASS ? map_add(&classes, test->class_name, partition->count)
                        : by == BY_GROUP ? test->group
                                         : partition->count;
        partition->part_of[id] = part;
        if (part != NO_ID && part >= partition->count)
            partition->count = part + 1;
    }
}

struct partition partition_make(const struct suite *suite, enum partition_by by)
{
    size_t total = suite->tests.count;
    struct partition partition = { .part_of = xcalloc(total, sizeof(uint32_t)),
                                   .members = xcalloc(total, sizeof(uint32_t)) };
    number_parts(&partition, suite, by);
    /* A counting sort: each entry first becomes the end of its part, and moves down to its start. */
    partition.starts = xcalloc((size_t)partition.count + 1, sizeof(uint32_t));
    for (size_t id = 0; id < total; id++)
        if (partition.part_of[id] != NO_ID)
            partition.starts[partition.part_of[id]]++;
    for (uint32_t part = 1; part <= partition.count; part++)
        partition.starts[part] += partition.starts[part - 1];
    for (size_t id = total; id-- > 0;)
        if (partition.part_of[id] != NO_ID)
            partition.members[--partition.starts[partition.part_of[id]]] = (uint32_t)id;
    return partition;
}

struct id_list partition_tests(const struct partition *partition, uint32_t part)
{
    uint32_t start = partition->starts[part];
    return (struct id_list){ partition->members + start, partition->starts[part + 1] - start };
}

void partition_drop(struct partition *partition)
{
    free(partition->part_of);
    free(partition->members);
    free(partition->starts);
}
