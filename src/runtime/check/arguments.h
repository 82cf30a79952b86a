// arguments.h: the memory that a function is called with, as lists of numbers.
#ifndef ADC_CHECK_ARGUMENTS_H
#define ADC_CHECK_ARGUMENTS_H

#include "problem.h"

#include <stdint.h>

typedef struct Element {
    const struct Element *parent; // Null for a root.
    const Shape *shape;
    size_t index; // Among the elements of its parent.
    int root;
    char *primal, *shadows[SET_COUNT];
} Element;

typedef struct {
    const Element **items;
    size_t count;
} Elements;

// What a root holds or a pointer leads to. An access just beyond its end is a fault.
typedef struct Block {
    char *start;
    size_t size;
    const Element *pointer; // Null for a root.
    bool is_written;
    const struct Block *next;
} Block;

typedef struct {
    const Problem *problem;
    void **primals, **shadows;
    Elements inputs; // By root.
    Elements outputs, observed, drawn;
    const Block *blocks;
    const char *error; // Why they are of no use, or null.
} Arguments;

typedef struct {
    double low, high;
} Range;

// Memory lasts as long as the program, which ends if there is none.
void *adc_allocate(size_t count, size_t size);
void *adc_allocate_shared(size_t size); // With the processes that are forked later.
const char *adc_format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

double adc_draw(uint64_t *state, Range range);
double adc_draw_signed(uint64_t *state); // Of a magnitude between a half and one.

Arguments adc_make_arguments(const Problem *problem);
void **adc_slot_of(const Arguments *arguments, MatrixSlot slot);
double adc_load(const Element *place, const char *address);
void adc_store(const Element *place, char *address, long double value);
const char *adc_name(const Element *place);
const char *adc_pattern(const Element *place); // Its name without the numbers of elements: `p[].x`.

#endif
