// array.h: growable arrays in the arena. A zeroed array is empty.
#ifndef ADC_SUPPORT_ARRAY_H
#define ADC_SUPPORT_ARRAY_H

#include "support/context.h"

#define ARRAY(Type)                                                                                \
    struct {                                                                                       \
        Type *items;                                                                               \
        int count, capacity;                                                                       \
    }

// Evaluates `array` several times and `item` once; `item` must not push to the same array.
#define PUSH(context, array, item)                                                                 \
    ((array).items = array_reserve(context, (array).items, (array).count, &(array).capacity,       \
                                   sizeof *(array).items),                                         \
     (array).items[(array).count] = (item), (void)(array).count++)

#define POP(array) ((array).items[--(array).count])
#define LAST(array) ((array).items[(array).count - 1])

// Declares `Type *item` and points it at each element. The array must not grow meanwhile.
#define FOR_EACH(Type, item, array)                                                                \
    for (Type *item = (array).items; item && item < (array).items + (array).count; item++)

void *array_reserve(Context *context, void *items, int count, int *capacity, size_t item_size);

typedef ARRAY(int) IntList;
typedef ARRAY(const char *) StringList;

// A list of the given strings, which lasts until the end of the enclosing block.
#define STRINGS(...)                                                                               \
    ((StringList){(const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})), 0})

bool string_list_contains(const StringList *list, const char *string);
void string_list_add_once(Context *context, StringList *list, const char *string);

#endif
