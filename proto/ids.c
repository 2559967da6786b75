#include "proto/ids.h"

int ids_compare(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

uint32_t ids_root(uint32_t *parents, uint32_t id)
{
    while (parents[id] != id)
        id = parents[id] = parents[parents[id]];
    return id;
}

void ids_drop(id_vec *ids)
{
    free(ids->items);
}
