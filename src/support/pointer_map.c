// pointer_map.c: open addressing, in a table that is at most three quarters full.
//
// Transforms make a map for nearly every op, and give every value an entry in several. With uthash
// those would take more memory than the IR.
#include "support/pointer_map.h"

#include <assert.h>
#include <stdint.h>

enum { FIRST_BITS = 2 };

typedef struct {
    const void *key;
    void *value;
} MapEntry;

struct PointerMap {
    MapEntry *slots;
    int count, bits; // There are 2^bits slots.
};

static size_t capacity_of(const PointerMap *map) { return map->slots ? (size_t)1 << map->bits : 0; }

// The key's slot, or the empty one where it belongs.
static MapEntry *slot_for(const PointerMap *map, const void *key) {
    size_t i = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - map->bits);
    while (map->slots[i].key && map->slots[i].key != key)
        i = (i + 1) & (capacity_of(map) - 1);
    return &map->slots[i];
}

static void grow(Context *context, PointerMap *map) {
    const PointerMap old = *map;
    int bits = old.slots ? old.bits + 1 : FIRST_BITS;
    *map = (PointerMap){NEW_ARRAY(context, MapEntry, (size_t)1 << bits), old.count, bits};
    for (size_t i = 0; i < capacity_of(&old); i++)
        if (old.slots[i].key)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    discard(old.slots, capacity_of(&old), sizeof(MapEntry));
}

void pointer_map_set(Context *context, PointerMap **map, const void *key, void *value) {
    assert(key);
    if (!*map)
        *map = NEW(context, PointerMap);
    if (4 * (size_t)(*map)->count >= 3 * capacity_of(*map))
        grow(context, *map);
    MapEntry *slot = slot_for(*map, key);
    (*map)->count += !slot->key;
    *slot = (MapEntry){key, value};
}

void *pointer_map_find(const PointerMap *map, const void *key) {
    return map ? slot_for(map, key)->value : NULL;
}

void pointer_map_discard(PointerMap **map) {
    if (*map)
        discard((*map)->slots, capacity_of(*map), sizeof(MapEntry));
    *map = NULL;
}

bool pointer_set_add(Context *context, PointerSet **set, const void *member) {
    if (pointer_set_has(*set, member))
        return false;
    pointer_map_set(context, set, member, NULL);
    return true;
}

bool pointer_set_has(const PointerSet *set, const void *member) {
    return set && slot_for(set, member)->key;
}
