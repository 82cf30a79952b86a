// operations.h: one operation in each floating type, as the subject of truncation.
#ifndef ADC_TESTS_OPERATIONS_H
#define ADC_TESTS_OPERATIONS_H

typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, ROOT, FUSE, OPERATION_COUNT } Operation;

typedef struct {
    float single;
    double twice;
    long double extended;
} Number;

// Sets each member of `result` from the same member of three operands.
typedef void Operate(Operation operation, const Number *operands, Number *result);

#endif
