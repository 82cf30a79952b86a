// string_map.h: maps from strings to pointers. A null one is empty.
#ifndef ADC_SUPPORT_STRING_MAP_H
#define ADC_SUPPORT_STRING_MAP_H

#include "support/context.h"

typedef struct StringMap StringMap;

void *string_map_find(const StringMap *map, const char *key); // Null if there is no entry.
// The key is not copied, so it must live as long as the map.
void string_map_set(Context *context, StringMap **map, const char *key, void *value);

#endif
