// vectors.c: the table of those handles.
#include "frontend/libraries/vectors.h"

#include <string.h>

static const LibraryVector vectors[] = {
    {"_generic_N_Vector", "struct _N_VectorContent_Serial", "nvector/nvector_serial.h", "->content",
     "->content->data", "->content->length"},
};

const LibraryVector *library_vector(const char *tag) {
    for (int i = 0; tag && i < COUNT_OF(vectors); i++)
        if (strcmp(vectors[i].tag, tag) == 0)
            return &vectors[i];
    return NULL;
}

const LibraryVector *as_library_vector(const Type *handle) {
    return is_pointer(handle) && handle->element->kind == TYPE_RECORD
               ? library_vector(handle->element->record->tag)
               : NULL;
}
