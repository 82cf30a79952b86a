// string_map.c: a uthash table, in which each entry also stands for the whole map.
#include "support/string_map.h"

#include "support/hash.h"

struct StringMap {
    void *value;
    UT_hash_handle hh;
};

static StringMap *find_entry(const StringMap *map, const char *key) {
    StringMap *entry = NULL;
    HASH_FIND_STR(map, key, entry);
    return entry;
}

void *string_map_find(const StringMap *map, const char *key) {
    const StringMap *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

void string_map_set(Context *context, StringMap **map, const char *key, void *value) {
    StringMap *entry = find_entry(*map, key);
    if (!entry) {
        entry = NEW(context, StringMap);
        HASH_ADD_KEYPTR(hh, *map, key, strlen(key), entry);
    }
    entry->value = value;
}
