// print.h: writes IR as text, for debugging and tests. `parse.h` describes the form.
#ifndef ADC_IR_PRINT_H
#define ADC_IR_PRINT_H

#include "ir/ir.h"

// The functions, after the records, globals and declarations that they refer to. Malformed IR
// prints too, and no index is changed.
const char *ir_print(Module *module, FunctionList functions);
const char *ir_print_function(Module *module, const Function *function);

// The function alone, with a mark on the line of `op`.
const char *ir_print_marked(Module *module, const Function *function, const Op *op);

#endif
