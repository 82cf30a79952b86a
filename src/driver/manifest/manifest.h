// manifest.h: writes the JSON of --signature, from which another language can call the output.
//
// docs/signature.md defines the format. Raise MANIFEST_VERSION if a reader of the old one could
// misread the new one.
#ifndef ADC_DRIVER_MANIFEST_MANIFEST_H
#define ADC_DRIVER_MANIFEST_MANIFEST_H

#include "driver/driver.h"

enum { MANIFEST_VERSION = 1 };

// Says how the functions that were built for the derivative are called. They are in their order of
// use.
void note_signatures(Module *module, const Derivative *derivative, FunctionList functions);
// The same for a function that is called just as `entry` is.
void note_plain_signature(Module *module, Function *entry, Function *function);
// For all that has been generated, which must not have been finished yet.
const char *write_manifest(const Compilation *compilation);

#endif
