/* proto/ids.h: ordering and joining the numbers that stand for tests, groups and classes. */
#pragma once
#include "proto/mem.h"

/* For qsort and bsearch, on ids or on structs that start with one. */
int ids_compare(const void *left, const void *right);
/* The id that stands for the set that holds `id`, where a root is its own parent. Shortens the way there. */
uint32_t ids_root(uint32_t *parents, uint32_t id);
void ids_drop(id_vec *ids);
