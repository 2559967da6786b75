#include "daemon/result/key_map.h"

#include <sys/param.h>

struct key_slot {
    uint64_t key;
    uint32_t value;
    bool used;
};

static struct key_slot *slot_for(const struct key_map *map, uint64_t key)
{
    for (size_t at = key;; at++) {
        struct key_slot *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->used || slot->key == key)
            return slot;
    }
}

uint32_t key_map_get(const struct key_map *map, uint64_t key)
{
    const struct key_slot *slot = map->count > 0 ? slot_for(map, key) : NULL;
    return slot && slot->used ? slot->value : MAP_ABSENT;
}

void key_map_reserve(struct key_map *map, size_t count)
{
    if (count * 5 <= map->capacity * 4)
        return;
    struct key_map larger = { .count = map->count, .capacity = MAX(map->capacity, 16) };
    while (count * 5 > larger.capacity * 4)
        larger.capacity *= 2;
    larger.slots = xcalloc(larger.capacity, sizeof *larger.slots);
    for (size_t at = 0; at < map->capacity; at++)
        if (map->slots[at].used)
            *slot_for(&larger, map->slots[at].key) = map->slots[at];
    free(map->slots);
    *map = larger;
}

uint32_t key_map_add(struct key_map *map, uint64_t key, uint32_t value)
{
    key_map_reserve(map, map->count + 1);
    struct key_slot *slot = slot_for(map, key);
    if (!slot->used) {
        *slot = (struct key_slot){ key, value, true };
        map->count++;
    }
    return slot->value;
}

void key_map_drop(struct key_map *map)
{
    free(map->slots);
    *map = (struct key_map){ 0 };
}
