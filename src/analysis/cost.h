// cost.h: how long ops take, in cycles of a common processor, and how often they run.
//
// These are guesses, for choosing among programs that are all correct.
#ifndef ADC_ANALYSIS_COST_H
#define ADC_ANALYSIS_COST_H

#include "ir/ir.h"

#define INTEGER_CYCLES 0.1
#define FLOAT_CYCLES 0.5
#define DIVISION_CYCLES 4.0
#define CALL_CYCLES 20.0 // Of libm, or of any function whose body is not looked at.
#define LOAD_CYCLES 0.4
#define STORE_CYCLES 1.0

enum { USUAL_TRIPS = 16 }; // Of a loop whose count is not known.

bool is_computed_inline(const Op *op); // It is arithmetic for which the C compiler calls nothing.
double op_cycles(const Op *op);        // Without the ops within it.
double taping_cycles(const Module *module, const Type *type); // To keep a value and fetch it again.
double expected_runs(const Op *op); // Of each of its regions, each time that the op runs.

#endif
