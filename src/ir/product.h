// product.h: the operands of OP_ADD_PRODUCT, which does
//
//     for i, j, and each k in turn: out[i][j] += left[i][k] * right[k][j]
//
// Cells of the output are at one address only if their terms may be added in any order, and none is
// a cell of a factor.
#ifndef ADC_IR_PRODUCT_H
#define ADC_IR_PRODUCT_H

typedef enum { MATRIX_OUT, MATRIX_LEFT, MATRIX_RIGHT, MATRIX_COUNT } MatrixRole;

// A pointer to each matrix comes first. Sizes and strides are of ptrdiff_t, and count elements.
enum {
    PRODUCT_SIZES = MATRIX_COUNT,        // The counts of i, j and k. Each is positive.
    PRODUCT_STRIDES = PRODUCT_SIZES + 3, // For each matrix, between its rows and within a row.
    PRODUCT_MODE = PRODUCT_STRIDES + 2 * MATRIX_COUNT, // A constant int, of ProductMode.
    PRODUCT_OPERANDS = PRODUCT_MODE + 1,
};

// A guarded factor is as the first of a STRONG_MUL.
typedef enum {
    PRODUCT_SUBTRACTS = 1,
    PRODUCT_GUARDS_LEFT = 2,
    PRODUCT_GUARDS_RIGHT = 4
} ProductMode;

#endif
