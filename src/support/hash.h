// hash.h: uthash, allocating from the arena. Adding to a table needs a `context` in scope.
#ifndef ADC_SUPPORT_HASH_H
#define ADC_SUPPORT_HASH_H

#include "support/context.h"

#define uthash_malloc(size) allocate(context, 1, size)
#define uthash_free(pointer, size) ((void)0)
#include <uthash.h>

#endif
