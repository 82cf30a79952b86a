// embedded.h: the user's own text where it opens the output, and what it leaves in scope.
//
// What it calls each function, global and record is in their `embedded_name`.
#ifndef ADC_IR_EMBEDDED_H
#define ADC_IR_EMBEDDED_H

#include "ir/type.h"
#include "support/text.h"

typedef struct {
    const char *wish, *name; // As the user wrote it, and as output does.
    const Type *named;
} Typedef;

typedef struct {
    const char *text;  // Whole lines. At their end, the user's macros are undefined.
    StringList names;  // Declared at file scope, tags among them.
    StringList macros; // Still defined, by system headers.
    StringList hidden; // External names of the user's that a system header must not declare.
    ARRAY(Typedef) typedefs;
} EmbeddedSource;

// While this macro lasts, a header that declares the function declares another.
static inline void write_hiding_macro(Text *out, const char *name) {
    text_format(out, "#undef %s\n#define %s(...) adc_hidden_%s(__VA_ARGS__)\n", name, name, name);
}

#endif
