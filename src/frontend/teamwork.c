// teamwork.c: finds how a parallel region and its callees divide their work, and how they meet.
#include "frontend/openmp.h"

#include <string.h>

typedef struct {
    Lowering *lowering;
    Teamwork work;
    CursorMap seen;
} Survey;

static bool synchronizes(const char *name) {
    return (has_prefix(name, "omp_") && has_suffix(name, "_lock")) || has_prefix(name, "__sync_") ||
           strstr(name, "atomic_") || has_prefix(name, "pthread_") || has_prefix(name, "mtx_");
}

static void add_code(Survey *survey, CXCursor code, ClauseList clauses);

static void add_call(Survey *survey, CXCursor callee) {
    Program *program = survey->lowering->program;
    Context *context = survey->lowering->context;
    Teamwork *work = &survey->work;
    Symbol *symbol = program_symbol(program, callee);
    work->asks_thread |= strcmp(symbol->name, "omp_get_thread_num") == 0;
    work->asks_team_size |= strcmp(symbol->name, "omp_get_num_threads") == 0;
    work->asks_most_threads |= strcmp(symbol->name, "omp_get_max_threads") == 0;
    work->takes_turns |= synchronizes(symbol->name);
    if (!symbol_is_defined(symbol) || cursor_map_find(&survey->seen, symbol->definition))
        return;
    cursor_map_set(context, &survey->seen, symbol->definition, symbol);
    Unit *unit = program_unit(program, symbol->definition);
    ClauseList clauses = read_clauses(context, unit, symbol->definition);
    work->takes_turns |= unit->has_thread_data || has_clause(clauses, "critical") ||
                         has_clause(clauses, "atomic") || has_clause(clauses, "ordered");
    add_code(survey, symbol->definition, clauses);
}

static void add_code(Survey *survey, CXCursor code, ClauseList clauses) {
    Context *context = survey->lowering->context;
    survey->work.shares_work |= shares_work(clauses);
    survey->work.shares_loop |= shares_loop(clauses);
    CursorList calls = cursor_descendants(context, code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (callee.kind == CXCursor_FunctionDecl)
            add_call(survey, callee);
        else
            survey->work.takes_turns = true;
    }
    CursorList uses = cursor_descendants(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, use, uses)
        survey->work.takes_turns |=
            cursor_type(*use).kind == CXType_Atomic ||
            clang_getCursorTLSKind(clang_getCursorReferenced(*use)) != CXTLS_None;
}

Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses) {
    Survey survey = {.lowering = lowering};
    survey.work.takes_turns =
        program_unit(lowering->program, lowering->declaration)->has_thread_data ||
        has_clause(clauses, "ordered") || has_clause(clauses, "flush");
    add_code(&survey, code, clauses);
    return survey.work;
}
