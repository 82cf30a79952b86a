// compiler_macros.h: warns where the preprocessor picks a formula by who compiles it.
#ifndef ADC_FRONTEND_CLANG_COMPILER_MACROS_H
#define ADC_FRONTEND_CLANG_COMPILER_MACROS_H

#include "frontend/clang/unit.h"

// Once for each place, however many of the units include it.
void warn_of_compiler_choices(FileTable *files, UnitList units);

#endif
