/* proto/map.h: from a string to a number, for tables that grow with the suite.
 * Keys are borrowed: they must outlive the map. Empty when zeroed. */
#pragma once
#include "proto/mem.h"

#define MAP_ABSENT UINT32_MAX

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

/* `key` needs no terminator here, and holds no NUL. */
uint32_t map_find(const struct map *map, const char *key, size_t length);
uint32_t map_get(const struct map *map, const char *key);
/* Keeps the first value given for a key, and returns the one that stands. */
uint32_t map_add(struct map *map, const char *key, uint32_t value);
void map_drop(struct map *map);

/* The same on every machine, so it may name files and fingerprint a split. Start with `seed` 0. */
uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length);
/* A null `text` is an empty one. */
uint64_t hash_text(uint64_t seed, const char *text);
