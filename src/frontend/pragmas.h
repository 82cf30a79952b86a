// pragmas.h: reads OpenMP's pragmas from a function's tokens, as libclang's tree hides them.
#ifndef ADC_FRONTEND_PRAGMAS_H
#define ADC_FRONTEND_PRAGMAS_H

#include "frontend/unit.h"

// A word of a pragma, such as `parallel` or `private(a, b)`.
typedef struct {
    const char *name;
    const char
        *modifier; // The word before a colon; empty for a sign, and null if there is no colon.
    StringList arguments; // The other identifiers and numbers, but for those within brackets.
    int offset;           // In the file: of the pragma, or of the macro that gives it.
} Clause;

typedef ARRAY(Clause) ClauseList;

// Those of all the pragmas within a definition, in order. The user's macros are expanded, but not
// their parameters: the arguments follow the body instead. None, unless the unit uses OpenMP.
ClauseList read_clauses(Context *context, Unit *unit, CXCursor definition);

// ---- clauses.c ----

const Clause *find_clause(ClauseList clauses, const char *name); // Null if there is none.
bool has_clause(ClauseList clauses, const char *name);
bool clause_lists(ClauseList clauses, const char *name, const char *argument);
const char *reduction_of(ClauseList clauses, const char *variable); // Its modifier, or null.
bool shares_loop(ClauseList clauses);
bool shares_work(ClauseList clauses);

#endif
