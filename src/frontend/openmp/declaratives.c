// declaratives.c: reads the pragmas of OpenMP that are about declarations.
#include "frontend/openmp/pragmas.h"

#include <string.h>

// The functions declared after `variant`: the first, or all up to the next `end` after a `begin`.
static void add_varied(Context *context, Unit *unit, const FileClauses *file,
                       const Clause *variant) {
    const Clause *first = file->clauses.items;
    const char *opening = variant - first >= 2 ? variant[-2].name : "";
    if (strcmp(opening, "end") == 0)
        return;
    const Clause *end = find_clause(clauses_from(file->clauses, (int)(variant - first)), "end");
    bool is_range = strcmp(opening, "begin") == 0;
    FOR_EACH (const CXCursor, function, unit->declarations) {
        if (function->kind != CXCursor_FunctionDecl ||
            !is_same_file(cursor_file(*function), file->file) ||
            cursor_span(*function).end <= variant->offset)
            continue;
        if (is_range && end && cursor_span(*function).start > end->offset)
            return;
        PUSH(context, unit->varied_functions, cursor_name(context, *function));
        if (!is_range)
            return;
    }
}

void read_declaratives(Context *context, Unit *unit) {
    FileClausesList files =
        unit->uses_openmp ? read_all_clauses(context, unit, "omp") : (FileClausesList){0};
    FOR_EACH (const FileClauses, file, files) {
        FOR_EACH (const Clause, clause, file->clauses) {
            if (strcmp(clause->name, "variant") == 0)
                add_varied(context, unit, file, clause);
            if (strcmp(clause->name, "threadprivate") == 0)
                FOR_EACH (const char *const, name, clause->arguments)
                    PUSH(context, unit->thread_data, *name);
        }
    }
}
