// machine.h: learns from Clang which machine a file is read for.
#ifndef ADC_FRONTEND_CLANG_MACHINE_H
#define ADC_FRONTEND_CLANG_MACHINE_H

#include "frontend/clang/unit.h"

// Fails if adc cannot write for that machine. The unit may have errors, as from missing headers.
Machine read_machine(Context *context, const Unit *unit);
// Fails if the two cannot be parts of one program.
void require_same_machine(Context *context, const Unit *first, const Unit *other);

#endif
