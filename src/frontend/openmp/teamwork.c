// teamwork.c: finds how a parallel region and its callees divide their work, and how they meet.
#include "frontend/openmp/openmp.h"

#include <string.h>

static bool synchronizes(const char *name) {
    return (has_prefix(name, "omp_") && has_suffix(name, "_lock")) || strstr(name, "atomic_") ||
           has_any_prefix(name, "__sync_ pthread_ mtx_");
}

bool may_tell_thread(CXCursor callee) {
    enum CXTypeKind result = clang_getCanonicalType(clang_getCursorResultType(callee)).kind;
    return !cursor_is_in_system_header(callee) &&
           (result == CXType_Pointer || (result >= CXType_UShort && result <= CXType_LongLong));
}

bool asks_about_nesting(const char *name) {
    return is_word_in(name, "omp_in_parallel omp_get_level omp_get_active_level omp_get_team_size "
                            "omp_get_ancestor_thread_num");
}

bool is_thread_data(SourceProgram *program, CXCursor variable) {
    return has_static_storage(variable) &&
           (clang_getCursorTLSKind(variable) != CXTLS_None ||
            string_list_contains(&program_unit(program, variable)->thread_data,
                                 cursor_name(program->context, variable)));
}

// ---- The walk over the code and its callees ----

typedef struct {
    SourceProgram *program;
    Teamwork work;
    CursorMap seen; // The definitions that the walk has entered.
} TeamworkWalk;

static void add_code(TeamworkWalk *walk, CXCursor code, ClauseList clauses);

static void add_call(TeamworkWalk *walk, CXCursor callee) {
    SourceProgram *program = walk->program;
    Teamwork *work = &walk->work;
    Symbol *symbol = program_symbol(program, callee);
    work->asks_thread |= strcmp(symbol->name, "omp_get_thread_num") == 0;
    work->asks_team_size |= strcmp(symbol->name, "omp_get_num_threads") == 0;
    work->uses_team |=
        work->asks_thread || work->asks_team_size || asks_about_nesting(symbol->name);
    work->takes_turns |=
        synchronizes(symbol->name) ||
        (!symbol_is_defined(symbol) && !has_prefix(symbol->name, "__") && may_tell_thread(callee));
    if (!symbol_is_defined(symbol) || cursor_map_find(&walk->seen, symbol->definition))
        return;
    cursor_map_set(program->context, &walk->seen, symbol->definition, symbol);
    ClauseList clauses = function_clauses(program, symbol->definition);
    work->takes_turns |= has_clause(clauses, "critical") || has_clause(clauses, "atomic") ||
                         has_clause(clauses, "ordered");
    work->nests_team |= has_clause(clauses, "parallel");
    add_code(walk, symbol->definition, clauses);
}

static void add_code(TeamworkWalk *walk, CXCursor code, ClauseList clauses) {
    Context *context = walk->program->context;
    walk->work.uses_team |=
        shares_work(clauses) || has_clause(clauses, "parallel") || has_clause(clauses, "barrier");
    walk->work.shares_loop |= shares_loop(clauses);
    CursorList calls = cursors_of_kind(context, code, CXCursor_CallExpr);
    FOR_EACH (const CXCursor, call, calls) {
        CXCursor callee = clang_getCursorReferenced(*call);
        if (callee.kind == CXCursor_FunctionDecl)
            add_call(walk, callee);
        else
            PUSH(context, walk->work.pointer_calls, *call);
    }
    CursorList uses = cursors_of_kind(context, code, CXCursor_DeclRefExpr);
    FOR_EACH (const CXCursor, use, uses) {
        walk->work.takes_turns |= cursor_type(*use).kind == CXType_Atomic;
        if (is_thread_data(walk->program, clang_getCursorReferenced(*use)))
            walk->work.thread_data = cursor_name(context, *use);
    }
}

Teamwork find_teamwork(Lowering *lowering, CXCursor code, ClauseList clauses) {
    TeamworkWalk walk = {.program = lowering->program};
    walk.work.takes_turns = has_clause(clauses, "ordered") || has_clause(clauses, "flush");
    add_code(&walk, code, clauses);
    walk.work.takes_turns |= walk.work.thread_data || walk.work.pointer_calls.count;
    return walk.work;
}
