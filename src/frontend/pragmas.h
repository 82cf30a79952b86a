// pragmas.h: reads OpenMP's pragmas from a function's tokens, as libclang's tree hides them.
#ifndef ADC_FRONTEND_PRAGMAS_H
#define ADC_FRONTEND_PRAGMAS_H

#include "frontend/unit.h"

// A word of a pragma, such as `parallel` or `private(a, b)`.
typedef struct {
    const char *name;
    StringList arguments; // The identifiers and numbers between its parentheses.
    int offset;           // In the file: of the pragma, or of the macro that gives it.
} Clause;

typedef ARRAY(Clause) ClauseList;

// Those of all the pragmas within a definition, in order. The user's macros are expanded, but not
// their parameters: the arguments follow the body instead. None, unless the unit uses OpenMP.
ClauseList read_clauses(Context *context, Unit *unit, CXCursor definition);

#endif
