// private.h: checks that output needs nothing that only the user's own files can name.
#ifndef ADC_DRIVER_PRIVATE_H
#define ADC_DRIVER_PRIVATE_H

#include "frontend/embed/embed.h"

// Fails if output would have its own copy of `static` data that changes.
void check_private_data(Module *module, Function *generated);
// Has the embedded source share all such data, and fails where it cannot.
void share_private_data(Embedding *embedding, Function *generated);
// Fails if output would need a copy of a static function that could not be read.
void check_private_code(Module *module, Function *generated);

#endif
