// operations.c: the function that is truncated to each format.
#include "operations.h"

#include <tgmath.h>

#define APPLY(member)                                                                              \
    switch (operation) {                                                                           \
    case ADD:                                                                                      \
        result->member = operands[0].member + operands[1].member;                                  \
        break;                                                                                     \
    case SUBTRACT:                                                                                 \
        result->member = operands[0].member - operands[1].member;                                  \
        break;                                                                                     \
    case MULTIPLY:                                                                                 \
        result->member = operands[0].member * operands[1].member;                                  \
        break;                                                                                     \
    case DIVIDE:                                                                                   \
        result->member = operands[0].member / operands[1].member;                                  \
        break;                                                                                     \
    case ROOT:                                                                                     \
        result->member = sqrt(operands[0].member);                                                 \
        break;                                                                                     \
    default:                                                                                       \
        result->member = fma(operands[0].member, operands[1].member, operands[2].member);          \
    }

void operate(Operation operation, const Number *operands, Number *result) {
    APPLY(single)
    APPLY(twice)
    APPLY(extended)
}
