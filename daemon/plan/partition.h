/* daemon/plan/partition.h: the selected tests, divided into numbered parts, none of them empty. */
#pragma once
#include "daemon/suite/suite.h"
#include "proto/event.h"

enum partition_by { BY_CLASS, BY_GROUP, BY_TEST };

struct partition {
    uint32_t count;
    uint32_t *part_of; /* by test; NO_ID for one that is excluded */
    uint32_t *members, *starts;
};

struct partition partition_make(const struct suite *suite, enum partition_by by);
struct id_list partition_tests(const struct partition *partition, uint32_t part);
void partition_drop(struct partition *partition);
