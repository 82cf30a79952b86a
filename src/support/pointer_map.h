// pointer_map.h: maps and sets of addresses, which are never listed. A null one is empty.
#ifndef ADC_SUPPORT_POINTER_MAP_H
#define ADC_SUPPORT_POINTER_MAP_H

#include "support/context.h"

typedef struct PointerMap PointerMap;

void pointer_map_set(Context *context, PointerMap **map, const void *key, void *value);
void *pointer_map_find(const PointerMap *map, const void *key); // Null if there is no entry.
void pointer_map_discard(PointerMap **map);                     // Leaves it empty.

typedef PointerMap PointerSet;

bool pointer_set_add(Context *context, PointerSet **set, const void *member); // Whether it is new.
bool pointer_set_has(const PointerSet *set, const void *member);

#endif
