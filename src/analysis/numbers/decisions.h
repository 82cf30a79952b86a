// decisions.h: the ops whose results jump with the last bit of a floating operand.
//
// A C compiler may contract, reassociate or vectorise each copy of an expression in its own way. So
// two copies of a comparison, a subscript or a trip count that rests on one need not agree.
#ifndef ADC_ANALYSIS_NUMBERS_DECISIONS_H
#define ADC_ANALYSIS_NUMBERS_DECISIONS_H

#include "ir/ir.h"

bool op_decides(const Op *op);
bool op_rounds(const Op *op);        // Its floating result depends on how it is compiled.
bool op_is_repeatable(const Op *op); // It is pure, and no decision.

#endif
