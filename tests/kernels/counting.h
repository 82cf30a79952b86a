// counting.h: forced into generated code, so that check.c can count the bytes of its tapes.
#ifndef ADC_TESTS_COUNTING_H
#define ADC_TESTS_COUNTING_H

#include <stddef.h>

void *counted_realloc(void *block, size_t size);
void counted_free(void *block);

#define ADC_MALLOC(size) counted_realloc(NULL, size)
#define ADC_FREE(block) counted_free(block)

#endif
