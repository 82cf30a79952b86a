// faults.h: confines Clang's errors in a CUDA or HIP file to the declarations that they spoil.
//
// Host code uses libraries that adc does not have, so its errors count only if it is needed.
#ifndef ADC_FRONTEND_DEVICE_FAULTS_H
#define ADC_FRONTEND_DEVICE_FAULTS_H

#include "frontend/clang/unit.h"

// Whether the error has to stop the whole file from being read.
bool is_fatal_error(Context *context, const Unit *unit, CXDiagnostic error);

// Whether code that adc does not lower, such as the host's, names the variable.
bool is_named_out_of_sight(Context *context, const Unit *unit, CXCursor variable);

// Fills `unit->faults`.
void find_faults(FileTable *files, Unit *unit);

#endif
