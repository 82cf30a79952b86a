// clauses.c: answers questions about the clauses of OpenMP's pragmas.
#include "frontend/pragmas.h"

#include <string.h>

const Clause *find_clause(ClauseList clauses, const char *name) {
    FOR_EACH (const Clause, clause, clauses)
        if (strcmp(clause->name, name) == 0)
            return clause;
    return NULL;
}

bool has_clause(ClauseList clauses, const char *name) { return find_clause(clauses, name) != NULL; }

static const Clause *find_listing(ClauseList clauses, const char *name, const char *argument) {
    FOR_EACH (const Clause, clause, clauses)
        if (strcmp(clause->name, name) == 0 && string_list_contains(&clause->arguments, argument))
            return clause;
    return NULL;
}

bool clause_lists(ClauseList clauses, const char *name, const char *argument) {
    return find_listing(clauses, name, argument) != NULL;
}

const char *reduction_of(ClauseList clauses, const char *variable) {
    const Clause *clause = find_listing(clauses, "reduction", variable);
    return clause ? clause->modifier : NULL;
}

bool shares_loop(ClauseList clauses) {
    return has_clause(clauses, "for") || has_clause(clauses, "loop");
}

bool shares_work(ClauseList clauses) {
    return shares_loop(clauses) || has_clause(clauses, "sections") ||
           has_clause(clauses, "single") || has_clause(clauses, "master") ||
           has_clause(clauses, "masked");
}
