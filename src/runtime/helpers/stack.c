// stack.c: what freestanding output has in place of tape.c.
#include "marks.h"

// HELPER ADC_TRAP
#ifndef ADC_FAIL
#ifdef __GNUC__
#define ADC_FAIL(message) ((void)(message), __builtin_trap())
#else
#define ADC_FAIL(message) for (;;) (void)(message)
#endif
#endif

// HELPER adc_stack_tape needs <stddef.h>
/* What the reverse sweep needs, in an array that is used from its end down. */
typedef struct {
    char *bytes;
    size_t size, room;
} adc_stack_tape;

// HELPER adc_stack_take needs adc_stack_tape ADC_TRAP
static inline void *adc_stack_take(adc_stack_tape *tape, size_t count, size_t size) {
    if (size && count > tape->room / size)
        ADC_FAIL("the tape is full; generate without --freestanding");
    size_t alignment = size % 16 ? size & -size : 16;
    tape->room = (tape->room - count * size) & -alignment;
    return tape->bytes + tape->room;
}

// HELPER adc_stack_take_zeroed needs adc_stack_take
static inline void *adc_stack_take_zeroed(adc_stack_tape *tape, size_t count, size_t size) {
    char *bytes = adc_stack_take(tape, count, size);
    for (size_t i = 0; i < count * size; i++)
        bytes[i] = 0;
    return bytes;
}

// HELPER adc_stack_clear needs adc_stack_tape
static inline void adc_stack_clear(adc_stack_tape *tape) { tape->room = tape->size; }
