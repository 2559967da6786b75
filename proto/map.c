#include "proto/map.h"

#include <endian.h>
#include <string.h>

struct map_slot {
    const char *key;
    uint32_t hash, value;
};

static uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
    return hash ^ (hash >> 32);
}

uint64_t hash_bytes(uint64_t seed, const char *bytes, size_t length)
{
    uint64_t hash = hash_mix(seed, length + 1);
    uint64_t word;
    for (; length >= sizeof word; bytes += sizeof word, length -= sizeof word) {
        memcpy(&word, bytes, sizeof word);
        hash = hash_mix(hash, le64toh(word));
    }
    word = 0;
    memcpy(&word, bytes, length);
    return hash_mix(hash_mix(hash, le64toh(word)), 0);
}

uint64_t hash_text(uint64_t seed, const char *text)
{
    return hash_bytes(seed, text ?: "", text ? strlen(text) : 0);
}

static struct map_slot *slot_for(const struct map *map, const char *key, size_t length, uint32_t hash)
{
    for (size_t at = hash;; at++) {
        struct map_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key || (slot->hash == hash && strncmp(slot->key, key, length) == 0 &&
                           strnlen(slot->key, length + 1) == length))
            return slot;
    }
}

uint32_t map_find(const struct map *map, const char *key, size_t length)
{
    if (map->count == 0)
        return MAP_ABSENT;
    const struct map_slot *slot = slot_for(map, key, length, (uint32_t)hash_bytes(0, key, length));
    return slot->key ? slot->value : MAP_ABSENT;
}

uint32_t map_get(const struct map *map, const char *key)
{
    return map_find(map, key, strlen(key));
}

static void map_grow(struct map *map)
{
    size_t capacity = map->capacity ? map->capacity * 2 : 16;
    struct map_slot *slots = xcalloc(capacity, sizeof *slots);
    for (size_t from = 0; from < map->capacity; from++) {
        if (!map->slots[from].key)
            continue;
        size_t at = map->slots[from].hash;
        while (slots[at & (capacity - 1)].key)
            at++;
        slots[at & (capacity - 1)] = map->slots[from];
    }
    free(map->slots);
    map->slots = slots;
    map->capacity = capacity;
}

uint32_t map_add(struct map *map, const char *key, uint32_t value)
{
    if (map->count * 5 >= map->capacity * 4)
        map_grow(map);
    size_t length = strlen(key);
    uint32_t hash = (uint32_t)hash_bytes(0, key, length);
    struct map_slot *slot = slot_for(map, key, length, hash);
    if (!slot->key) {
        *slot = (struct map_slot){ key, hash, value };
        map->count++;
    }
    return slot->value;
}

void map_drop(struct map *map)
{
    free(map->slots);
    *map = (struct map){ 0 };
}
