// verify.h: checks the invariants of the IR.
#ifndef ADC_IR_VERIFY_H
#define ADC_IR_VERIFY_H

#include "ir/ir.h"

// Fails with an internal error that blames `pass` if the function's body is malformed.
void ir_verify(Module *module, const Function *function, const char *pass);

#endif
