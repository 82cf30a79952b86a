// vectors.h: the libraries' handles that stand for one array, such as SUNDIALS's N_Vector.
//
// For a parameter of such a type, adc supplies the --as and the --size that lead to the array.
#ifndef ADC_FRONTEND_LIBRARIES_VECTORS_H
#define ADC_FRONTEND_LIBRARIES_VECTORS_H

#include "ir/type.h"

typedef struct {
    const char *tag;                     // Of the struct that a handle points to.
    const char *content_type, *header;   // What its `void *` leads to, and where that is defined.
    const char *content, *data, *length; // Paths, without the handle's name.
} LibraryVector;

const LibraryVector *library_vector(const char *tag); // Null if there is none; `tag` may be null.
const LibraryVector *as_library_vector(const Type *handle); // Likewise.

#endif
