// array.c: growth of arrays in the arena.
#include "support/array.h"

#include <string.h>

void *array_reserve(Context *context, void *items, int count, int *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    int larger_capacity = count ? 2 * count : 2;
    void *larger = allocate(context, (size_t)larger_capacity, item_size);
    if (count)
        memcpy(larger, items, (size_t)count * item_size);
    *capacity = larger_capacity;
    return larger;
}

bool string_list_contains(const StringList *list, const char *string) {
    for (int i = 0; i < list->count; i++)
        if (strcmp(list->items[i], string) == 0)
            return true;
    return false;
}

void string_list_add_once(Context *context, StringList *list, const char *string) {
    if (!string_list_contains(list, string))
        PUSH(context, *list, string);
}
