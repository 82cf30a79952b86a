// pragmas.h: reads OpenMP's and Enzyme's pragmas from tokens, as libclang's tree hides them.
#ifndef ADC_FRONTEND_OPENMP_PRAGMAS_H
#define ADC_FRONTEND_OPENMP_PRAGMAS_H

#include "frontend/lower/program.h"

// A word of a pragma, such as `parallel` or `private(a, b)`.
typedef struct {
    const char *name;
    const char *modifier; // The word or sign before a colon, or null if there is no colon.
    const char *text;     // What follows that, without spaces, parentheses and subscripts.
    const char *source;   // All that follows its opening parenthesis, or "".
    StringList arguments; // The identifiers and numbers in the text.
    int offset;           // In the file: of the pragma, or of the macro that gives it.
    bool is_buried;       // Code comes before it in that macro, so its statement is not known.
} Clause;

typedef ARRAY(Clause) ClauseList;

// The clauses of all OpenMP's pragmas within a definition, in order, with the user's macros
// expanded. There are none unless the unit uses OpenMP.
ClauseList function_clauses(const SourceProgram *program, CXCursor definition);

typedef struct {
    CXFile file;
    ClauseList clauses;
} FileClauses;

typedef ARRAY(FileClauses) FileClausesList;

// Likewise for each of the user's files in the unit. `owner` is "omp" or "enzyme".
FileClausesList read_all_clauses(Context *context, Unit *unit, const char *owner);

// ---- declaratives.c ----

void read_declaratives(Context *context, Unit *unit); // Sets what the unit has from those pragmas.

// ---- clauses.c ----

ClauseList clauses_up_to(ClauseList clauses, int offset);
ClauseList take_clauses(ClauseList *clauses, int offset); // The same, and removes them.
ClauseList clauses_from(ClauseList clauses, int position);
ClauseList outside_region(ClauseList clauses); // Those before any `parallel`.

const Clause *find_clause(ClauseList clauses, const char *name); // Null if there is none.
bool has_clause(ClauseList clauses, const char *name);
bool clause_lists(ClauseList clauses, const char *name, const char *argument);
const char *reduction_of(ClauseList clauses, const char *variable); // Its modifier, or null.
long collapse_depth(ClauseList clauses);                            // 0 unless it is a literal.
bool shares_loop(ClauseList clauses);
bool is_for_thread_zero(ClauseList clauses);
bool shares_work(ClauseList clauses);

#endif
