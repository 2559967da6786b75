/* daemon/result/key_map.h: from a hash to a number, for tables that keep no names. Empty when zeroed. */
#pragma once
#include "proto/map.h"

struct key_map {
    struct key_slot *slots;
    size_t count, capacity;
};

/* MAP_ABSENT if it is not there. */
uint32_t key_map_get(const struct key_map *map, uint64_t key);
/* Keeps the first value given for a key, and returns the one that stands. */
uint32_t key_map_add(struct key_map *map, uint64_t key, uint32_t value);
/* Makes room for `count` keys in all. */
void key_map_reserve(struct key_map *map, size_t count);
void key_map_drop(struct key_map *map);
