// index_type.h: the integer type that an option spells.
#ifndef ADC_FRONTEND_INDEX_TYPE_H
#define ADC_FRONTEND_INDEX_TYPE_H

#include "frontend/lower/lowering.h"

// Fails unless it is one of C's, of <stddef.h> or <stdint.h>, or a typedef that a file declares.
const Type *read_index_type(SourceProgram *program, const char *spelling);

#endif
