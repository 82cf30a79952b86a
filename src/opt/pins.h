// pins.h: arithmetic that has to give the same bits in every copy of it; see OP_PINNED.
#ifndef ADC_OPT_PINS_H
#define ADC_OPT_PINS_H

#include "ir/ir.h"

void pin_op(Op *op); // If it rounds or decides.

// Puts OP_PIN around each pinned op. No pass may follow that merges or moves values.
void insert_pins(Module *module, Function *function);

#endif
