// unwritten.h: finds the static data that is constant although it is not declared so.
#ifndef ADC_ANALYSIS_UNWRITTEN_H
#define ADC_ANALYSIS_UNWRITTEN_H

#include "ir/module.h"

// The internal globals that no code can change. Other code may change `exposed` ones, and all that
// they point to. The module is as the frontend gave it: it has all that can run, and is unprepared.
GlobalList find_unwritten_globals(Module *module, GlobalList exposed);

#endif
