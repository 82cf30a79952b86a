// annotations.h: reads what the macros of <adc/annotate.h> leave on a declaration.
#ifndef ADC_FRONTEND_CLANG_ANNOTATIONS_H
#define ADC_FRONTEND_CLANG_ANNOTATIONS_H

#include "frontend/clang/unit.h"
#include "frontend/directive.h"

typedef struct {
    Directive directive;
    bool is_on_argument; // The declaration is the directive's rule or model, not its subject.
} Annotation;

typedef ARRAY(Annotation) AnnotationList;

bool unit_has_annotations(Context *context, const Unit *unit);

// With those of earlier declarations. Fails if one is malformed, or does not suit the declaration.
AnnotationList read_annotations(FileTable *files, CXCursor declaration);

#endif
