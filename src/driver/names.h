// names.h: decides what an exported function may be called.
#ifndef ADC_DRIVER_NAMES_H
#define ADC_DRIVER_NAMES_H

#include "ir/module.h"

// In ASCII, and not a keyword.
bool is_identifier(const char *name);

// Fails if what is generated from `entry` could not be linked with the program under this name.
void check_name_is_free(Module *module, Function *entry, const char *name);

#endif
