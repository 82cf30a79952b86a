// unwritten.h: what becomes of the addresses of static objects, anywhere in the program.
#ifndef ADC_ANALYSIS_MEMORY_UNWRITTEN_H
#define ADC_ANALYSIS_MEMORY_UNWRITTEN_H

#include "ir/module.h"
#include "support/pointer_map.h"

typedef enum {
    FATE_WRITTEN = 1,
    FATE_ESCAPED = 2,    // Code outside the files given may get it.
    FATE_LENT = 4,       // It is handed to a function without a body, which may keep it.
    FATE_PASSED_OUT = 8, // It is handed to an external function, which output may call by name.
    FATE_COMPARED = 16,  // It is tested for being equal to a pointer that is no constant.
} Fate;

// Of the addresses of globals and functions.
typedef struct {
    PointerSet *addresses; // Those that meet the fate themselves.
    PointerSet *holders;   // Those that lead to a pointer that does.
} Fated;

// The internal globals that no code can change. Other code may change `exposed` ones, and all that
// they point to. The module is as the frontend gave it: it has all that can run, and is unprepared.
GlobalList find_unwritten_globals(Module *module, GlobalList exposed);
// The same holds of this module. Any one of the `fates` counts.
Fated find_fated(Module *module, unsigned fates);

#endif
