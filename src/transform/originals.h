// originals.h: the addresses that static functions and static data have in their own file.
//
// Output cannot name them there, and its copy of a function lies at another address. It can read
// the original's address from a table that the program exports.
#ifndef ADC_TRANSFORM_ORIGINALS_H
#define ADC_TRANSFORM_ORIGINALS_H

#include "ir/builder.h"

// Null if the function is not static, or if no external global starts out leading to it.
Value *original_function(Builder *b, Function *function);
// The same for data that may change. In place of null, this gives the global's address by name.
Value *original_data(Builder *b, Global *global);

#define EMBED_ADVICE "use --embed, and compile the output in place of the source"

#endif
