// tables.h: what follows the roots' shadows in a thunk's second array. adc includes it too.
#ifndef ADC_CHECK_TABLES_H
#define ADC_CHECK_TABLES_H

// Each set has an address for every root. The last two are for hvp.
typedef enum { SET_SHADOWS, SET_DIRECTIONS, SET_PRODUCTS, SET_COUNT } RootSet;

// After the sets come the arguments that are about the whole of a matrix.
typedef enum { SLOT_MATRIX, SLOT_GRADIENT, SLOT_PATTERN, SLOT_COUNT } MatrixSlot;

#endif
