// clauses.c: answers questions about the clauses of OpenMP's pragmas.
#include "frontend/openmp/pragmas.h"

#include <stdlib.h>
#include <string.h>

ClauseList clauses_up_to(ClauseList clauses, int offset) {
    ClauseList first = {.items = clauses.items};
    while (first.count < clauses.count && first.items[first.count].offset <= offset)
        first.count++;
    return first;
}

ClauseList clauses_from(ClauseList clauses, int position) {
    if (position >= clauses.count)
        return (ClauseList){0};
    return (ClauseList){.items = clauses.items + position, .count = clauses.count - position};
}

ClauseList take_clauses(ClauseList *clauses, int offset) {
    ClauseList taken = clauses_up_to(*clauses, offset);
    *clauses = clauses_from(*clauses, taken.count);
    return taken;
}

ClauseList outside_region(ClauseList clauses) {
    const Clause *region = find_clause(clauses, "parallel");
    clauses.count = region ? (int)(region - clauses.items) : clauses.count;
    return clauses;
}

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

long collapse_depth(ClauseList clauses) {
    const Clause *collapse = find_clause(clauses, "collapse");
    return collapse ? strtol(collapse->text, NULL, 0) : 1;
}

bool shares_loop(ClauseList clauses) {
    return has_clause(clauses, "for") ||
           (has_clause(clauses, "loop") && !clause_lists(clauses, "bind", "thread"));
}

bool is_for_thread_zero(ClauseList clauses) {
    return has_clause(clauses, "master") || has_clause(clauses, "masked");
}

bool shares_work(ClauseList clauses) {
    return shares_loop(clauses) || has_clause(clauses, "sections") ||
           has_clause(clauses, "single") || is_for_thread_zero(clauses);
}
