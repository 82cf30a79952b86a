// teamwork.c: finds how a parallel region and its callees divide their work, and how they meet.
#include "frontend/openmp/openmp.h"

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

bool may_tell_thread(CXCursor callee) {
    enum CXTypeKind result = clang_getCanonicalType(clang_getCursorResultType(callee)).kind;
    return !cursor_is_in_system_header(callee) &&
           (result == CXType_Pointer || (result >= CXType_UShort && result <= CXType_LongLong));
}

bool asks_about_nesting(const char *name) {
    static const char *const names[] = {"omp_in_parallel", "omp_get_level", "omp_get_active_level",
                                        "omp_get_team_size", "omp_get_ancestor_thread_num"};
    for (int i = 0; i < COUNT_OF(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

bool is_thread_data(Program *program, CXCursor variable) {
    return variable.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(variable) &&
           (clang_getCursorTLSKind(variable) != CXTLS_None ||
            string_list_contains(&program_unit(program, variable)->thread_data,
                                 cursor_name(program->context, variable)));
}

// ---- The survey ----

static void add_code(Survey *survey, CXCursor code, ClauseList clauses);

static void add_call(Survey *survey, CXCursor callee) {
    Program *program = survey->lowering->program;
    Context *context = survey->lowering->context;
    Teamwork *work = &survey->work;
    Symbol *symbol = program_symbol(program, callee);
    work->asks_thread |= strcmp(symbol->name, "omp_get_thread_num") == 0;
    work->asks_team_size |= strcmp(symbol->name, "omp_get_num_threads") == 0;
    work->uses_team |=
        work->asks_thread || work->asks_team_size || asks_about_nesting(symbol->name);
    work->takes_turns |=
        synchronizes(symbol->name) ||
        (!symbol_is_defined(symbol) && !has_prefix(symbol->name, "__") && may_tell_thread(callee));
    if (!symbol_is_defined(symbol) || cursor_map_find(&survey->seen, symbol->definition))
        return;
    cursor_map_set(context, &survey->seen, symbol->definition, symbol);
    Unit *unit = program_unit(program, symbol->definition);
    ClauseList clauses = read_clauses(context, unit, symbol->definition);
    work->takes_turns |= has_clause(clauses, "critical") || has_clause(clauses, "atomic") ||
                         has_clause(clauses, "ordered");
    work->nests_team |= has_clause(clauses, "parallel");
    add_code(survey, symbol->definition, clauses);
}

static void add_code(Survey *survey, CXCursor code, ClauseList clauses) {
    Context *context = survey->lowering->context;
    survey->work.uses_team |=
        shares_work(clauses) || has_clause(clauses, "parallel") || has_clause(clauses, "barrier");
    survey->work.shares_loop |= shares_loop(clauses);
    CursorList calls = cursors_of_kind(context, code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (callee.kind == CXCursor_FunctionDecl)
            add_call(survey, callee);
        else
            PUSH(context, survey->work.pointer_calls, *call);
    }
    CursorList uses = cursors_of_kind(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, use, uses) {
        survey->work.takes_turns |= cursor_type(*use).kind == CXType_Atomic;
        if (is_thread_data(survey->lowering->program, clang_getCursorReferenced(*use)))
            survey->work.thread_data = cursor_name(context, *use);
    }
}

Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses) {
    Survey survey = {.lowering = lowering};
    survey.work.takes_turns = has_clause(clauses, "ordered") || has_clause(clauses, "flush");
    add_code(&survey, code, clauses);
    survey.work.takes_turns |= survey.work.thread_data || survey.work.pointer_calls.count;
    return survey.work;
}
